"""Penn Treebank brackets (Marcus, Santorini and Marcinkiewicz, 1993). Only the leaves are kept."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, repeat

from seqbp.corpus.sentence import Source, trusted_sentence
from seqbp.corpus.streams.columns import check_only_tag_column
from seqbp.corpus.streams.entries import Entry, Extras, Tags, cannot_hold, writable
from seqbp.corpus.streams.limits import MAX_BRACKET_DEPTH, MAX_TREE_LENGTH
from seqbp.corpus.streams.sources import Passage, TextFile
from seqbp.corpus.tagsets import TRACE

# A scan, because nltk's Tree takes one tree at a time and forgets where in the file each leaf was.
_SYMBOL, _SPACE = r"[^ \t\n()]+", r"[ \t\n]"
_TAG_AND_GAP = rf"(?P<tag>[^ \t\n\xa0()]+)(?:{_SPACE}+|\xa0{_SPACE}*)"  # only a word can hold a no-break space
_ITEM = re.compile(
    rf"(?P<leaf>\({_SPACE}*{_TAG_AND_GAP}(?P<word>{_SYMBOL}){_SPACE}*\))"
    rf"|(?P<open>\({_SPACE}*(?:{_SYMBOL})?)|(?P<close>\))|(?P<comment>^(?:\*x\*|#).*)|(?P<stray>{_SYMBOL})",
    re.MULTILINE,
)
_TAG, _WORD = _ITEM.groupindex["tag"], _ITEM.groupindex["word"]  # quicker to look up than the names


def read_penn(file: TextFile, format: str) -> Iterator[Entry | str]:
    check_only_tag_column(file.name, file.options)
    rest = Passage("", 1)
    for chunk in file.chunks():
        passage = rest.followed_by(chunk)
        trees = dict(_whole_trees(file, passage))
        *pieces, rest = passage.split(trees)
        for piece, start, leaves in zip(pieces, [0, *trees], trees.values()):
            yield _entry(file, piece, start, leaves) if leaves else piece.raw()
        file.skipped += sum(map(("\n" + chunk.text).count, ["\n#", "\n*x*"]))
        if len(rest.text) > MAX_TREE_LENGTH:
            raise file.too_large(rest.line, "an unclosed tree", MAX_TREE_LENGTH)
    for match in _ITEM.finditer(rest.text):
        if match.lastgroup != "comment":
            raise file.error(rest.line_at(match.start()), "the tree that starts here is never closed")
    yield rest.raw()


def _whole_trees(file: TextFile, passage: Passage) -> Iterator[tuple[int, list[re.Match[str]]]]:
    """Where each tree ends, and its leaves."""
    depth, leaves = 0, []
    for match in _ITEM.finditer(passage.text):
        kind = match.lastgroup
        if kind == "leaf":
            if file.options.traces or match[_TAG] != TRACE:
                leaves.append(match)
        elif kind == "comment" and not depth:
            continue
        elif kind == "open":
            if (depth := depth + 1) > MAX_BRACKET_DEPTH:
                raise file.too_large(passage.line_at(match.start()), "a tree", MAX_BRACKET_DEPTH, "open brackets")
            if depth > 1 and match[0].rstrip() == "(" and match.end() < len(passage.text):  # only a root has no label
                raise file.error(passage.line_at(match.start()), "a new tree starts before the one above it is closed")
        elif kind == "close" and depth:
            depth -= 1
        elif depth and passage.text.find(")", match.end()) < 0:
            return  # a leaf that the end of the chunk has cut
        else:
            cause = "closes no bracket" if kind == "close" else "is not in a (TAG word) leaf"
            raise file.error(passage.line_at(match.start()), f"{match[0][:40]!r} {cause}")
        if not depth:
            yield match.end(), leaves
            leaves = []


def _entry(file: TextFile, tree: Passage, offset: int, leaves: list[re.Match[str]]) -> Entry:
    """The leaves were matched in a text that has the tree at `offset`."""
    words, tags = [leaf[_WORD] for leaf in leaves], [leaf[_TAG] for leaf in leaves]
    starts = [leaf.start(_TAG) - offset for leaf in leaves]
    _, *lines = accumulate(map(tree.text.count, repeat("\n"), [0, *starts], starts), initial=tree.line)
    sentence = trusted_sentence(words=words, tags=tags, source=Source(file.name, lines))
    return Entry(sentence, "penn", "tag", partial(_rewrite, tree, starts, tuple(map(len, tags))))


def _rewrite(tree: Passage, starts: list[int], sizes: tuple[int, ...], entry: Entry, tags: Tags, extras: Extras) -> str:
    if extras.as_columns():
        raise cannot_hold("penn", "probabilities", entry.sentence)
    text, position = "", 0
    for start, size, tag in zip(starts, sizes, writable(tags, "penn", entry.sentence, " \t\n()")):
        text += tree.text[position:start] + tag
        position = start + size
    return entry.before + tree.restore_endings(text + tree.text[position:]) + entry.after
