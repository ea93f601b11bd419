"""Saying what to install when an adapter's library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from seqbp.errors import SeqbpError


class MissingExtraError(SeqbpError, ImportError):
    """An optional library is not installed. The message gives the command that installs it."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put an adapter's imports of its library inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which is not installed; install it with: pip install 'seqbp[{extra}]'"
        ) from None
