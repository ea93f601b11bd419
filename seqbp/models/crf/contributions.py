"""The features behind one token's scores, by name."""

from collections.abc import Iterator

import numpy as np

from seqbp._jit.hashing import ABSENT
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp.features.batch import Batch
from seqbp.features.custom import keys_and_values, list_features
from seqbp.features.extraction import REACH
from seqbp.features.guesser import read
from seqbp.features.spelling import encode
from seqbp.features.templates import NEIGHBOURS, kind_and_size, parts_of
from seqbp.models.crf.examples import template_keys
from seqbp.models.crf.inputs import column_values
from seqbp.models.crf.model import OPENING_QUOTE, Crf


def contributions(crf: Crf, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
    """(a feature, its score for each tag) for a token of a single sentence. They sum to the token's scores."""
    layout, everything, lexicon = crf.structure.layout(batch), np.arange(len(batch.words)), crf.guesser.lexicon
    spellings = [lexicon.aliases.get(word, word) for word in batch.words]
    text, extra = lexicon.find(encode(spellings), len(spellings)).text, crf.inputs.of_tokens(batch, layout)
    keys = template_keys(crf.templates, crf.guesser, text, everything, crf.inputs, extra, layout)[:, position]
    ranks = np.argsort(-read(crf.guesser.reader()[0], text, everything)[1], axis=1, kind="stable")

    def describe(neighbour: int, attribute: str) -> str:
        beyond = [layout.heads[position] if len(layout.heads) else -1, 0, len(batch.words) - 1]
        token = [*range(position - REACH, position + REACH + 1), *beyond][neighbour]
        name = f"{attribute}[{NEIGHBOURS[neighbour]}]"
        if not 0 <= token < len(batch.words):
            return f"{name}=(none)"
        word, (kind, size) = spellings[token], kind_and_size(attribute)
        values = {"form": word, "lower": word.lower(), "prefix": word.lower()[:size], "suffix": word.lower()[-size:]}
        if kind == "guess" and size <= len(crf.tags):
            values[kind] = crf.tags[ranks[token, size - 1]]
        elif kind == "input":
            values[kind] = column_values(batch, crf.inputs.columns, size)[token]
        elif kind == "edge":
            values[kind] = crf.structure.type_names[layout.types[token]]
        return f"{name}={values[kind]}" if kind in values else f"{name} of {word}"

    names = [" & ".join(describe(*part) for part in parts_of(template)) or "bias" for template in crf.templates]
    values, starts = np.ones(len(names)), np.arange(len(names) + 1)
    if crf.inputs.has_features:
        listed = list_features(batch)
        own, given = keys_and_values(listed)
        here = slice(*own.starts[position : position + 2])
        pairs = zip(listed.names[here], listed.values[here])
        names += [f"{name}:{value}" if isinstance(value, str) else name for name, value in pairs]
        # Each feature is scaled as a token of its own, so that a number and its indicator are one reason.
        features = Ragged(np.append(keys, own.values[here]), np.arange(len(names) + 1))
        (keys, starts), values = crf.inputs.scaling.apply(features, np.append(values, given[here]))
    if crf.opening_quote and batch.words[position] == OPENING_QUOTE:
        yield "Penn's opening quote", crf.opening_quote[1]
    weights, rows = crf.weights, np.array(crf.weights.rows_of(keys))
    for name, start, stop in zip(names, starts, starts[1:]):
        if len(learnt := start + np.flatnonzero(rows[start:stop] != ABSENT)):
            yield name, (values[learnt].astype(float) * weights.scales[rows[learnt]]) @ weights.steps[rows[learnt]]
