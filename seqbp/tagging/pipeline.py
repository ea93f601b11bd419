"""The pipeline that users hold: a tokeniser, a tagger for each column of tags, and a lemmatiser."""

import copy
import hashlib
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, combinations
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from seqbp._support.archive import Parts, read_archive, require, write_archive
from seqbp._support.arrays import Array
from seqbp._support.collector import collector_paused
from seqbp._support.files import MODEL, FilePath, atomic_write, check_output
from seqbp._support.parallel import Workers, spread
from seqbp.corpus.document import Document
from seqbp.corpus.formats.conllu import without_confidences
from seqbp.corpus.sentence import Sentence, trusted_sentence
from seqbp.corpus.tagsets import UPOS_TAGS, are_bundles
from seqbp.corpus.treebank import COLUMNS
from seqbp.errors import SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.models.lemmas.model import Lemmatizer, best_lemmas
from seqbp.models.model import tags_of_states
from seqbp.models.segmentation.tokenizer import Tokenizer, read_tokenizer, tokenizer_fields
from seqbp.models.segmentation.windows import Window
from seqbp.tagging.agreement import Agreement
from seqbp.tagging.chunks import PIPELINE_TOKENS, Chunk, chunks, text_chunks
from seqbp.tagging.constraints import ConstrainedModel, load_stages, saved_stages
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.tagger import Sentences, Tagger, unwrap
from seqbp.tagging.tokenizers import english, required

KIND = "pipeline"


class Decoded(NamedTuple):
    lattice: Lattice
    states: Array


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """Cuts raw text into sentences and words, and fills every column that its treebank had, with probabilities.

    It is immutable, picklable and safe across threads.
    Get one from `seqbp.train_pipeline` or `seqbp.pipeline`. The columns are filled in the order "upos", "xpos",
    "feats", "lemma", and each reads those before it. A word only gets tags that training saw together.

    Attributes:
        lemmatizer: The `Lemmatizer`, or None if the treebank had no lemmas.

    >>> nlp = seqbp.train_pipeline("corpora/sample.conllu")
    >>> sentence = nlp("The river")[0]
    >>> sentence.columns["upos"], min(sentence.confidence["upos"]) > 0.5
    (['DET', 'NOUN'], True)
    """

    _stages: Mapping[str, ConstrainedModel]
    lemmatizer: Lemmatizer | None = None
    _agreement: Agreement = field(default_factory=Agreement)
    _about: Mapping[str, Any] = field(default_factory=dict)
    _tokenizer: Tokenizer | None = None
    _is_english: bool = False

    @property
    def tokenizer(self) -> Tokenizer | None:
        """What cuts raw text for it: its own, or the bundled one if its words are English, or else None."""
        return self._tokenizer or (english() if self._is_english else None)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that it fills, in order."""
        return (*self._stages, *["lemma"] * (self.lemmatizer is not None))

    @property
    def taggers(self) -> Mapping[str, Tagger]:
        """A `Tagger` for each column but "lemma". It predicts any earlier column that a sentence lacks."""
        shared = self._about, dict[str, Any](), self._tokenizer
        return MappingProxyType({name: Tagger(stage, name, *shared) for name, stage in self._stages.items()})

    @property
    def about(self) -> dict[str, Any]:
        """Facts about its training, such as the numbers of sentences and tokens, and any credit."""
        return copy.deepcopy(dict(self._about))

    def __call__(self, text: str, *, multiwords: bool = True, workers: Workers = 1) -> Document:
        """Annotate one raw text.

        Args:
            text: The text. A blank line ends a paragraph, and a single line break is a space.
            multiwords: Whether to split a token such as `don't` or French `du` into its syntactic words.
            workers: A number of threads, -1 for every core, or a Dask client.

        Returns:
            Its sentences, with `words`, `offsets`, `text`, `multiwords`, `columns` and `confidence`.

        Raises:
            SeqbpError: The text is not a string, or the pipeline has no `tokenizer`.
        """
        with collector_paused():
            return Document(self.stream([text], multiwords=multiwords, workers=workers), self.columns[0])

    def pipe(self, texts: Iterable[str], *, multiwords: bool = True, workers: Workers = 1) -> Iterator[Document]:
        """Yield a `Document` for each of some `texts`, lazily. The options and errors are those of a call.

        It reads a little ahead, to work in batches, and so is far faster on short texts than a loop.
        """
        required(self.tokenizer)
        return chain.from_iterable(spread(partial(_documents, multiwords), self, text_chunks(texts), workers))

    def stream(self, chunks: Iterable[str], *, multiwords: bool = True, workers: Workers = 1) -> Iterator[Sentence]:
        """Yield the sentences of one text that comes in `chunks`, such as an open file, in constant memory.

        The chunks may be cut anywhere. The options and errors are those of a call.
        """
        windows = required(self.tokenizer).windows([chunks] if isinstance(chunks, str) else chunks)
        return chain.from_iterable(spread(partial(_window_sentences, multiwords), self, windows, workers))

    def annotate(self, sentences: Sentences, *, workers: Workers = 1) -> Document:
        """Fill the columns for words that are already split.

        Args:
            sentences: Lists of words, or `Sentence`s. Those keep all that they have but the columns that are filled.
            workers: A number of threads, -1 for every core, or a Dask client.

        Returns:
            The sentences, with `columns` and a `confidence` for each. Their `tags` are the first column.

        Raises:
            SeqbpError: A sentence is not a list of strings.
        """
        with collector_paused():
            return Document(chain.from_iterable(map_batches(annotated, self, sentences, workers)), self.columns[0])

    def replacing(self, *, tokenizer: Tokenizer | None = None, **stages: Tagger | Lemmatizer) -> Self:
        """The same pipeline with some of its parts changed.

        Args:
            tokenizer: A `Tokenizer`, such as its own with words to keep whole.
            stages: By column, one of its own taggers with constraints added, or as `lemma`, its lemmatiser with
                overrides.

        Raises:
            SeqbpError: It has no such column, or the new part has other tags or reads other columns.
        """
        if not isinstance(tokenizer, Tokenizer | None):
            raise SeqbpError(f"tokenizer takes a Tokenizer, such as one from seqbp.tokenizer, not {tokenizer!r}")
        if unknown := stages.keys() - set(self.columns):
            raise unknown_name("column", min(unknown), self.columns)
        lemmatizer, sources = stages.get("lemma", self.lemmatizer), dict[str, ConstrainedModel]()
        if self.lemmatizer and not (isinstance(lemmatizer, Lemmatizer) and set(lemmatizer.columns) <= {*self._stages}):
            raise SeqbpError(f"lemma takes a lemmatiser that reads this pipeline's columns, not {lemmatizer!r}")
        for name, old in self._stages.items():
            new = unwrap(stages[name]) if name in stages else old  # type: ignore[arg-type]
            if new.model.tags != old.model.tags or not new.earlier.keys() <= sources.keys():
                raise SeqbpError(
                    f"{name} takes a tagger with the same tags, such as taggers[{name!r}].constrained(...)"
                )
            sources[name] = replace(new, earlier=dict(sources))
        tokenizer = tokenizer or self._tokenizer
        return replace(self, _stages=sources, lemmatizer=lemmatizer, _tokenizer=tokenizer)  # type: ignore[arg-type]

    def save(self, path: FilePath) -> None:
        """Write one file at `path`. It replaces an old model only when it is whole, and never anything else."""
        check_output(path, MODEL)
        with atomic_write(path) as file:
            file.write(self._to_bytes(compress=True))

    def _to_bytes(self, compress: bool = False) -> bytes:
        fields = {"kind": KIND, "stages": saved_stages(self._stages), "about": self._about, "english": self._is_english}
        fields |= self._agreement.saved() | tokenizer_fields(self._tokenizer)
        file = io.BytesIO()
        write_archive(file, fields | (self.lemmatizer.saved() if self.lemmatizer else {}), compress)
        return file.getvalue()

    __getstate__ = _to_bytes

    def __setstate__(self, data: bytes) -> None:
        vars(self).update(vars(read_pipeline(read_archive(io.BytesIO(data), "the data"))))

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(self._to_bytes()).digest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Pipeline) and self._digest == other._digest)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(self.columns)}>"


def read_pipeline(parts: Parts) -> Pipeline:
    stages = load_stages(parts.section("stages"))
    lemmatizer = Lemmatizer.load(parts) if "lemma_rules" in parts.header else None
    require(set(lemmatizer.columns if lemmatizer else ()) <= stages.keys(), "its lemmatiser reads a missing column")
    require(bool(stages or lemmatizer) and stages.keys() <= set(COLUMNS[:-1]), "its columns are unknown")
    agreement = Agreement.load(parts, {name: stage.model.tags for name, stage in stages.items()})
    about, is_english = parts.value("about", dict), parts.value("english", bool)
    return Pipeline(stages, lemmatizer, agreement, about, read_tokenizer(parts), is_english)


def pipeline_of(tagger: Tagger) -> Pipeline:
    """A tagger after the stages that it reads. Tags that are neither UD's nor features are "xpos"."""
    guess = "upos" if set(tagger.tags) <= UPOS_TAGS else "feats" if are_bundles(tagger.tags) else "xpos"
    stages = {**unwrap(tagger).earlier, tagger.column if tagger.column in COLUMNS[:-1] else guess: unwrap(tagger)}
    nothing_seen = Agreement(dict.fromkeys(combinations(stages, 2), np.empty((0, 2), np.int16)))
    own, is_english = tagger._tokenizer, not tagger._tokenizer and tagger.tokenizer is not None
    return Pipeline(stages, None, nothing_seen, tagger.about, own, is_english)


def map_batches(work: Callable[[Pipeline, Batch], Any], nlp: Pipeline, sentences: Sentences, workers: Workers) -> Any:
    """work(nlp, batch) for each chunk of the sentences, lazily and in order."""
    return spread(partial(_on_chunk, work), nlp, chunks(sentences, tokens=PIPELINE_TOKENS), workers)


def _on_chunk(work: Callable[[Pipeline, Batch], Any], nlp: Pipeline, chunk: Chunk) -> Any:
    return work(nlp, Batch(chunk.sentences, chunk.first))


def _window_sentences(multiwords: bool, nlp: Pipeline, window: Window) -> list[Sentence]:
    return _filled(nlp, required(nlp.tokenizer).sentences(window, multiwords=multiwords))


def _documents(multiwords: bool, nlp: Pipeline, texts: list[str]) -> list[Document]:
    with collector_paused():
        documents = required(nlp.tokenizer).tokenize_many(texts, multiwords=multiwords)
        _filled(nlp, list(chain.from_iterable(documents)))
        return [Document(sentences, nlp.columns[0]) for sentences in documents]


def _filled(nlp: Pipeline, sentences: list[Sentence]) -> list[Sentence]:
    """The tokeniser's new sentences, with their columns filled in place."""
    for chunk in chunks(sentences, tokens=PIPELINE_TOKENS):
        for sentence, (columns, confidence) in zip(
            chunk.sentences, _by_sentence(nlp, Batch(chunk.sentences, chunk.first))
        ):
            vars(sentence).update(tags=columns[nlp.columns[0]], columns=columns, confidence=confidence)
    return sentences


def decode_stages(nlp: Pipeline, batch: Batch) -> Iterator[tuple[str, Decoded]]:
    """Each tagger's likeliest sequence among those that agree with the columns so far. It joins `batch.columns`."""
    chosen: dict[str, Array] = {}
    for name, stage in nlp._stages.items():
        agreeing = nlp._agreement.labels(name, stage.model.tags, chosen)
        lattice = Lattice(stage, batch, wanted=agreeing)
        states = lattice.states() if agreeing is None else lattice.states_among(agreeing)
        chosen[name], batch.columns[name] = tags_of_states(lattice.potentials, states), lattice.names(states)
        yield name, Decoded(lattice, states)


def fill_columns(nlp: Pipeline, batch: Batch, with_confidence: bool = True) -> dict[str, Array]:
    """Put the pipeline's columns in `batch.columns`. Returns each one's probabilities.

    Those are marginals from before agreement: given the earlier columns as certain, they would be too high.
    """
    confidence = {}
    for name, (lattice, states) in decode_stages(nlp, batch):
        if with_confidence:
            confidence[name] = lattice.confidences(states)
    if nlp.lemmatizer:
        batch.columns["lemma"], confidence["lemma"] = best_lemmas(nlp.lemmatizer, batch, batch.columns)
    return confidence


def _by_sentence(nlp: Pipeline, batch: Batch) -> Iterator[tuple[dict[str, list[str]], dict[str, list[float]]]]:
    """Each sentence's new columns, and their probabilities."""
    names, confidence = nlp.columns, fill_columns(nlp, batch)
    values = zip(*(batch.split(batch.columns[name]) for name in names))
    chances = zip(*(batch.split(confidence[name].tolist()) for name in names))
    return ((dict(zip(names, own)), dict(zip(names, sure))) for own, sure in zip(values, chances))


def _joined_columns(sentence: Sentence, new: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    columns = {**sentence.columns, **new}
    if "misc" in columns:
        columns["misc"] = without_confidences(list(map(str, columns["misc"])), new)
    return columns


def annotated(nlp: Pipeline, batch: Batch) -> list[Sentence]:
    return [
        trusted_sentence(
            sentence,
            tags=columns[nlp.columns[0]],
            columns=_joined_columns(sentence, columns),
            confidence={**(sentence.confidence or {}), **confidence},
            **{name: getattr(sentence, name) for name in ("text", "multiwords", "comments", "empty_nodes")},
        )
        for sentence, (columns, confidence) in zip(batch.sentences, _by_sentence(nlp, batch))
    ]
