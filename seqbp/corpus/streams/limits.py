"""The stated limits on input, set far above real use."""

from seqbp.corpus.sentence import Sentence
from seqbp.errors import TooLargeError

MAX_LINE_LENGTH = 10_000_000  # characters; also bounds the text of one sentence
MAX_TREE_LENGTH = 1_000_000  # characters of one bracketed tree
MAX_TOKEN_LENGTH = 10_000  # characters
MAX_BRACKET_DEPTH = 1_000
MAX_RUN_LENGTH = 10_000  # tokens without a sentence break, after which the run is cut


def too_long(where: str, what: str, limit: int = MAX_LINE_LENGTH) -> TooLargeError:
    return TooLargeError(
        f"{where}: {what} runs past the limit of {limit:,} characters; break it up, or check the format (`format=`)"
    )


def check_token_lengths(sentence: Sentence) -> None:
    # Joining is several times cheaper than measuring each word, and nearly always settles it.
    if len("".join(sentence.words)) <= MAX_TOKEN_LENGTH:
        return
    for position, word in enumerate(sentence.words):
        if len(word) > MAX_TOKEN_LENGTH:
            where = f"{sentence.source.locate(position)}: " if sentence.source else ""
            raise TooLargeError(
                f"{where}a token of {len(word):,} characters is past the "
                f"limit of {MAX_TOKEN_LENGTH:,}; remove it, or check the format (`format=`)"
            )
