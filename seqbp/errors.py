"""Everything that seqbp raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class SeqbpError(ValueError):
    """Input that seqbp cannot use. The message names the cause.

    >>> seqbp.chain([[0, 0]], [[0]])
    Traceback (most recent call last):
    seqbp.errors.SeqbpError: transitions must have shape (2, 2), not (1, 1)
    """


class ImpossibleError(SeqbpError):
    """No configuration has positive probability.

    >>> seqbp.chain([[-np.inf]], [[0]]).best()
    Traceback (most recent call last):
    seqbp.errors.ImpossibleError: sequence 0 is impossible: every assignment has probability 0
    """


class TooLargeError(SeqbpError):
    """The job is past a stated limit. The message gives the size, the limit and the way out.

    >>> seqbp.chain([[0]], [[0]]).sample(2**30)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    seqbp.errors.TooLargeError: 1073741824 samples would take 16.0 GiB, and the limit is 8 GiB; draw them in parts...
    """


def unknown_name(what: str, name: object, known: Iterable[object]) -> SeqbpError:
    """An error for a name that is not among `known`, with the nearest one or a few of them."""
    spellings = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1)
    if nearest:
        return SeqbpError(f"unknown {what} {name!r}; did you mean {spellings[nearest[0]]!r}?")
    options = [repr(option) for option in spellings.values()]
    listed = ", ".join(options[:20]) + (", ..." if len(options) > 20 else "")
    return SeqbpError(f"unknown {what} {name!r}; the choices are: {listed or 'none'}")
