"""Everything that seqbp raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class SeqbpError(ValueError):
    """Input that seqbp cannot use. The message names the cause."""


class ImpossibleError(SeqbpError):
    """No configuration has positive probability."""


class TooLargeError(SeqbpError):
    """The job is past a stated limit. The message gives the size, the limit and the way out."""


def unknown_name(what: str, name: object, known: Iterable[object]) -> SeqbpError:
    """An error for a name that is not among `known`, with the nearest one or a few of them."""
    spellings = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1)
    if nearest:
        return SeqbpError(f"unknown {what} {name!r}; did you mean {spellings[nearest[0]]!r}?")
    options = [repr(option) for option in spellings.values()]
    listed = ", ".join(options[:20]) + (", ..." if len(options) > 20 else "")
    return SeqbpError(f"unknown {what} {name!r}; the choices are: {listed or 'none'}")
