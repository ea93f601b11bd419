"""A treebank as it was written: its tokens, and the text that they make."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqbp.corpus.sentence import Sentence

OPENERS = "# newpar", "# newdoc"


class Token(NamedTuple):
    form: str
    words: Sequence[str]
    has_space: bool  # after it


def token_lists(sentence: Sentence) -> tuple[list[str], list[str], dict[int, list[str]]]:
    """The written tokens, their MISC cells, and by its index the words of each that is a multiword token.

    A range that overlaps an earlier one, or runs past the sentence, is passed over.
    """
    tokens, misc = list(sentence.words), list(map(str, sentence.columns.get("misc") or [""] * len(sentence)))
    found, reached = {}, 0
    for start, stop, form, cells in sentence.multiwords:
        if reached <= start < stop <= len(sentence):
            at, reached = start - len(sentence) + len(tokens), stop
            found[at] = tokens[at : at + stop - start]
            tokens[at : at + stop - start], misc[at : at + stop - start] = [form], [cells.get("misc", "")]
    return tokens, misc, found


def written_tokens(sentence: Sentence) -> Iterator[Token]:
    forms, misc, multiwords = token_lists(sentence)
    for at, (form, cell) in enumerate(zip(forms, misc)):
        yield Token(form, multiwords.get(at, [form]), "SpaceAfter=No" not in cell.split("|"))


def text_of(corpus: Sequence[Sentence]) -> str:
    """The sentences in a row, with a blank line before each paragraph or document.

    The spacing is that of `SpaceAfter`. A corpus that never uses it has that of its sentences' own texts.
    """
    sentences = [(sentence, list(written_tokens(sentence))) for sentence in corpus if sentence]
    is_marked = not all(token.has_space for _, tokens in sentences for token in tokens)
    parts, gap = list[str](), ""
    for sentence, tokens in sentences:
        if parts and any(line.startswith(OPENERS) for line in sentence.comments):
            gap = "\n\n"
        text = "".join(token.form + " " * token.has_space for token in tokens[:-1]) + tokens[-1].form
        if not is_marked and sentence.text and "".join(sentence.text.split()) == "".join(text.split()):
            text = " ".join(sentence.text.split())
        parts += gap, text
        gap = " " * tokens[-1].has_space
    return "".join(parts) + "\n"
