"""Training a tokeniser on a treebank, by stochastic gradient on the engine's marginals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT, KeyTable
from seqbp._support.arrays import Array, bounds_of, paged_full, ranges
from seqbp.corpus.sentence import Sentence
from seqbp.engine.edges.dense import Tables
from seqbp.engine.forest import chain_forest
from seqbp.engine.likelihood import loss_gradient
from seqbp.engine.potentials import Potentials
from seqbp.errors import SeqbpError
from seqbp.models.segmentation import gaps, lexicon
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.constraints import KeptWords
from seqbp.models.segmentation.model import Passage, Segmenter
from seqbp.models.segmentation.multiwords import Affixes, Tokens, find_candidates
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.models.segmentation.treebank import running_text
from seqbp.models.segmentation.weights import QUANTUM, SLOTS, adagrad_step, add_scores, quantised


class Effort(NamedTuple):
    epochs: int
    batches: int  # the fewest in an epoch
    tosses: int  # dropout leaves out a feature that loses this many tosses of a coin
    folds: int


QUICK, THOROUGH = Effort(4, 30, 2, 6), Effort(16, 60, 1, 20)
QUICK_GAPS = 5  # gaps with features that quick training visits, for each token
GAP_RATE, CUT_RATE, EDGE_RATE, LAST_DECAY = 0.1, 0.4, 0.4, 0.1
INITIAL_ACCUMULATOR, BASE_ACCUMULATOR = 0.3, 1000.0  # AdaGrad's; what a base has learned moves slowly
PRODUCTIVE_TYPES, PRODUCTIVE_SHARE = 3, 0.1  # of the different tokens that have an affix, those that are cut there
RUN, LARGEST_BATCH = 64, 2048  # gaps
_STATES = len(p.STATES)
_NOTHING = Segmenter(
    lexicon.Counts(np.empty(0, np.int64), np.empty((0, 6), np.int32)),
    lexicon.Counts(np.empty(0, np.int64), np.empty((0, _STATES), np.int32)),
    np.zeros((SLOTS, 2), np.int8),
    np.zeros((gaps.EDGE_TYPES, _STATES, _STATES)),
    np.empty(0, np.int64),
    -1,
    {},
)


def train_tokenizer(
    corpus: Sequence[Sentence], rng: np.random.Generator, *, base: Tokenizer | None = None, thorough: bool = False
) -> Tokenizer:
    """Learn how a corpus that `records_spacing` is cut. With a `base`, learn only corrections to that tokeniser."""
    old, kept = (base._model, base._kept) if base else (_NOTHING, KeptWords([]))
    treebank, effort = running_text(corpus, rng), THOROUGH if thorough else QUICK
    passage = Passage.of(treebank.text, kept)
    characters, visible = passage.characters, passage.visible
    if not len(visible.starts):
        raise SeqbpError("there are no words to train a tokeniser on")
    offsets = np.concatenate([[0], np.flatnonzero(characters.classes > p.PARAGRAPH) + 1])  # of the treebank's places
    truth = np.zeros(len(treebank.text) + 1, np.int64)
    truth[offsets[treebank.token_ends]] = p.TOKEN_END
    truth[offsets[treebank.sentence_ends]] = truth[0] = p.SENTENCE_END
    states = truth[np.concatenate([[0], passage.pieces.stops])]
    tokens, labels = passage.tokens(states), states[passage.nodes]
    # A word that ends inside a piece can only be learned as a cut.
    ends = offsets[np.concatenate([treebank.cuts, treebank.token_ends])]
    owners = tokens.stops.searchsorted(ends)
    cuts = np.unique(ends[(tokens.starts[owners] < ends) & (ends < tokens.stops[owners])])
    respelt = np.isin(tokens.stops, offsets[treebank.respelt])
    respelt[tokens.stops.searchsorted(cuts)] = False

    words, matches, levels = _count_words(passage, tokens, cuts, respelt, old.words, effort.folds)
    kinds = _count_kinds(passage, labels, old.kinds)
    model = _with_affixes(old, characters, tokens, cuts, treebank.spellings, words)

    described = gaps.describe_gaps(characters, visible, gaps.settle(kinds), matches, levels)
    allowed, is_right = passage.constraints.allowed[passage.nodes], np.eye(_STATES, dtype=bool)[labels]
    # Where a constraint goes against the treebank, there is nothing to learn.
    described.scores[~np.where(allowed[is_right][:, None], allowed, is_right)] = -np.inf
    if not thorough:  # keep in step with a tagger's time, where a word is many gaps
        epochs = QUICK_GAPS * len(tokens.starts) // (1 + described.rows.max().clip(0))
        effort = effort._replace(epochs=int(np.clip(epochs, 2, effort.epochs)))
    learner = _Learner(old, rng, effort)
    edges = learner.fit(described, labels, old.edges, RUN, GAP_RATE)

    affixes = Affixes(KeyTable.of(model.affixes).table, model.step)
    owners, places, slots = find_candidates(characters, tokens, affixes, words.table, levels)
    is_edge = (places == tokens.starts[owners]) | (places == tokens.stops[owners])
    labels = np.where(is_edge, respelt[owners], np.isin(places, cuts)) * p.TOKEN_END
    scores = np.tile([0.0, 0.0, -np.inf], (len(labels), 1))
    learner.fit(gaps.Gaps(scores, 0 * labels, np.arange(len(labels)), slots), labels, old.edges[:1], 1, CUT_RATE)
    return Tokenizer(replace(model, words=words, kinds=kinds, weights=learner.finished(), edges=edges), kept)


class _Learner:
    def __init__(self, old: Segmenter, rng: np.random.Generator, effort: Effort) -> None:
        self.rng, self.effort = rng, effort
        self.weights = paged_full((SLOTS, 4), INITIAL_ACCUMULATOR, np.float32)
        self.weights[:, :2] = 0
        used = np.flatnonzero(old.weights.view(np.int16))
        self.weights[used, :2], self.weights[used, 2:] = old.weights[used] * QUANTUM, BASE_ACCUMULATOR

    def fit(self, examples: gaps.Gaps, labels: Array, edges: Array, run: int, rate: float) -> Array:
        """Learn from chains of `run` examples in a row. Returns the new scores of the edges."""
        edges, squares, count = edges.copy(), np.where(edges, BASE_ACCUMULATOR, 1.0), len(labels)
        batches = []
        for _ in range(self.effort.epochs if count else 0):
            starts = self.rng.permutation(np.arange(-self.rng.integers(run), count, run))
            batches += np.array_split(starts, min(max(self.effort.batches, count // LARGEST_BATCH), len(starts)))
        for starts, decay in zip(batches, np.linspace(1, LAST_DECAY, len(batches)).tolist()):
            sizes = np.minimum(starts + run, count) - np.maximum(starts, 0)
            nodes = ranges(np.maximum(starts, 0), sizes)
            scores, types, rows = examples.scores.take(nodes, axis=0), examples.types[nodes], examples.rows[nodes]
            masks = np.bitwise_or.reduce(self.rng.integers(2**63, size=(self.effort.tosses, len(nodes))))
            add_scores(self.weights, examples.slots, rows, masks, 1 / (1 - 0.5**self.effort.tosses), scores)
            potentials = Potentials(scores, chain_forest(bounds_of(sizes)), Tables(edges), types)
            _, by_node, by_edge = loss_gradient(potentials, labels[nodes], types, len(edges))
            adagrad_step(self.weights, examples.slots, rows, masks, by_node, rate * decay)
            squares += by_edge**2
            edges -= EDGE_RATE * decay * by_edge / np.sqrt(squares)
        return quantised(edges)

    def finished(self) -> Array:
        return np.rint(self.weights[:, :2] / np.float32(QUANTUM)).clip(-127, 127).astype(np.int8)


def _count_kinds(passage: Passage, labels: Array, old: lexicon.Counts) -> lexicon.Counts:
    free, table = passage.constraints.allowed[passage.nodes].sum(axis=1) > 1, KeyTable.of(old.keys)
    numbers = table.number(gaps.kind_keys(passage.characters, passage.visible)[free])
    counts = np.bincount(_STATES * numbers + labels[free], minlength=_STATES * table.count).reshape(-1, _STATES)
    counts[: len(old.rows)] += old.rows
    return lexicon.Counts(table.keys(), counts)


def _count_words(
    passage: Passage, tokens: Tokens, cuts: Array, respelt: Array, old: lexicon.Counts, folds: int
) -> tuple[lexicon.Counts, Array, Array]:
    """The lexicon, its matches, and its levels by jackknifing: each fold is to meet new words as new text does."""
    characters, pieces, table = passage.characters, passage.visible, KeyTable.of(old.keys)
    firsts = pieces.starts.searchsorted(tokens.starts)
    sizes = pieces.starts.searchsorted(tokens.stops) - firsts
    table.number(lexicon.prefix_keys(characters, pieces, firsts, sizes * (sizes <= lexicon.LONGEST)))
    table.number(characters.keys(pieces.starts, pieces.stops))
    starts, stops = (np.sort(np.concatenate([edges[~respelt], cuts])) for edges in (tokens.starts, tokens.stops))
    words = table.number(characters.keys(starts, stops))
    matches = lexicon.match(characters, pieces, table.table)
    known = (sizes > 0) & (sizes <= lexicon.LONGEST)
    firsts, sizes, opens = firsts[known], sizes[known], np.roll(tokens.is_last, 1)[known]
    # What follows a sentence's opening quote or dash has a capital for the same reason as a first word.
    opens[1:] |= opens[:-1] & (pieces.classes[firsts[:-1]] >= p.STOP)
    is_capital = np.isin(pieces.classes[firsts], [p.TITLE, p.UPPER])
    anywhere = np.nonzero(matches != ABSENT)
    occurrences = [
        (anywhere[0], matches[anywhere]),
        (firsts, matches[firsts, sizes - 1]),
        *((firsts[at], matches[firsts[at], 0]) for at in (opens, ~opens & is_capital, ~opens & ~is_capital)),
        (pieces.stops[:-1].searchsorted(stops), words),
    ]
    counts = np.zeros((folds, table.count, len(occurrences)), np.int32)
    for column, (places, numbers) in enumerate(occurrences):
        cells = places * folds // len(matches) * table.count + numbers
        counts[..., column] = np.bincount(cells[numbers != ABSENT], minlength=folds * table.count).reshape(folds, -1)
    totals = counts.sum(axis=0, dtype=np.int32)
    totals[: len(old.rows)] += old.rows
    return lexicon.Counts(table.keys(), totals), matches, lexicon.levels(totals - counts)


def _with_affixes(
    old: Segmenter,
    characters: p.Characters,
    tokens: Tokens,
    cuts: Array,
    spellings: dict[str, tuple[str, ...]],
    words: lexicon.Counts,
) -> Segmenter:
    """The affixes are on the side of the cuts that varies less."""
    owners = tokens.stops.searchsorted(cuts)
    sides = {-1: characters.keys(cuts, tokens.stops[owners]), 1: characters.keys(tokens.starts[owners], cuts)}
    step = old.step if len(old.affixes) else min(sides, key=lambda side: len(np.unique(sides[side])))
    bounds = bounds_of(list(map(len, spellings)))
    keys = p.split_pieces("".join(spellings))[0].keys(bounds[:-1], bounds[1:])
    learnt = _affix_keys(characters, tokens, owners, sides[step], step, words)
    affixes = np.unique(np.concatenate([old.affixes, learnt, ~keys]))
    return replace(
        old, affixes=affixes, step=step, spellings={**old.spellings, **dict(zip(keys.tolist(), spellings.values()))}
    )


def _affix_keys(
    characters: p.Characters, tokens: Tokens, owners: Array, affixes: Array, step: int, words: lexicon.Counts
) -> Array:
    """The keys of `Affixes.table` for these cuts.

    An affix that is not productive comes only off the tokens that usually lose it: `not` off `cannot`, and not `knot`.
    """
    wholes, no_levels = characters.keys(tokens.starts, tokens.stops), np.zeros((1, len(words.keys), 4), np.uint8)
    having, places, _ = find_candidates(
        characters, tokens, Affixes(KeyTable.of(np.unique(affixes)).table, step), words.table, no_levels
    )
    spans = (tokens.starts[having], places) if step > 0 else (places, tokens.stops[having])
    cut, seen = (
        Counter(affix for affix, _ in set(zip(own.tolist(), wholes[at].tolist())))
        for own, at in ((affixes, owners), (characters.keys(*spans), having))
    )
    productive = [
        affix for affix, count in cut.items() if count >= max(PRODUCTIVE_TYPES, PRODUCTIVE_SHARE * seen[affix])
    ]
    pairs, times = affixes ^ wholes[owners], Counter(wholes.tolist())
    cuts = Counter(pairs.tolist())
    usual = [pair for pair, whole in zip(pairs.tolist(), wholes[owners].tolist()) if 2 * cuts[pair] > times[whole] + 1]
    return np.array(productive + usual, np.int64)
