"""Scoring what a pipeline makes of a treebank's text, when its sentences and words need not be the treebank's."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from seqbp.corpus.sentence import Corpus
from seqbp.corpus.tagsets import scored_features
from seqbp.corpus.treebank import BLANK, cells_of
from seqbp.evaluation.alignment import Segmentation, align
from seqbp.evaluation.metrics import Scores

Measures = dict[str, Sequence[str]]  # the name of a measure -> the columns that must all be right


def score_document(gold: Corpus, system: Corpus, measures: Measures) -> dict[str, Scores]:
    """Tokens, Sentences, Words, and then the `measures`, which count only the words that are aligned."""
    ours, theirs = Segmentation.of(gold), Segmentation.of(system)
    pairs, sizes = align(ours, theirs), (len(theirs.words), len(ours.words))
    scores = {"Tokens": _spans(ours.tokens, theirs.tokens), "Sentences": _spans(ours.sentences, theirs.sentences)}
    scores["Words"] = Scores.of(len(pairs), *sizes)
    right = {}
    for name in dict.fromkeys(chain.from_iterable(measures.values())):
        wanted, found = _flat(gold, name), _flat(system, name)
        right[name] = [wanted[a] == found[b] or (name, wanted[a]) == ("lemma", BLANK) for a, b in pairs]
    for measure, names in measures.items():
        scores[measure] = Scores.of(sum(map(all, zip(*map(right.__getitem__, names)))), *sizes)
    return scores


def as_scored(name: str, values: Sequence[str]) -> list[str]:
    """A column's values as they are compared: FEATS has only its universal features."""
    if name != "feats":
        return list(values)
    return list(map({each: scored_features(each) for each in set(values)}.__getitem__, values))


def _flat(corpus: Corpus, name: str) -> list[str]:
    cells = cells_of(corpus, [name]).get(name) or [[BLANK] * len(sentence) for sentence in corpus]
    return as_scored(name, list(chain.from_iterable(cells)))


def _spans(gold: list[tuple[int, int]], system: list[tuple[int, int]]) -> Scores:
    return Scores.of((Counter(gold) & Counter(system)).total(), len(system), len(gold))
