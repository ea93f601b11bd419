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
from seqbp.models.labels import MAX_DENSE_TAGS, Labels, find_tags
from seqbp.tagging.chunks import chunks
from seqbp.tagging.constraints import Choice, ConstrainedModel
from seqbp.tagging.tagger import Tagger, Words, unwrap

ROUNDS_FROM_SCRATCH = 30
ROUNDS_FROM_TAGGER = 2


def baum_welch(
    sentences: Iterable[Words],
    base: Tagger | None = None,
    *,
    states: int | None = None,
    dictionary: Mapping[str, Choice] | None = None,
    iterations: int | None = None,
    weight: float | None = None,
    seed: int = 0,
    workers: Workers = 1,
    progress: bool = False,
) -> Tagger:
    """Learn an HMM from untagged sentences, by expectation-maximisation (Baum, Petrie, Soules and Weiss, 1970).

    Args:
        sentences: Lists of words.
        base: An HMM to continue from: a trained one, whose counts stay as a prior, or one from `seqbp.hmm`.
        states: Alone, the number of nameless tags of a new order-1 HMM, the best of several random starts.
        dictionary: {word: its possible tags}. Alone, it also gives the tag set of a new order-1 HMM.
        iterations: By default 2 from a trained tagger, and otherwise 30.
        weight: What a raw token counts for beside a tagged one. The default is tiny: the text settles the tags of
            its frequent new words and leaves the rest alone, as plain EM often does harm (Merialdo, 1994).
        seed: Of the random starts.
        workers: A number of threads, -1 for every core, or a Dask client.
        progress: Whether to show progress on a terminal.

    Returns:
        A new tagger, whose `about["objective"]` lists the objective before each iteration.

    Raises:
        SeqbpError: The text is empty, `base` is not an HMM, or the arguments do not give one way to start.
        ImpossibleError: A sentence has probability 0 under `base` and `dictionary`.

    >>> text = [["the", "dog", "barks"], ["the", "cat", "sleeps"]]
    >>> tagger = seqbp.baum_welch(text, dictionary={"the": "DET", "dog": "NOUN", "barks": "VERB"})
    >>> tagger.tag(text[1])
    [('the', 'DET'), ('cat', 'NOUN'), ('sleeps', 'VERB')]
    """
    if (states is None) == (base is None and dictionary is None):
        raise SeqbpError("give baum_welch either a number of states, or a base tagger, a dictionary or both")
    (chunk,) = chunks(sentences, whole=True)
    batch, rng = Batch(chunk.sentences), random_generator(seed)
    if not batch.words:
        raise SeqbpError("the text is empty: it has no words")
    start = _from_scratch(states, dictionary, batch, rng) if base is None else base
    model = unwrap(start).model
    if not isinstance(model, Hmm | TableHmm):
        raise SeqbpError(f"Baum-Welch continues from an HMM, and {base!r} is not one")
    trained = isinstance(model, Hmm) and bool(model.bigrams.any())
    count = (ROUNDS_FROM_TAGGER if trained else ROUNDS_FROM_SCRATCH) if iterations is None else iterations
    rounds = partial(track, range(as_count(count, "iterations", 1)), "Baum-Welch", progress, "iteration")

    layout = model.structure.layout(batch)
    layout.forest(batch.describe_token)  # refuses cycles
    labels = unwrap(start).adding(dictionary).labels(batch)
    filled = np.flatnonzero(np.diff(batch.bounds))
    pairs = unwrap(start).pair_mask() if unwrap(start).forbidden else None
    result: Hmm | TableHmm
    if isinstance(model, TableHmm):
        if weight is not None:
            raise SeqbpError("an HMM from tables has no prior for a weight to be measured against")
        result, history = em.reestimate_tables(
            model, Text(layout, model.numbers(batch), labels, filled, workers, pairs), rounds()
        )
    else:
        model, numbers = em.with_words(model, batch.words)
        text = Text(layout, numbers, labels, filled, workers, pairs)
        default = em.cautious_weight(model, text) if trained else 1.0
        weight = as_fraction(default if weight is None else weight, "weight")
        if states is None:
            result, history = em.reestimate(model, text, rounds(), weight)
        else:
            result, history = em.best_of_starts(model, text, rounds, weight, rng)
    return replace(start, _source=replace(unwrap(start), model=result), _about=start.about | {"objective": history})


def _from_scratch(states: int | None, dictionary: Any, batch: Batch, rng: np.random.Generator) -> Tagger:
    """An HMM with random tables, over `states` nameless tags or else the dictionary's."""
    if states is not None:
        count = as_count(states, "states", 1, MAX_DENSE_TAGS)
        tags, entries = tuple(f"{state:0{len(str(count - 1))}}" for state in range(count)), {}
    else:
        items = list(dictionary.items()) if isinstance(dictionary, Mapping) else []
        if not items or not all(isinstance(word, str) and label is not None for word, label in items):
            raise SeqbpError("a dictionary is a mapping from one or more words, each to a tag or a set of tags")
        entries = {word: as_label(label) for word, label in items}
        tags = tuple(sorted(find_tags([list(entries.values())])))
    words = list(entries) or batch.words[:1]
    model = blank_hmm(words, Labels.of([[entries.get(word) for word in words]], tags), rng)
    return Tagger(ConstrainedModel(model), None, {"sentences": len(batch), "tokens": len(batch.words)})
