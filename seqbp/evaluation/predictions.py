"""A tagger's answers beside a corpus's tags, token by token. Every measure is computed from these."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array, bounds_of
from seqbp._support.parallel import Workers, spread
from seqbp._support.progress import track
from seqbp.corpus.reading import as_corpus, read_corpus
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.spans import Scheme, find_scheme
from seqbp.corpus.tagsets import retagged, scored_features, universal_map
from seqbp.errors import SeqbpError
from seqbp.evaluation.spans import SpanMatch, match_spans
from seqbp.features.lexicon import renumber
from seqbp.models.labels import find_tags, tag_sequences
from seqbp.tagging.chunks import Chunk, chunks
from seqbp.tagging.tagger import Tagger

UNTAGGED = -1
_LEAST_KNOWN = 0.2  # below this share of tags that the tagger has, the column must be the wrong one


class Answers(NamedTuple):
    """An array over the tokens for each. Tags are numbers."""

    gold: Array  # UNTAGGED where the corpus has no single tag
    predicted: Array  # by the decoder
    likeliest: Array  # by the marginals
    confidence: Array  # the probability of `likeliest`
    gold_probability: Array
    unknown: Array  # whether training did not see the exact form


@dataclass(frozen=True, eq=False)
class Predictions:
    corpus: Sequence[Sentence]
    tags: tuple[str, ...]  # the tagger's and the corpus's
    answers: Answers
    tagger_scheme: Scheme | None
    numbers: Sequence[int]  # each sentence's place in the corpus that it was taken from

    @cached_property
    def bounds(self) -> Array:
        return bounds_of(list(map(len, self.corpus)))

    @cached_property
    def sentence_of(self) -> Array:
        return np.repeat(np.arange(len(self.corpus)), np.diff(self.bounds))

    @cached_property
    def scored(self) -> Answers:
        """The answers for the tokens that have a gold tag."""
        tagged = self.answers.gold != UNTAGGED
        return Answers(*(values[tagged] for values in self.answers))

    @cached_property
    def scored_sentences(self) -> Array:
        """The sentences that have a gold tag, in the corpus's order, which cross-validation does not keep."""
        scored = np.flatnonzero(np.bincount(self.sentence_of[self.answers.gold != UNTAGGED]))
        return scored[np.argsort(np.asarray(self.numbers)[scored])]

    @cached_property
    def marks_spans(self) -> bool:
        return self.tagger_scheme is not None or find_scheme(tag_sequences(self.corpus)) is not None

    @cached_property
    def spans(self) -> SpanMatch:
        """A sentence with a gap in its gold tags is left out."""
        has_gap = np.isin(self.sentence_of, self.sentence_of[self.answers.gold == UNTAGGED])
        return match_spans(
            self.answers.gold, self.answers.predicted, self.tags, self.bounds, has_gap, self.tagger_scheme
        )

    @staticmethod
    def join(parts: Sequence["Predictions"]) -> "Predictions":
        """Parts that share their `tags`, end to end."""
        corpus = list(chain.from_iterable(part.corpus for part in parts))
        numbers = list(chain.from_iterable(part.numbers for part in parts))
        answers = _join([part.answers for part in parts])
        return Predictions(corpus, parts[0].tags, answers, parts[0].tagger_scheme, numbers)


def check_tagger(tagger: Any) -> None:
    if not isinstance(tagger, Tagger):
        raise SeqbpError(f"expected a tagger from seqbp.train or seqbp.load, not a {type(tagger).__name__}")


def corpus_for(tagger: Tagger, corpus: Any, coarse: bool = False) -> Corpus:
    """A corpus to score the tagger on, read as the tagger's own was. If `coarse`, it may have universal tags alone."""
    check_tagger(tagger)
    corpus = read_corpus(as_corpus(corpus, tagger), like=tagger)  # sentences in memory get its tagset too
    joint_tags(corpus, tagger.tags)
    own = set(tagger.tags).union(scored_as(corpus, tagger.tags).values() if coarse else ())
    if _share_known(corpus, own) < _LEAST_KNOWN:
        foreign = ", ".join(sorted(corpus.tagset() - own)[:4])
        raise SeqbpError(
            f"most of the corpus's tags ({foreign}, ...) are not the tagger's ({', '.join(tagger.tags[:4])}, ...); "
            "choose the `column=` and `word_column=` that match its training, or map both with `tagset='universal'`"
        )
    return corpus


def scored_as(corpus: Corpus, tags: Sequence[str]) -> dict[str, str]:
    """What a tagger's `tags` and the corpus's count as in its scores, where that is not simply themselves."""
    if corpus.reading.get("tagset"):
        table = universal_map(tags, "the tagger", [corpus.reading.get("source_tagset")])
        return table | {tag: tag for tag in corpus.tagset()}
    if corpus.format == "conllu" and corpus.column == "feats":
        return {tag: scored_features(tag) for tag in corpus.tagset().union(tags)}
    return {}


def _share_known(corpus: Corpus, tags: set[str]) -> float:
    counts = Counter(chain.from_iterable(sentence.tags or () for sentence in corpus))
    single = {tag: count for tag, count in counts.items() if isinstance(tag, str)}
    if not single:
        raise SeqbpError("no word of the corpus has a single tag to be scored against")
    return sum(count for tag, count in single.items() if tag in tags) / sum(single.values())


def joint_tags(corpus: Sequence[Sentence], known: Sequence[str]) -> tuple[str, ...]:
    """The corpus's tags and the `known` ones, sorted."""
    return tuple(sorted(find_tags(tag_sequences(corpus)).union(known)))


def predict(
    tagger: Tagger,
    corpus: Sequence[Sentence],
    decode: str = "viterbi",
    workers: Workers = 1,
    progress: bool = False,
    tags: tuple[str, ...] | None = None,
    table: Mapping[str, str] | None = None,
) -> Predictions:
    """With a `table` from `scored_as`, the tags that it merges count as one, with the sum of their probabilities."""
    own = [table[tag] for tag in tagger.tags] if table else tagger.tags
    corpus = retagged(Corpus(corpus), table) if table else corpus
    tags = tags or joint_tags(corpus, own)
    work = partial(_answer, tags, renumber(own, tags), decode)
    parts = spread(work, tagger, chunks(track(corpus, "tagging", progress, "sentence")), workers)
    return Predictions(corpus, tags, _join(list(parts)), tagger.model.scheme, range(len(corpus)))


def _answer(tags: tuple[str, ...], places: Array, decode: str, tagger: Tagger, chunk: Chunk) -> Answers:
    """`places` has the number in `tags` of each of the tagger's."""
    posterior, number_of = tagger.posterior_of(chunk), {tag: number for number, tag in enumerate(tags)}
    labels = chain.from_iterable(tag_sequences(posterior.batch.sentences))
    gold = np.array([number_of.get(label, UNTAGGED) for label in labels], np.int64)  # type: ignore[arg-type]
    marginals = np.zeros((len(gold), len(tags) + 1))  # the last column is for UNTAGGED
    for place, column in zip(places.tolist(), posterior.token_marginals.T):
        marginals[:, place] += column
    tokens, likeliest, unknown = np.arange(len(gold)), marginals.argmax(axis=1), np.zeros(len(gold), bool)
    unknown[tagger.model.unknown(posterior.batch)] = True
    predicted = places[posterior.states(decode, exact=False)]
    return Answers(gold, predicted, likeliest, marginals[tokens, likeliest], marginals[tokens, gold], unknown)


def _join(parts: list[Answers]) -> Answers:
    return Answers(*map(np.concatenate, zip(*parts)))
