"""The columns of a treebank that a pipeline learns, and which of their cells are missing values."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat

from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.streams.columns import plain_name
from seqbp.corpus.tagsets import features_of
from seqbp.errors import SeqbpError

COLUMNS = ("upos", "xpos", "feats", "lemma")  # in the order that they are filled
BLANK = "_"
_UNLIKELY, _SLIPS = 1e-3, 10

Cells = list[list[str]]  # by sentence
Values = list[list[str | None]]

ANY_TREEBANK = Corpus(column="upos")  # as `like=`, it reads a treebank that may fill only other columns
ANY_TREEBANK.reading = {"may_be_blank": True}


def cells_of(corpus: Corpus, names: Sequence[str] = COLUMNS) -> dict[str, Cells]:
    """Those of the named columns that have values. Bundles of features are checked and sorted."""
    found: dict[str, Cells] = {name: [] for name in names}
    for sentence in corpus:
        own = {plain_name(name): name for name in sentence.columns}
        for name, cells in found.items():
            is_target = name == plain_name(corpus.column) and name != "feats" and sentence.tags is not None
            given = sentence.tags if is_target else sentence.columns[own[name]] if name in own else None
            cells.append([BLANK] * len(sentence) if given is None else list(given))  # type: ignore[arg-type]
    for name, cells in found.items():
        clean = {cell: _clean(name, cell) for cell in set(chain.from_iterable(cells))}
        if None in clean.values():
            index, at = next((i, at) for i, own in enumerate(cells) for at, c in enumerate(own) if clean[c] is None)
            raise _malformed(name, cells[index][at], corpus[index], index, at)
        found[name] = [list(map(clean.get, own)) for own in cells]  # type: ignore[arg-type]
    return {name: cells for name, cells in found.items() if _is_filled(name, cells)}


def _is_filled(name: str, cells: Cells) -> bool:
    """A slip or two in XPOS, as UD's Hungarian has, does not make it a column."""
    filled = sum(len(own) - own.count(BLANK) for own in cells)
    return filled > 0 and not (name == "xpos" and filled <= _SLIPS and filled < _UNLIKELY * sum(map(len, cells)))


def _clean(name: str, cell: object) -> str | None:
    """None if it is malformed."""
    if cell is None or cell != cell:
        return BLANK
    if not isinstance(cell, str):
        return None
    cell = cell.strip(" ") or BLANK
    if name != "feats" or cell == BLANK:
        return cell
    features = features_of(cell)
    is_valid = features and len({feature.partition("=")[0] for feature in features}) == len(features)
    return "|".join(sorted(features, key=str.lower)) if features and is_valid else None


def _malformed(name: str, cell: object, sentence: Sentence, index: int, at: int) -> SeqbpError:
    place = sentence.source.locate(at) if sentence.source else f"sentence {index + 1}, word {at + 1}"
    form = "`_` or like Case=Nom|Number=Sing, with each name once" if name == "feats" else "a single string"
    return SeqbpError(f"{place}: a value of {name} is {form}, not {cell!r:.60}; mend it, or leave it out of `columns=`")


def values_of(name: str, corpus: Corpus, columns: dict[str, Cells]) -> Values:
    """A column with None for each missing value. A blank is missing unless it is usual for such a word."""
    cells = columns[name]
    if name in ("upos", "lemma"):
        rows = (zip(own, sentence.words) for own, sentence in zip(cells, corpus))
        return [
            [None if cell == BLANK and (name, word) != ("lemma", BLANK) else cell for cell, word in row] for row in rows
        ]
    pairs = [list(zip(tags, own)) for tags, own in zip(columns.get("upos") or repeat(repeat(BLANK)), cells)]
    counts = Counter(chain.from_iterable(row for row, own in zip(pairs, cells) if set(own) != {BLANK}))
    totals = Counter[str]()
    for (tag, _), count in counts.items():
        totals[tag] += count
    blank = {tag: counts[tag, BLANK] / total for tag, total in totals.items()}  # P(blank | UPOS)
    untagged = (BLANK, BLANK) if "upos" in columns else None  # a word that lacks its UPOS too was skipped
    if name == "xpos":
        usual = {tag for tag, share in blank.items() if share > 0.5 and (tag, BLANK) != untagged}
        return [[None if cell == BLANK and tag not in usual else cell for tag, cell in row] for row in pairs]
    # Any word may have no features, but a sentence in which improbably many have none was not annotated.
    return [
        [None] * len(own)
        if set(own) == {BLANK} and math.prod(blank.get(tag, 1) for tag, _ in row) < _UNLIKELY
        else [None if pair == untagged else pair[1] for pair in row]
        for row, own in zip(pairs, cells)
    ]
