"""A trained CRF: P(tags | words) in proportion to exp(the features' weights + the edges' weights)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqbp._jit.rows import padded_width
from seqbp._support.arrays import Array, paged_empty
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials
from seqbp.features.attributes import Reader
from seqbp.features.batch import Batch
from seqbp.features.extraction import BEYOND, HEAD, Templates
from seqbp.features.guesser import Guesser, read
from seqbp.features.keys import keys_of
from seqbp.features.scoring import profile_words, score_custom_features, score_tokens
from seqbp.features.structure import Structure
from seqbp.features.templates import (
    NO_ATTRIBUTES,
    by_neighbour,
    compile_templates,
    looks_at_one_word,
    tokens_of,
    word_attributes,
)
from seqbp.features.weights import FeatureWeights
from seqbp.models.crf.inputs import Inputs
from seqbp.models.labels import allowed_steps

_PROFILE_BUDGET = 2**24  # weights held for the commonest words; the others' are summed when they come
OPENING_QUOTE = "``"  # in the Penn Treebank, both the word and its tag
_CERTAIN = 20.0  # nats


class _Compiled(NamedTuple):
    reader: Reader
    word_templates: Templates
    context_templates: Templates
    attributes: Array  # of the commonest words
    profiles: Array  # theirs, and one for no word at all


@dataclass(frozen=True, eq=False)
class Crf:
    inputs: Inputs
    scheme: Scheme | None
    guesser: Guesser
    templates: tuple[str, ...]
    weights: FeatureWeights
    tables: Array  # (type, parent's tag, tag)
    temperature: float  # what calibration divided the weights by; for the record

    @property
    def kind(self) -> str:
        return "tree" if self.structure.is_tree else "crf"

    @property
    def tags(self) -> tuple[str, ...]:
        return self.guesser.lexicon.tags

    @property
    def structure(self) -> Structure:
        return self.inputs.structure

    @cached_property
    def transitions(self) -> Tables:
        tables = Tables(self.tables).for_tagging()
        return tables.forbidding(allowed_steps(self.scheme, self.tags)) if self.scheme else tables

    @cached_property
    def _compiled(self) -> _Compiled:
        """A word's own features give the same scores wherever it stands, so they are summed once."""
        of_words = by_neighbour(filter(looks_at_one_word, self.templates))
        of_context = [template for template in self.templates if not looks_at_one_word(template)]
        reader, names = self.guesser.reader(word_attributes(of_context + of_words))
        in_context = word_attributes(of_context)  # the first of `names`, and all that is kept for a known word
        word_templates = compile_templates(of_words, names)
        context_templates = compile_templates(of_context, in_context + self.inputs.attributes)
        lexicon = self.guesser.lexicon
        count = min(len(lexicon.words), _PROFILE_BUDGET // (HEAD * padded_width(len(self.tags))))
        attributes = read(reader, lexicon.text, np.arange(count))[0]
        profiles = self._profiles(word_templates, np.vstack([attributes, np.full(len(reader.kinds), BEYOND)]))
        known = paged_empty((count, len(in_context)), np.int64, aligned=True)
        known[:] = attributes[:, : len(in_context)]
        return _Compiled(reader, word_templates, context_templates, known, profiles)

    @cached_property
    def opening_quote(self) -> tuple[int, Array] | None:
        """Its key and its added scores, if it is read as a mark that may also close a quotation."""
        if OPENING_QUOTE not in self.tags or OPENING_QUOTE not in self.guesser.lexicon.aliases:
            return None
        return int(keys_of([OPENING_QUOTE])[0]), _CERTAIN * (np.array(self.tags) == OPENING_QUOTE)

    def _profiles(self, templates: Templates, attributes: Array) -> Array:
        profiles = paged_empty((len(attributes), HEAD, padded_width(len(self.tags))), np.float32)
        profile_words(templates, self.weights.compiled, attributes, profiles)
        return profiles

    def posterior(self, batch: Batch) -> Potentials:
        reader, word_templates, context_templates, known, profiles = self._compiled
        inputs, weights, layout = self.inputs, self.weights.compiled, self.structure.layout(batch)
        found = self.guesser.lexicon.find(batch.codes, len(batch.words), len(known))
        new, new_profiles = known, profiles  # never read, unless some word is new
        if len(found.new):
            new = read(reader, found.text, found.new)[0]
            new_profiles = self._profiles(word_templates, new)
        own = inputs.of_tokens(batch, layout) if inputs.attributes else NO_ATTRIBUTES
        tokens, scores = tokens_of(found.numbers, known, own, layout, new), np.empty((len(batch.words), len(self.tags)))
        score_tokens(context_templates, weights, tokens, profiles, new_profiles, scores)
        if self.opening_quote and len(quotes := (found.keys == self.opening_quote[0]).nonzero()[0]):
            scores[quotes] += self.opening_quote[1]
        if inputs.has_features:
            score_custom_features(weights, *inputs.features(batch), scores)
        return Potentials(scores, layout.forest(batch.describe_token), self.transitions, layout.types, batch.describe)

    def unknown(self, batch: Batch) -> Array:
        return self.guesser.lexicon.find(batch.codes, len(batch.words)).new
