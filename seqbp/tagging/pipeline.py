"""The pipeline that users hold: a tokeniser, a tagger for each column of tags, and a lemmatiser."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from seqbp._support.archive import Parts, require
from seqbp._support.collector import collector_paused
from seqbp._support.parallel import Workers, spread
from seqbp.corpus.document import Document
from seqbp.corpus.raw_documents import RawDocument, Texts, as_documents
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.tagsets import UPOS_TAGS, are_bundles
from seqbp.corpus.treebank import COLUMNS
from seqbp.errors import SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.models.lemmas.model import Lemmatizer
from seqbp.models.segmentation.tokenizer import Tokenizer, read_tokenizer, tokenizer_fields
from seqbp.models.segmentation.windows import Window
from seqbp.tagging.added_stages import fitted_stage, is_free_name
from seqbp.tagging.agreement import Agreement
from seqbp.tagging.chunks import PIPELINE_TOKENS, Chunk, chunks, document_chunks
from seqbp.tagging.constraints import ConstrainedModel, load_stages, saved_stages
from seqbp.tagging.saving import Saveable
from seqbp.tagging.stages import Stages, annotated, fill_in_place, has_spans
from seqbp.tagging.tables import Tabulator
from seqbp.tagging.tagger import Sentences, Tagger, unwrap
from seqbp.tagging.tokenizers import english, required

KIND = "pipeline"


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline(Stages, Saveable):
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

    _about: Mapping[str, Any] = field(default_factory=dict)
    _tokenizer: Tokenizer | None = None
    _is_english: bool = False

    @property
    def tokenizer(self) -> Tokenizer | None:
        """What cuts raw text for it: its own, or the bundled one if its words are English, or else None."""
        return self._tokenizer or (english() if self._is_english else None)

    @property
    def taggers(self) -> Mapping[str, Tagger]:
        """A `Tagger` for each column but "lemma". It predicts any earlier column that a sentence lacks."""
        shared = self._about, dict[str, Any](), self._tokenizer
        stages = {**self._stages, **self._added}
        return MappingProxyType({name: Tagger(stage, name, *shared) for name, stage in stages.items()})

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

    def pipe(self, texts: Texts, *, multiwords: bool = True, workers: Workers = 1) -> Iterator[Document]:
        """Yield a `Document` for each text, lazily. On short texts it is far faster than a loop.

        Args:
            texts: An iterable of strings, a mapping from ids to strings, a pandas Series, or what
                `seqbp.read_documents` yields. An empty or missing text gives an empty document.
            multiwords, workers: As in a call.

        Raises:
            SeqbpError: A text is not a string, or the pipeline has no `tokenizer`.
        """
        required(self.tokenizer)
        batches = document_chunks(as_documents(texts))
        return chain.from_iterable(spread(partial(_documents, multiwords), self, batches, workers))

    def table(self, texts: Texts, *, multiwords: bool = True, workers: Workers = 1) -> Any:
        """Annotate texts into a pandas DataFrame, with a row for each word.

        Args:
            texts: As for `pipe`. A Dask Series or bag gives a lazy Dask DataFrame.
            multiwords, workers: As in a call.

        Returns:
            The columns `doc`, `sentence`, `word`, `start` and `end`, then the pipeline's own, then the `_confidence` of
            each. `doc` is a text's key or index, or else its place from 0. An empty or missing text has no rows.

        Raises:
            SeqbpError: As for `pipe`; or two texts have one id, or pandas is not installed.
        """
        return self._table(texts, multiwords, False, workers)

    def entity_table(self, texts: Texts, *, multiwords: bool = True, workers: Workers = 1) -> Any:
        """As `table`, with a row for each entity that the pipeline's taggers of spans find.

        Returns:
            The columns `doc`, `sentence`, `text`, `start`, `end`, `label`, `probability` and `column`.
        """
        check_spans(self)
        return self._table(texts, multiwords, True, workers)

    def _table(self, texts: Texts, multiwords: bool, of_entities: bool, workers: Workers) -> Any:
        tabulator = Tabulator(self, required(self.tokenizer), multiwords, of_entities)
        if hasattr(texts, "to_delayed"):
            from seqbp.tagging.partitions import lazy_table

            return lazy_table(tabulator, texts)
        batches = document_chunks(as_documents(texts, distinct=True))
        return tabulator.frame(spread(Tabulator.parts, tabulator, batches, workers))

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

    def adding(self, column: str, tagger: Tagger, inputs: Mapping[str, str] | None = None) -> Self:
        """The same pipeline with one more column. If its tags mark spans, documents have those as `entities`.

        Args:
            column: The new column's name, such as "ner" or "chunk".
            tagger: What fills it, after all the others. Each of its input columns is given the pipeline's column that
                has the same tags, whatever their names.
            inputs: To choose those yourself, {the tagger's input: the pipeline's column}.

        Raises:
            SeqbpError: The name is taken, or the tagger reads something that the pipeline does not fill.
        """
        stage = fitted_stage(self, column, unwrap(tagger), inputs or {})
        licences = dict.fromkeys(str(each.about["licence"]) for each in (self, tagger) if "licence" in each.about)
        about = self.about | {"licence": "; ".join(licences)} if licences else self._about
        return replace(self, _added={**self._added, column: stage}, _about=about)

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
        for name, old in {**self._stages, **self._added}.items():
            new = unwrap(stages[name]) if name in stages else old  # type: ignore[arg-type]
            if new.model.tags != old.model.tags or not new.earlier.keys() <= sources.keys():
                raise SeqbpError(
                    f"{name} takes a tagger with the same tags, such as taggers[{name!r}].constrained(...)"
                )
            sources[name] = replace(new, earlier=dict(sources))
        added, tokenizer = {name: sources.pop(name) for name in self._added}, tokenizer or self._tokenizer
        return replace(self, _stages=sources, _added=added, lemmatizer=lemmatizer, _tokenizer=tokenizer)  # type: ignore[arg-type]

    def _fields(self) -> dict[str, Any]:
        fields = {"kind": KIND, "stages": saved_stages(self._stages), "about": self._about, "english": self._is_english}
        fields |= {"added": saved_stages(self._added)} if self._added else {}
        fields |= self._agreement.saved() | tokenizer_fields(self._tokenizer)
        return fields | (self.lemmatizer.saved() if self.lemmatizer else {})

    @staticmethod
    def _read(parts: Parts) -> "Pipeline":
        return read_pipeline(parts)

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(self.columns)}>"


def read_pipeline(parts: Parts, first: Mapping[str, ConstrainedModel] = {}) -> Pipeline:
    """`first` are any stages that come before those of the file."""
    stages = load_stages(parts.section("stages"), first)
    lemmatizer = Lemmatizer.load(parts) if "lemma_rules" in parts.header else None
    require(set(lemmatizer.columns if lemmatizer else ()) <= stages.keys(), "its lemmatiser reads a missing column")
    every = load_stages(parts.section("added"), stages) if "added" in parts.header else stages
    added = {name: stage for name, stage in every.items() if name not in stages}
    are_known = stages.keys() <= set(COLUMNS[:-1]) and all(map(is_free_name, added))
    require(bool(every or lemmatizer) and are_known, "its columns are unknown")
    agreement = Agreement.load(parts, {name: stage.model.tags for name, stage in stages.items()})
    about, is_english = parts.value("about", dict), parts.value("english", bool)
    return Pipeline(stages, lemmatizer, agreement, about, read_tokenizer(parts), is_english, _added=added)


def pipeline_of(tagger: Tagger) -> Pipeline:
    """A tagger after the stages that it reads. Tags that are not UD's, features or spans are "xpos"."""
    every = {**unwrap(tagger).earlier, column_for(tagger): unwrap(tagger)}
    stages = {name: stage for name, stage in every.items() if name in COLUMNS}
    added = {name: stage for name, stage in every.items() if name not in stages}
    nothing_seen = Agreement(dict.fromkeys(combinations(stages, 2), np.empty((0, 2), np.int16)))
    own, is_english = tagger._tokenizer, not tagger._tokenizer and tagger.tokenizer is not None
    return Pipeline(stages, None, nothing_seen, tagger.about, own, is_english, _added=added)


def column_for(tagger: Tagger) -> str:
    """The name of the column that a tagger fills in a pipeline."""
    stage, column = unwrap(tagger), str(tagger.column)
    if stage.model.scheme or (stage.earlier and column not in COLUMNS):
        return column if tagger.column and is_free_name(column) else "ner"
    if column in COLUMNS[:-1]:
        return column
    return "upos" if set(tagger.tags) <= UPOS_TAGS else "feats" if are_bundles(tagger.tags) else "xpos"


def check_spans(nlp: Pipeline) -> None:
    if not has_spans(nlp):
        raise SeqbpError(
            f"this pipeline finds no entities: none of its columns ({', '.join(nlp.columns)}) marks spans. "
            "Use a tagger of spans as the model, or add one with `adding` or --add"
        )


def map_batches(work: Callable[[Pipeline, Batch], Any], nlp: Pipeline, sentences: Sentences, workers: Workers) -> Any:
    """work(nlp, batch) for each chunk of the sentences, lazily and in order."""
    return spread(partial(_on_chunk, work), nlp, chunks(sentences, tokens=PIPELINE_TOKENS), workers)


def _on_chunk(work: Callable[[Pipeline, Batch], Any], nlp: Pipeline, chunk: Chunk) -> Any:
    return work(nlp, Batch(chunk.sentences, chunk.first))


def _window_sentences(multiwords: bool, nlp: Pipeline, window: Window) -> list[Sentence]:
    return fill_in_place(nlp, required(nlp.tokenizer).sentences(window, multiwords=multiwords))


@collector_paused()
def _documents(multiwords: bool, nlp: Pipeline, raw: list[RawDocument]) -> list[Document]:
    by_document = required(nlp.tokenizer).tokenize_many([each.text for each in raw], multiwords=multiwords)
    fill_in_place(nlp, list(chain.from_iterable(by_document)))
    documents = [Document(sentences, nlp.columns[0]) for sentences in by_document]
    for document, each in zip(documents, raw):
        document.id = each.id
    return documents
