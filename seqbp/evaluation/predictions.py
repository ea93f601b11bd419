"""A tagger's answers beside a corpus's tags, token by token. Every measure is computed from these."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.parallel import Workers
from seqbp._support.progress import track
from seqbp.corpus.reading import as_corpus, read_corpus
from seqbp.corpus.sentence import Corpus, Sentence, trusted_sentence
from seqbp.corpus.spans import Scheme, Span, find_scheme, reader_for
from seqbp.corpus.tagsets import retagged, scored_features, universal_map
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.lexicon import renumber
from seqbp.models.labels import Labels, find_tags, tag_sequences
from seqbp.models.model import PrunedPotentials, tags_of_states
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.tagger import AnyCorpus, Tagger, map_lattices, unwrap

_LEAST_KNOWN = 0.2  # below this share of tags that the tagger has, the column must be the wrong one
Spans = set[tuple[int, Span]]  # each with its sentence


class Answers(NamedTuple):
    """Arrays over the scored tokens, which are those with a single gold tag. Tags are numbers."""

    sentence: Array  # its place in the corpus
    position: Array
    gold: Array
    predicted: Array  # by the decoder
    likeliest: Array  # by the marginals
    confidence: Array  # the probability of `likeliest`
    gold_probability: Array
    unknown: Array  # whether training did not see the exact form

    @staticmethod
    def at(batch: Batch, tokens: Array, *others: Array) -> "Answers":
        """For these tokens of a batch. The `others` are the fields from `gold` on."""
        sentences = np.searchsorted(batch.bounds, tokens, side="right") - 1
        return Answers(sentences + (batch.first or 1) - 1, tokens - batch.bounds[sentences], *others)

    @staticmethod
    def join(parts: Iterable["Answers"]) -> "Answers":
        return Answers(*map(np.concatenate, zip(*parts)))


@dataclass(frozen=True, eq=False)
class Predictions:
    corpus: Corpus  # all of it, even if only one fold is scored
    tags: tuple[str, ...]  # the tagger's and the corpus's
    scheme: Scheme | None  # the tagger's
    scored: Answers

    def confusions(self) -> Counter[tuple[str, str]]:
        """The count of each (gold, predicted) pair that occurs, right ones included, in the order of `tags`."""
        size = len(self.tags)
        cells, counts = np.unique(self.scored.gold * size + self.scored.predicted, return_counts=True)
        pairs = [(self.tags[cell // size], self.tags[cell % size]) for cell in cells.tolist()]
        return Counter(dict(zip(pairs, counts.tolist())))

    @cached_property
    def spans(self) -> dict[str, Spans]:
        """The "right", "found" and "gold" spans, or nothing if the tags do not mark any.

        As in conlleval (Tjong Kim Sang and Buchholz, 2000), a span is right if its label and both its ends are.
        """
        if self.scheme is None and (self.corpus.column == "lemma" or find_scheme(tag_sequences(self.corpus)) is None):
            return {}
        found, gold = self._read_spans(self.scored.predicted), self._read_spans(self.scored.gold)
        return {"right": found & gold, "found": found, "gold": gold}

    def _read_spans(self, numbers: Array) -> Spans:
        """A sentence with a gap in its gold tags is left out."""
        reader = self.scheme if self.scheme and self.scheme.name == "io" else reader_for(self.tags)
        tags = np.array(self.tags, object)[numbers].tolist()
        runs = zip(*(each.tolist() for each in np.unique(self.scored.sentence, return_index=True, return_counts=True)))
        whole = [(index, tags[at : at + count]) for index, at, count in runs if count == len(self.corpus[index])]
        return {(index, span) for index, sequence in whole for span in reader.read(sequence)}


def predict(
    tagger: Tagger,
    source: AnyCorpus,
    decode: str = "viterbi",
    workers: Workers = 1,
    progress: bool = False,
    merge_tags: bool = False,
) -> Predictions:
    """Tag a corpus, which is read as the tagger's own was. With `merge_tags`, tags count as `scored_as` says."""
    scheme = unwrap(tagger).model.scheme
    corpus = read_corpus(as_corpus(source, tagger), like=tagger)  # sentences in memory get its tagset too
    find_tags(tag_sequences(corpus), tagger.tags)  # refuses a corpus without tags
    merged = scored_as(corpus, tagger.tags) if merge_tags else {}
    check_same_tag_set(corpus, tagger.tags, {*tagger.tags, *merged.values()})
    gold, tags = gold_standard(corpus, tagger.tags, merged)
    sentences = track(gold, "tagging", progress, "sentence")
    return Predictions(gold, tags, scheme, answer(tagger, sentences, tags, merged, decode, workers))


def scored_as(corpus: Corpus, tags: Sequence[str]) -> dict[str, str]:
    """What a tagger's `tags` and the corpus's count as in its scores, where that is not simply themselves."""
    if corpus.reading.get("tagset"):
        table = universal_map(tags, "the tagger", [corpus.reading.get("source_tagset")])
        return table | {tag: tag for tag in corpus.tagset()}
    if corpus.format == "conllu" and corpus.column == "feats":
        return {tag: scored_features(tag) for tag in corpus.tagset().union(tags)}
    return {}


def check_same_tag_set(corpus: Corpus, tags: Sequence[str], known: set[str], owner: str = "the tagger") -> None:
    counts = Counter(chain.from_iterable(tag_sequences(corpus)))
    single = sum(count for label, count in counts.items() if isinstance(label, str))
    if not single:
        raise SeqbpError("no word of the corpus has a single tag to be scored against")
    if sum(counts[tag] for tag in known) / single < _LEAST_KNOWN:
        foreign = ", ".join(sorted(corpus.tagset() - known)[:4])
        raise SeqbpError(
            f"most of the corpus's tags ({foreign}, ...) are not {owner}'s ({', '.join(tags[:4])}, ...); "
            "choose the `column=` and `word_column=` that match its training, or map both with `tagset='universal'`"
        )


def gold_standard(corpus: Corpus, known: Iterable[str], merged: Mapping[str, str]) -> tuple[Corpus, tuple[str, ...]]:
    """The corpus with its tags merged, and the sorted list of those and the `known` ones."""
    gold = retagged(corpus, merged) if merged else corpus
    return gold, tuple(sorted(find_tags(tag_sequences(gold)).union(merged.get(tag, tag) for tag in known)))


def answer(
    tagger: Tagger,
    gold: Iterable[Sentence],
    tags: Sequence[str],
    merged: Mapping[str, str],
    decode: str,
    workers: Workers = 1,
    is_audit: bool = False,
) -> Answers:
    """The tagger's tags that are `merged` count as one, with the sum of their probabilities.

    In an audit the corpus's tag joins a pruned CRF's candidates, so that it has odds to be ranked by.
    """
    places = renumber([merged.get(tag, tag) for tag in tagger.tags], tags)
    if earlier := unwrap(tagger).earlier:  # a pipeline's stage has to predict the columns that it reads
        gold = (trusted_sentence(each, columns=_without(each.columns, earlier)) for each in gold)
    work = partial(_answer_batch, tags, places, decode, is_audit)
    return Answers.join(map_lattices(work, tagger, gold, workers=workers))


def _without(columns: Mapping[str, Sequence[str]], names: Container[str]) -> dict[str, Sequence[str]]:
    return {name: columns[name] for name in columns if name not in names}


def _answer_batch(tags: Sequence[str], places: Array, decode: str, is_audit: bool, lattice: Lattice) -> Answers:
    labels = tag_sequences(lattice.batch.sentences)
    if is_audit and isinstance(lattice.potentials, PrunedPotentials):
        lattice = Lattice(lattice.source, lattice.batch, wanted=Labels.of(labels, lattice.tags))
    return answers_of(lattice, lattice.states(decode), chain.from_iterable(labels), tags, places)


def answers_of(
    lattice: Lattice,
    states: Array,
    labels: Iterable[object],
    tags: Sequence[str],
    places: Array,
    as_decoded: bool = False,
) -> Answers:
    """`places` has the number in `tags` of each of the tagger's. With `as_decoded`, confidence is in the `states`."""
    number_of = dict[object, int](zip(tags, range(len(tags))))
    gold = np.array([number_of.get(label, -1) for label in labels], np.int64)
    tokens, marginals = np.flatnonzero(gold >= 0), np.zeros((len(gold), len(tags)))
    np.add.at(marginals, (np.arange(len(gold))[:, None], places[lattice.candidates]), lattice.state_marginals)
    gold, predicted = gold[tokens], places[tags_of_states(lattice.potentials, states)[tokens]]
    likeliest = predicted if as_decoded else marginals.argmax(axis=1)[tokens]
    chances = marginals[tokens, likeliest], marginals[tokens, gold]
    unknown = np.isin(tokens, lattice.source.model.unknown(lattice.batch))
    return Answers.at(lattice.batch, tokens, gold, predicted, likeliest, *chances, unknown)
