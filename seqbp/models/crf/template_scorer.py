"""Scores from sparse features: those of the templates, and any custom ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from seqbp._jit.rows import Ragged, padded_width
from seqbp._support.archive import Parts
from seqbp._support.arrays import Array, paged_empty
from seqbp.features import templates as template
from seqbp.features.batch import Batch
from seqbp.features.custom import keys_and_values, list_features
from seqbp.features.feature_names import WordFacts, joined
from seqbp.features.guesser import Describer, Guesser
from seqbp.features.inputs import TREE_ATTRIBUTES, Inputs, column_values
from seqbp.features.scoring import FeatureWeights, precompute_word_scores, score_custom_features, score_tokens
from seqbp.features.spelling import keys_of, plain
from seqbp.features.structure import Layout, Structure
from seqbp.features.templates import BEYOND, HEAD, NEIGHBOURS, REACH, Templates

_PRECOMPUTED_WORDS, _PRECOMPUTED_WEIGHTS = 40_000, 2**24  # the commonest; the others' are summed when they come
_OPENING_QUOTE = "``"  # in the Penn Treebank, both the word and its tag
_CERTAIN = 20.0  # nats


class _Precomputed(NamedTuple):
    describer: Describer
    word_templates: Templates
    context_templates: Templates
    attributes: Array  # of the commonest words
    word_scores: Array  # theirs, and those of no word at all


@dataclass(frozen=True, eq=False)
class TemplateScorer:
    name: ClassVar[str] = "templates"
    inputs: Inputs
    guesser: Guesser
    templates: tuple[str, ...]
    weights: FeatureWeights

    @cached_property
    def _precomputed(self) -> _Precomputed:
        """The features that look at one word give the same scores wherever it stands, so they are summed once."""
        of_words = template.by_neighbour(filter(template.looks_at_one_word, self.templates))
        of_context = [each for each in self.templates if each not in of_words]
        describer = self.guesser.describer(template.word_attributes(of_context + of_words))
        in_context = template.word_attributes(of_context)  # the first of its names, and all that a known word keeps
        word_templates = template.compile_templates(of_words, describer.names)
        context_templates = template.compile_templates(of_context, in_context + self.inputs.attributes)
        lexicon, width = self.guesser.lexicon, padded_width(self.weights.quantised.shape[1])
        count = min(len(lexicon.words), _PRECOMPUTED_WORDS, _PRECOMPUTED_WEIGHTS // (HEAD * width))
        attributes = describer.describe(lexicon.text, np.arange(count))[0]
        word_scores = self._word_scores(word_templates, np.vstack([attributes, np.full(len(describer.names), BEYOND)]))
        known = paged_empty((count, len(in_context)), np.int64, aligned=True)
        known[:] = attributes[:, : len(in_context)]
        return _Precomputed(describer, word_templates, context_templates, known, word_scores)

    def _word_scores(self, templates: Templates, attributes: Array) -> Array:
        scores = paged_empty((len(attributes), HEAD, padded_width(self.weights.quantised.shape[1])), np.float32)
        precompute_word_scores(templates, self.weights.packed, attributes, scores)
        return scores

    @cached_property
    def _opening_quote(self) -> tuple[int, Array] | None:
        """Its key and its added scores, if it is read as a mark that may also close a quotation."""
        lexicon = self.guesser.lexicon
        scores_tags = self.weights.quantised.shape[1] == len(lexicon.tags)  # and not their parts
        if not scores_tags or _OPENING_QUOTE not in lexicon.tags or _OPENING_QUOTE not in lexicon.aliases:
            return None
        return int(keys_of([_OPENING_QUOTE])[0]), _CERTAIN * (np.array(lexicon.tags) == _OPENING_QUOTE)

    def scores(self, batch: Batch, layout: Layout) -> Array:
        describer, word_templates, context_templates, known, known_scores = self._precomputed
        found = self.guesser.lexicon.find(batch, len(known))
        new, new_scores = known, known_scores  # never read, unless some word is new
        if len(found.new):
            new = describer.describe(found.text, found.new)[0]
            new_scores = self._word_scores(word_templates, new)
        tokens = template.tokens_of(found.numbers, known, self.inputs.of_tokens(batch, layout).keys, layout, new)
        scores = np.empty((len(batch.words), self.weights.quantised.shape[1]))
        score_tokens(context_templates, self.weights.packed, tokens, known_scores, new_scores, scores)
        if self._opening_quote and _OPENING_QUOTE in batch.words:
            scores[found.keys == self._opening_quote[0]] += self._opening_quote[1]
        if self.inputs.has_features:
            score_custom_features(self.weights.packed, *self.inputs.features(batch), scores)
        return scores

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        names, keys = self._features_at(batch, position)
        values, starts = np.ones(len(names)), np.arange(len(names) + 1)
        if self.inputs.has_features:
            listed = list_features(batch)
            custom, given = keys_and_values(listed)
            here = slice(*custom.starts[position : position + 2])
            names += map(listed.name, range(here.start, here.stop))
            # Each feature is scaled as a token of its own, so that a number and its indicator are one reason.
            features = Ragged(np.append(keys, custom.values[here]), np.arange(len(names) + 1))
            (keys, starts), values = self.inputs.scaling.apply(features, np.append(values, given[here]))
        if self._opening_quote and batch.words[position] == _OPENING_QUOTE:
            yield "Penn's opening quote", self._opening_quote[1]
        for name, start, stop in zip(names, starts, starts[1:]):
            found, rows = np.nonzero(keys[start:stop, None] == self.weights.keys)
            if len(rows):
                factors = values[start + found].astype(float) * self.weights.scales[rows]
                yield name, factors @ self.weights.quantised[rows]

    def _features_at(self, batch: Batch, position: int) -> tuple[list[str], Array]:
        """The name and the key of each template's feature."""
        structure, lexicon, everything = self.inputs.structure, self.guesser.lexicon, np.arange(len(batch.words))
        layout, words = structure.layout(batch), [lexicon.aliases.get(word, word) for word in batch.words]
        describer = self.guesser.describer(template.word_attributes(self.templates))
        text = lexicon.find(Batch([words])).text
        attributes = describer.describe(text, everything)[0]
        keys = describer.feature_keys(
            self.templates, attributes, everything, layout, self.inputs.of_tokens(batch, layout)
        )
        head = layout.heads[position] if len(layout.heads) else -1
        tokens = [*range(position - REACH, position + REACH + 1), head, 0, len(words) - 1]

        facts = WordFacts.of([word if lexicon.literal else plain(word) for word in words], text, self.guesser)

        def predicate(token: int, attribute: str) -> str | None:
            if not 0 <= token < len(words):
                return None
            kind, size = template.kind_and_size(attribute)
            if kind == "input":
                return f"has {self.inputs.columns[size]} {column_values(batch, self.inputs.columns, size)[token]}"
            return (
                facts[token].predicate(attribute)
                if kind not in TREE_ATTRIBUTES
                else _in_tree(kind, token, structure, layout)
            )

        parts = (template.parts_of(each) for each in self.templates)
        return [joined([(NEIGHBOURS[at], predicate(tokens[at], name)) for at, name in own]) for own in parts], keys[
            :, position
        ]

    def scaled(self, factor: float) -> Self:
        return replace(self, weights=replace(self.weights, scales=(self.weights.scales * factor).astype(np.float32)))

    def saved(self) -> dict[str, Any]:
        return (
            self.inputs.saved() | self.guesser.saved() | {"templates": self.templates} | self.weights.saved("feature")
        )

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...], width: int, structure: Structure) -> "TemplateScorer":
        inputs = Inputs.load(parts, structure)
        templates = template.load_templates(parts, "templates", inputs.attributes, structure.is_tree)
        return TemplateScorer(
            inputs, Guesser.load(parts, tags), templates, FeatureWeights.load(parts, "feature", width)
        )


def _in_tree(kind: str, token: int, structure: Structure, layout: Layout) -> str:
    if kind == "edge":
        return f"is attached as {structure.type_names[layout.types[token]]}"
    if kind == "side":
        return "is a root" if layout.heads[token] < 0 else f"has its head at {layout.heads[token] - token:+}"
    relations = sorted({structure.type_names[each] for each in layout.types[layout.heads == token]})
    return f"has the dependents {', '.join(relations)}" if relations else "has no dependents"
