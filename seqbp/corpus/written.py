"""A treebank as it was written: its tokens, and the text that they make."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqbp.corpus.sentence import Sentence

_OPENERS = "# newpar", "# newdoc"


class Token(NamedTuple):
    form: str
    words: Sequence[str]
    has_space: bool  # after it


def written_tokens(sentence: Sentence) -> Iterator[Token]:
    """A range that overlaps an earlier one, or runs past the sentence, is passed over."""
    ranges = {each.start: each for each in sentence.multiwords if each.start < each.stop <= len(sentence)}
    at, misc = 0, sentence.columns.get("misc") or [""] * len(sentence)
    while at < len(sentence):
        _, stop, form, cells = ranges.get(at) or (at, at + 1, sentence.words[at], {"misc": misc[at]})
        yield Token(form, sentence.words[at:stop], "SpaceAfter=No" not in str(cells.get("misc")).split("|"))
        at = stop


def text_of(corpus: Sequence[Sentence]) -> str:
    """The sentences in a row, with a blank line before each paragraph or document.

    The spacing is that of `SpaceAfter`. A corpus that never uses it has that of its sentences' own texts.
    """
    sentences = [(sentence, list(written_tokens(sentence))) for sentence in corpus if sentence]
    is_marked = not all(token.has_space for _, tokens in sentences for token in tokens)
    parts, gap = list[str](), ""
    for sentence, tokens in sentences:
        if parts and any(line.startswith(_OPENERS) for line in sentence.comments):
            gap = "\n\n"
        text = "".join(token.form + " " * token.has_space for token in tokens[:-1]) + tokens[-1].form
        if not is_marked and sentence.text and "".join(sentence.text.split()) == "".join(text.split()):
            text = " ".join(sentence.text.split())
        parts += gap, text
        gap = " " * tokens[-1].has_space
    return "".join(parts) + "\n"
