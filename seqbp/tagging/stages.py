"""Running a pipeline's stages over a batch of sentences, one after another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from seqbp._support.arrays import Array
from seqbp.corpus.entities import entities_of
from seqbp.corpus.formats.conllu import without_confidences
from seqbp.corpus.sentence import Entity, Sentence, trusted_sentence
from seqbp.features.batch import Batch
from seqbp.models.lemmas.model import Lemmatizer, best_lemmas
from seqbp.models.model import tags_of_states
from seqbp.tagging.agreement import Agreement
from seqbp.tagging.chunks import PIPELINE_TOKENS, chunks
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.lattice import Lattice


@dataclass(frozen=True, eq=False, repr=False)
class Stages:
    """The part of a `Pipeline` that fills columns: a treebank's taggers, its lemmatiser, then any `_added` taggers."""

    _stages: Mapping[str, ConstrainedModel]
    lemmatizer: Lemmatizer | None = None
    _agreement: Agreement = field(default_factory=Agreement)
    _added: Mapping[str, ConstrainedModel] = field(default_factory=dict, kw_only=True)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that it fills, in order."""
        return (*self._stages, *["lemma"] * (self.lemmatizer is not None), *self._added)


class Decoded(NamedTuple):
    lattice: Lattice
    states: Array


class Filled(NamedTuple):
    confidence: dict[str, Array]  # by column
    entities: list[list[Entity]]  # by sentence; or empty, if no column marks spans


def has_spans(nlp: Stages) -> bool:
    return any(stage.model.scheme for stage in nlp._added.values())


def decode_stages(nlp: Stages, batch: Batch) -> Iterator[tuple[str, Decoded]]:
    """Each tagger's likeliest sequence among those that agree with the columns so far. It joins `batch.columns`."""
    chosen: dict[str, Array] = {}
    for name, stage in nlp._stages.items():
        agreeing = nlp._agreement.labels(name, stage.model.tags, chosen)
        lattice = Lattice(stage, batch, wanted=agreeing)
        states = lattice.states() if agreeing is None else lattice.states_among(agreeing)
        chosen[name], batch.columns[name] = tags_of_states(lattice.potentials, states), lattice.names(states)
        yield name, Decoded(lattice, states)


def fill_columns(nlp: Stages, batch: Batch, with_confidence: bool = True) -> Filled:
    """Put the pipeline's columns in `batch.columns`.

    The confidences are marginals from before agreement: given the earlier columns as certain, they would be too high.
    """
    confidence, entities = {}, [list[Entity]() for _ in range(len(batch) * has_spans(nlp))]
    for name, (lattice, states) in decode_stages(nlp, batch):
        if with_confidence:
            confidence[name] = lattice.confidences(states)
    if nlp.lemmatizer:
        batch.columns["lemma"], confidence["lemma"] = best_lemmas(nlp.lemmatizer, batch, batch.columns)
    for name, stage in nlp._added.items():
        lattice = Lattice(stage, batch)
        states = lattice.states()
        batch.columns[name] = lattice.names(states)
        if with_confidence:
            confidence[name] = lattice.confidences(states)
        if stage.model.scheme:
            for own, sentence, spans in zip(
                entities, batch.sentences, stage.span_events.of(lattice.potentials, states)
            ):
                own += entities_of(sentence, name, spans) if spans else ()
    return Filled(confidence, entities)


def _by_sentence(nlp: Stages, batch: Batch) -> Iterator[dict[str, Any]]:
    """Each sentence's new fields."""
    names, (confidence, entities) = nlp.columns, fill_columns(nlp, batch)
    values = zip(*(batch.split(batch.columns[name]) for name in names))
    chances = zip(*(batch.split(confidence[name].tolist()) for name in names))
    for at, (own, sure) in enumerate(zip(values, chances)):
        fields = {"tags": own[0], "columns": dict(zip(names, own)), "confidence": dict(zip(names, sure))}
        yield fields | {"entities": entities[at]} if entities else fields


def fill_in_place(nlp: Stages, sentences: list[Sentence]) -> list[Sentence]:
    """For the tokeniser's new sentences, which nobody else holds yet."""
    for chunk in chunks(sentences, tokens=PIPELINE_TOKENS):
        for sentence, fields in zip(chunk.sentences, _by_sentence(nlp, Batch(chunk.sentences, chunk.first))):
            vars(sentence).update(fields)
    return sentences


def annotated(nlp: Stages, batch: Batch) -> list[Sentence]:
    """Copies of a user's sentences."""
    found = []
    for sentence, fields in zip(batch.sentences, _by_sentence(nlp, batch)):
        fields |= {name: getattr(sentence, name) for name in ("text", "multiwords", "comments", "empty_nodes")}
        fields["columns"] = _joined_columns(sentence, fields["columns"])
        fields["confidence"] = {**(sentence.confidence or {}), **fields["confidence"]}
        if kept := [each for each in sentence.entities if each.column not in nlp.columns]:
            fields["entities"] = kept + fields.get("entities", [])
        found.append(trusted_sentence(sentence, **fields))
    return found


def _joined_columns(sentence: Sentence, new: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    columns = {**sentence.columns, **new}
    if "misc" in columns:
        columns["misc"] = without_confidences(list(map(str, columns["misc"])), new)
    return columns
