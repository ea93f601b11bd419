"""A trained CRF: P(tags | words) in proportion to exp(the features' weights + the edges' weights)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqbp._kernels.rows import Array, padded_width
from seqbp._kernels.words.attributes import Reader
from seqbp._kernels.words.features import HEAD, Profiles, Templates, Tokens, profile_words, score_tokens
from seqbp.corpus.spans import Scheme
from seqbp.inference.posterior import Posterior
from seqbp.inference.transitions import Tables
from seqbp.models.batch import Batch
from seqbp.models.crf.inputs import Inputs
from seqbp.models.guesser import Guesser, read
from seqbp.models.labels import allowed_steps
from seqbp.models.structure import Structure
from seqbp.models.templates import compile_templates, looks_at_one_word, word_attributes
from seqbp.models.weights import FeatureWeights

BEYOND = 0  # every attribute of a neighbour that is not there
_PROFILE_BUDGET = 2**24  # weights held for the commonest words; the others' are summed when they come


class _Compiled(NamedTuple):
    reader: Reader
    word_templates: Templates
    context_templates: Templates
    known: Profiles
    none: Profiles
    attribute_count: int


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
        tables = Tables(self.tables)
        return tables.forbidding(allowed_steps(self.scheme, self.tags)) if self.scheme else tables

    @cached_property
    def _compiled(self) -> _Compiled:
        """A word's own features give the same scores wherever it stands, so they are summed once."""
        reader, names = self.guesser.reader(word_attributes(self.templates))
        names += self.inputs.attributes
        of_words = compile_templates(list(filter(looks_at_one_word, self.templates)), names)
        of_context = compile_templates([each for each in self.templates if not looks_at_one_word(each)], names)
        lexicon = self.guesser.lexicon
        count = min(len(lexicon.words), _PROFILE_BUDGET // (HEAD * padded_width(len(self.tags))))
        attributes = read(reader, lexicon.text, np.arange(count))[0]
        known = self._profiles(of_words, np.vstack([attributes, np.full(len(reader.kinds), BEYOND)]))
        return _Compiled(reader, of_words, of_context, known, Profiles(*(part[:0] for part in known)), len(names))

    def _profiles(self, templates: Templates, attributes: Array) -> Profiles:
        weights = self.weights.compiled
        profiles = Profiles(attributes, np.empty((len(attributes), HEAD, weights.rows.shape[1]), np.float32))
        profile_words(templates, weights, profiles)
        return profiles

    def posterior(self, batch: Batch) -> Posterior:
        reader, word_templates, context_templates, known, new, width = self._compiled
        count, layout = len(batch.words), self.structure.layout(batch)
        found = self.guesser.lexicon.find(batch.codes, count, len(known.rows) - 1)
        if len(found.new):
            new = self._profiles(word_templates, read(reader, found.text, found.new)[0])
        tokens = Tokens(np.empty((count + 1, width), np.int64), layout.bounds, layout.heads)
        if width > len(reader.kinds):
            tokens.attributes[-1] = BEYOND
            self.inputs.fill(batch, layout, tokens.attributes[:-1, len(reader.kinds) :])
        scores, own = np.empty((count, len(self.tags))), self.inputs.features(batch)
        score_tokens(context_templates, self.weights.compiled, known, new, found.numbers, tokens, *own, scores)
        return Posterior(scores, layout.forest(batch.describe_token), self.transitions, layout.types, batch.describe)

    def unknown(self, batch: Batch) -> Array:
        return self.guesser.lexicon.find(batch.codes, len(batch.words)).new
