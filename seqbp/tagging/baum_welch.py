"""`seqbp.baum_welch`: learning an HMM from raw text."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seqbp._support.checks import as_count, as_fraction, random_generator
from seqbp._support.parallel import Workers
from seqbp._support.progress import track
from seqbp.corpus.values import as_label
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.models.hmm import baum_welch as em
from seqbp.models.hmm.baum_welch import Text
from seqbp.models.hmm.model import Hmm
from seqbp.models.hmm.textbook import TableHmm
from seqbp.models.hmm.training import blank_hmm
from seqbp.models.labels import MAX_TAGS, Labels, find_tags
from seqbp.tagging.chunks import chunks
from seqbp.tagging.constraints import Rules
from seqbp.tagging.tagger import Tagger

ROUNDS_FROM_SCRATCH = 30
ROUNDS_FROM_TAGGER = 2


def baum_welch(
    sentences: Iterable[Any],
    base: Tagger | None = None,
    *,
    states: int | None = None,
    dictionary: Mapping[str, Any] | None = None,
    iterations: int | None = None,
    weight: float | None = None,
    seed: int = 0,
    workers: Workers = 1,
    progress: bool = False,
) -> Tagger:
    """Learn an HMM from untagged sentences. `about["objective"]` of the result lists each iteration's.

    base        an HMM to continue from: a trained one, whose counts stay as a prior, or one from tables
    dictionary  {word: its possible tags}; alone, it also gives the tag set of a new order-1 HMM
    states      alone, the number of nameless tags of a new order-1 HMM, the best of several random starts
    weight      what a raw token counts for beside a tagged one. The default is tiny: the text settles
                the tags of its frequent new words and leaves the rest alone, as plain EM often does harm
    """
    if (states is None) == (base is None and dictionary is None):
        raise SeqbpError("give baum_welch either a number of states, or a base tagger, a dictionary or both")
    (chunk,) = chunks(sentences, whole=True)
    batch, rng = Batch(chunk.sentences), random_generator(seed)
    if not batch.words:
        raise SeqbpError("the text is empty: it has no words")
    start = _from_scratch(states, dictionary, batch, rng) if base is None else base
    model = getattr(start, "model", None)
    if not isinstance(model, Hmm | TableHmm):
        raise SeqbpError(f"Baum-Welch continues from an HMM, and {base!r} is not one")
    trained = isinstance(model, Hmm) and bool(model.bigrams.any())
    count = (ROUNDS_FROM_TAGGER if trained else ROUNDS_FROM_SCRATCH) if iterations is None else iterations
    rounds = partial(track, range(as_count(count, "iterations", 1)), "Baum-Welch", progress, "iteration")

    layout = model.structure.layout(batch)
    layout.forest(batch.describe_token)  # refuses cycles
    labels = start.rules.adding(dictionary, ()).labels(batch)
    filled = np.flatnonzero(np.diff(batch.bounds))
    steps = start.allowed_steps if start.rules.forbidden else None
    result: Hmm | TableHmm
    if isinstance(model, TableHmm):
        if weight is not None:
            raise SeqbpError("an HMM from tables has no prior for a weight to be measured against")
        result, history = em.reestimate_tables(
            model, Text(layout, model.numbers(batch), labels, filled, workers, steps), rounds()
        )
    else:
        model, numbers = em.with_words(model, batch.words)
        text = Text(layout, numbers, labels, filled, workers, steps)
        default = em.cautious_weight(model, text) if trained else 1.0
        weight = as_fraction(default if weight is None else weight, "weight")
        if states is None:
            result, history = em.reestimate(model, text, rounds(), weight)
        else:
            result, history = em.best_of_starts(model, text, rounds, weight, rng)
    return replace(start, model=result, _about=start.about | {"objective": history})


def _from_scratch(states: int | None, dictionary: Any, batch: Batch, rng: np.random.Generator) -> Tagger:
    if states is not None:
        count = as_count(states, "states", 1, MAX_TAGS)
        tags, entries = tuple(f"{state:0{len(str(count - 1))}}" for state in range(count)), {}
    else:
        items = list(dictionary.items()) if isinstance(dictionary, Mapping) else []
        if not items or not all(isinstance(word, str) and label is not None for word, label in items):
            raise SeqbpError("a dictionary is a mapping from one or more words, each to a tag or a set of tags")
        entries = {word: as_label(label) for word, label in items}
        tags = tuple(sorted(find_tags([list(entries.values())])))
    words = list(entries) or batch.words[:1]
    model = blank_hmm(words, Labels.of([[entries.get(word) for word in words]], tags), rng)
    return Tagger(model, Rules(tags), None, {"sentences": len(batch), "tokens": len(batch.words)})
