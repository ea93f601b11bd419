"""Training a pruned CRF. The right tag always joins a token's candidates, and the rest is as for any CRF."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT
from seqbp._jit.policy import plain_entry
from seqbp._jit.rows import Ragged, row
from seqbp._support.arrays import Array
from seqbp.corpus.tagsets import are_bundles
from seqbp.engine.likelihood import loss_gradient
from seqbp.features.lexicon import renumber
from seqbp.features.optimiser import AdaGradSettings, DenseAdaGrad
from seqbp.features.structure import Layout
from seqbp.models.crf.template_learner import FOLDS, SETTINGS
from seqbp.models.crf.training import Learner, Plan
from seqbp.models.crf.window_scorer import window_learners
from seqbp.models.labels import Labels
from seqbp.models.model import PrunedPotentials, TrainingData
from seqbp.models.pruned.candidates import CANDIDATES, Candidates, Evidence, Wanted, choose_candidates
from seqbp.models.pruned.dictionary import BINS, CONTEXTS, INPUTS, LOWER, NO_DICTIONARY, context_keys, count_contexts
from seqbp.models.pruned.model import PrunedCrf, chain_over
from seqbp.models.pruned.parts import TagParts

MOST_UNPRUNED_TAGS = 300
EPOCHS = 6
BIN_RATE = 0.12
WORD_DROPOUT = 0.1  # of a word's own lists
_NEGLIGIBLE = 1e-4  # of a gradient


class Recipe(NamedTuple):
    parts: AdaGradSettings
    margin: float
    edge_rate: float
    coarse_tags: int


# A bundle has several parts, whose steps add up. Most other tags have one.
FOR_BUNDLES = Recipe(SETTINGS._replace(rate=0.07, dropout=0.2), 2.5, 0.04, 16)
FOR_OTHERS = Recipe(SETTINGS._replace(dropout=0.2), 1.2, 0.2, 40)


def is_worth_pruning(data: TrainingData) -> bool:
    """Morphology and large tag sets. A span needs all its tags, however weak each is alone, and so is not pruned."""
    tags = data.labels.tags
    return not (data.scheme or data.structure.is_tree) and len(tags) > (
        CANDIDATES if are_bundles(tags) else MOST_UNPRUNED_TAGS
    )


class PrunedLearner(Learner):
    most_epochs = EPOCHS

    def __init__(self, data: TrainingData, plan: Plan, rng: np.random.Generator) -> None:
        self.data, self.rng, tags, old = data, rng, data.labels.tags, plan.old
        tokens, seen, weights = observed = data.labels.observations()
        counts = np.bincount(seen, weights, len(tags))
        self._parts: TagParts = old.parts if old else TagParts.of(tags, counts)
        self._columns, scorer = self._parts.columns(tags), old.scorers[0] if old else None
        self._recipe = recipe = FOR_OTHERS if self._parts.style == "pieces" else FOR_BUNDLES
        # The lexicon and the guesser, whose cost grows with the tag set, know only the commonest tags.
        common = tuple(sorted(tags[tag] for tag in np.argsort(-counts, kind="stable")[: recipe.coarse_tags]))
        coarse = scorer.guesser.lexicon.tags if scorer else common
        known = coarse, (tokens, self._parts.nearest(tags, coarse)[seen], weights)
        templates = plan.template_learner(
            data, plan.inputs, plan.templates, rng, scorer, known, self._parts.width, recipe.parts
        )
        width = self._parts.width
        self.scorers = [templates, *window_learners(plan.resources, data, width, old, 1.0, np.arange(width))]

        keys = context_keys(data.batch, plan.inputs.of_tokens(data.batch, data.layout).keys)
        if "form[0]" not in plan.templates:  # without word features, the dictionary must not see the words either
            keys[:, :INPUTS] = np.arange(INPUTS)
        self._folds, dictionary = np.repeat(data.batch.folds(FOLDS), np.diff(data.batch.bounds)), NO_DICTIONARY
        if old:
            lists, numbers = old.dictionary.entries.T
            dictionary = replace(old.dictionary, entries=np.stack([lists, renumber(old.tags, tags)[numbers]], axis=1))
        self._dictionary, self._lists, self._found = count_contexts(keys, observed, len(tags), self._folds, dictionary)
        self.edges, self._bins = (
            DenseAdaGrad((self._parts.width,) * 2, recipe.edge_rate),
            DenseAdaGrad((BINS,), BIN_RATE),
        )
        if old:
            settled = templates.resume(old.scorers[0], 1.0, np.arange(self._parts.width))
            self.edges.resume(..., old.table, settled / old.table.size)
            self._bins.resume(..., old.bin_weights, settled / BINS)

    def restart(self) -> None:
        super().restart()
        self._bins.restart()

    def turn_to(self, data: TrainingData, plan: Plan) -> None:
        super().turn_to(data, plan)
        folds = data.batch.folds(FOLDS).clip(max=len(self._lists.bins) - 1)  # the last row leaves nothing out
        self._folds = np.repeat(folds, np.diff(data.batch.bounds))
        self._found = self._dictionary.find(data.batch, plan.inputs.of_tokens(data.batch, data.layout).keys)

    def _candidates(self, tokens: Array, seed: int | None, wanted: Labels) -> Candidates:
        found = self._found[tokens]
        if seed is not None:
            found[self.rng.random(len(tokens)) < WORD_DROPOUT, : LOWER + 1] = ABSENT
        scores, folds = self.node_scores(tokens, seed), self._folds[tokens]
        evidence = Evidence(scores, self._columns, self._lists, found, folds, self._bins.weights)
        return choose_candidates(evidence, Wanted(wanted.numbers, wanted.masks, False), with_bins=seed is not None)

    def potentials(self, tokens: Array, layout: Layout, seed: int | None = None) -> PrunedPotentials:
        candidates = self._candidates(tokens, seed, Labels.free(self.data.labels.tags, len(tokens)))
        return chain_over(candidates, self._columns, self.edges.weights, layout)

    def step(self, tokens: Array, layout: Layout, seed: int, decay: float) -> None:
        labels = self.data.labels.take(tokens)
        candidates = self._candidates(tokens, seed, labels)
        potentials = chain_over(candidates, self._columns, self.edges.weights, layout)
        right = labels.among(candidates.tags) & (candidates.scores > -np.inf)
        soft = labels.soft(candidates.tags)
        potentials.scores -= self._recipe.margin * (right if soft is None else soft)
        observed = soft if soft is not None else right.argmax(axis=1) if labels.certain.all() else right
        _, by_node, by_edge = loss_gradient(potentials, observed, potentials.types, len(tokens))
        width = self._parts.width
        by_column, by_pair, by_bin = np.zeros((len(tokens), width)), np.zeros((width, width)), np.zeros(BINS)
        _spread_gradient(candidates, self._columns, by_node, by_edge, by_column, by_pair, by_bin)
        for scorer in self.scorers:
            scorer.step(by_column, decay)
        self.edges.step(by_pair, decay)
        self._bins.step(by_bin, decay)

    def finished(self) -> Any:
        scorers = tuple(scorer.finished() for scorer in self.scorers)
        return PrunedCrf(
            self.data.labels.tags, self._parts, scorers, self._dictionary, self._bins.weights, self.edges.weights
        )


@plain_entry
def _spread_gradient(
    candidates: Candidates,
    columns: Ragged,
    by_node: Array,
    by_edge: Array,
    by_column: Array,
    by_pair: Array,
    by_bin: Array,
) -> None:
    """A candidate's gradient is that of each of its parts and bins, and an edge's that of each pair of parts."""
    for token in range(len(by_node)):
        for b in range(candidates.counts[token]):
            own = row(columns, candidates.tags[token, b])
            if abs(by_node[token, b]) > _NEGLIGIBLE:
                for q in range(len(own)):
                    by_column[token, own[q]] += by_node[token, b]
                for context in range(CONTEXTS):
                    if candidates.bins[token, b, context] >= 0:
                        by_bin[candidates.bins[token, b, context]] += by_node[token, b]
            for a in range(CANDIDATES):
                if abs(by_edge[token, a, b]) > _NEGLIGIBLE:
                    before = row(columns, candidates.tags[token - 1, a])
                    for p in range(len(before)):
                        for q in range(len(own)):
                            by_pair[before[p], own[q]] += by_edge[token, a, b]
