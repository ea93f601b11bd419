"""Penn Treebank brackets. Only the leaves are kept."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqbp.corpus.sentence import Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import only_tag_column
from seqbp.corpus.streams.limits import MAX_BRACKET_DEPTH, MAX_TREE_LENGTH, too_long
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.passages import Passage
from seqbp.corpus.streams.records import Extras, Record, cannot_hold, writable
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import TRACE
from seqbp.corpus.values import Label
from seqbp.errors import TooLargeError

# A scan, because nltk's Tree takes one tree at a time and forgets where in the file each leaf was.
_SYMBOL, _SPACE = r"[^ \t\n()]+", r"[ \t\n]"
_TAG_AND_GAP = rf"(?P<tag>[^ \t\n\xa0()]+)(?:{_SPACE}+|\xa0{_SPACE}*)"  # only a word can hold a no-break space
_ITEM = re.compile(
    rf"(?P<leaf>\({_SPACE}*{_TAG_AND_GAP}(?P<word>{_SYMBOL}){_SPACE}*\))"
    rf"|(?P<open>\({_SPACE}*(?:{_SYMBOL})?)|(?P<close>\))|(?P<comment>^(?:\*x\*|#).*)|(?P<stray>{_SYMBOL})",
    re.MULTILINE,
)


class _Tree(NamedTuple):
    start: int
    end: int
    leaves: list[re.Match[str]]


class _PennRecord(Record):
    can_rewrite = True

    def __init__(self, sentence: Sentence, passage: Passage, tag_spans: list[tuple[int, int]]) -> None:
        super().__init__(sentence, "penn", "tag")
        self._passage, self._tag_spans = passage, tag_spans

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        if extras.as_columns():
            raise cannot_hold("penn", "probabilities", self.sentence)
        pieces: list[str] = []
        text, position = self._passage.text, 0
        for (start, end), tag in zip(self._tag_spans, writable(tags, "penn", self.sentence, " \t()")):
            pieces += text[position:start], tag
            position = end
        return self.before + self._passage.restore_endings("".join(pieces) + text[position:]) + self.after


def read_penn(file: TextFile, options: Options) -> Iterator[Record | str]:
    only_tag_column(file.name, options)
    rest = Passage("", 1)
    for chunk in file.chunks():
        passage = rest.followed_by(chunk)
        trees = list(_whole_trees(file, passage))
        *pieces, rest = passage.split([tree.end for tree in trees])
        for piece, tree in zip(pieces, trees):
            yield _record(file, piece, tree, options)
        if len(rest.text) > MAX_TREE_LENGTH:
            raise too_long(f"{file.name}, line {rest.line}", "an unclosed tree", MAX_TREE_LENGTH)
    for match in _ITEM.finditer(rest.text):
        if match.lastgroup != "comment":
            raise file.error(_line_at(rest, match), "the tree that starts here is never closed")
    yield rest.raw()


def _whole_trees(file: TextFile, passage: Passage) -> Iterator[_Tree]:
    depth, start, leaves = 0, 0, []
    for match in _ITEM.finditer(passage.text):
        kind = match.lastgroup
        if kind == "leaf":
            leaves.append(match)
        elif kind == "comment" and not depth:
            continue
        elif kind == "open":
            depth += 1
            _check_opening(file, passage, match, depth)
        elif kind == "close" and depth:
            depth -= 1
        elif depth and passage.text.find(")", match.end()) < 0:
            return  # a leaf that the end of the chunk has cut
        else:
            cause = "closes no bracket" if kind == "close" else "is not in a (TAG word) leaf"
            raise file.error(_line_at(passage, match), f"{match[0][:40]!r} {cause}")
        if not depth:
            yield _Tree(start, match.end(), leaves)
            start, leaves = match.end(), []


def _check_opening(file: TextFile, passage: Passage, match: re.Match[str], depth: int) -> None:
    if depth > MAX_BRACKET_DEPTH:
        where = f"{file.name}, line {_line_at(passage, match)}"
        raise TooLargeError(f"{where}: brackets nest past the limit of {MAX_BRACKET_DEPTH:,}; is one left open?")
    if depth > 1 and match[0].rstrip() == "(" and match.end() < len(passage.text):
        # Only a root has no label, so the tree before this one lost its closing brackets.
        raise file.error(_line_at(passage, match), "a new tree starts before the one above it is closed")


def _line_at(passage: Passage, match: re.Match[str]) -> int:
    return passage.line + passage.text.count("\n", 0, match.start())


def _record(file: TextFile, piece: Passage, tree: _Tree, options: Options) -> Record | str:
    leaves = [leaf for leaf in tree.leaves if options.traces or leaf["tag"] != TRACE]
    if not leaves:
        return piece.raw()
    spans = [(leaf.start("tag") - tree.start, leaf.end("tag") - tree.start) for leaf in leaves]
    lines, line, position = [], piece.line, 0
    for start, _ in spans:
        line += piece.text.count("\n", position, start)
        lines.append(line)
        position = start
    words, tags = [leaf["word"] for leaf in leaves], [leaf["tag"] for leaf in leaves]
    return _PennRecord(trusted_sentence(words=words, tags=tags, source=Source(file.name, lines)), piece, spans)
