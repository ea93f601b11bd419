"""`seqbp.train_pipeline`. Each stage learns from the jackknifed predictions of those before it, as it will see them."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seqbp._support.checks import random_generator
from seqbp._support.collector import collector_paused
from seqbp._support.files import FilePath
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.sentence import Corpus, trusted_sentence
from seqbp.corpus.treebank import ANY_TREEBANK, COLUMNS, Cells, Values, cells_of, values_of
from seqbp.corpus.ud.credit import credited
from seqbp.corpus.ud.sources import with_split
from seqbp.errors import SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.models.distillation.columns import with_taught_lemmas, with_taught_tags
from seqbp.models.distillation.text import TaughtText
from seqbp.models.encoders.blending import Encoded
from seqbp.models.encoders.training import check_encoder, encode_corpus
from seqbp.models.labels import Labels
from seqbp.models.lemmas.training import train_lemmatizer
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.tagging.agreement import Agreement
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.pipeline import Pipeline
from seqbp.tagging.stages import fill_columns
from seqbp.tagging.tagger import AnyCorpus
from seqbp.tagging.teachers import check_teacher, taught_by_pipeline
from seqbp.tagging.tokenizers import check_choice, english_for, own_tokenizer, vocabulary_of
from seqbp.tagging.training import train_stage, tuning_stage
from seqbp.tagging.unlabelled import Raw


def train_pipeline(
    corpus: AnyCorpus,
    *,
    dev: AnyCorpus | None = None,
    columns: Sequence[str] | None = None,
    encoder: FilePath | None = None,
    fine_tune: bool = False,
    teacher: Pipeline | None = None,
    raw: Raw | None = None,
    tokenizer: Tokenizer | bool = True,
    seed: int = 0,
    progress: bool = False,
) -> Pipeline:
    """Train a pipeline: a tokeniser, and every column that a treebank fills.

    Args:
        corpus: A CoNLL-U file or several, "ud:NAME", a table with a header, or sentences with `columns`.
        dev: A treebank to calibrate the taggers on. Without one, part of the training data is held out for a while.
        columns: Some of "upos", "xpos", "feats" and "lemma". By default, all those that have values.
        encoder: A pretrained transformer, as in `seqbp.train`. The taggers share one run of it.
        fine_tune: Whether to train the encoder as well, on all the taggers' columns at once.
        teacher: A more accurate pipeline that fills these columns with the same tags. It labels `raw`, and each column
            is learnt from that as well as from the corpus. The result needs nothing of the teacher.
        raw: Untagged text for the `teacher`, as in `seqbp.train`.
        tokenizer: By default one is learnt, if the treebank records its spacing. Give False to learn none, or a
            `Tokenizer` to use.
        seed: The same corpus and seed give the same model on the same machine.
        progress: Whether to show progress on a terminal.

    Returns:
        A new pipeline.

    Raises:
        SeqbpError: The corpus cannot be read, has none of the columns, or has malformed features.
        TooLargeError: A column has over 10,000 tags, or holds words.

    >>> seqbp.train_pipeline("corpora/sample.conllu")
    <Pipeline: upos>
    """
    check_choice(tokenizer)
    check_encoder(encoder, fine_tune, teacher)
    check_teacher(teacher, raw, Pipeline)
    rng, corpus = random_generator(seed), read_treebank(corpus)
    dev = None if dev is None else read_treebank(with_split(dev, "dev"))
    with nullcontext() if teacher else collector_paused(), ExitStack() as files:  # a stream may make cycles
        cells = _chosen_cells(corpus, columns)
        dev_cells = {} if dev is None else cells_of(dev, list(cells))
        if dev is not None and not dev_cells:
            raise SeqbpError(f"the dev set has no values in any of the columns {', '.join(cells)}")
        text = None
        if teacher:
            text = files.enter_context(taught_by_pipeline(teacher, raw, tokenizer, corpus, cells, dev, progress))
        trainer = PipelineTrainer(corpus, cells, dev, dev_cells, text, rng, progress)
        if encoder is not None:
            trainer.encode(encoder, fine_tune)
        for name in trainer.tagged:
            trainer.add_stage(name, list(trainer.stages))
        return trainer.finished(tokenizer)


@dataclass
class PipelineTrainer:
    """The stages so far, and what they predict for the corpus. `text` is any that a teacher has labelled."""

    corpus: Corpus
    cells: dict[str, Cells]
    dev: Corpus | None
    dev_cells: dict[str, Cells]
    text: TaughtText | None
    rng: np.random.Generator
    progress: bool

    def __post_init__(self) -> None:
        self.tagged, self.stages = [name for name in self.cells if name != "lemma"], dict[str, ConstrainedModel]()
        self._batch, self._gold, self._predicted = Batch(self.corpus), dict[str, Labels](), dict[str, list[str]]()
        self._encoded: Encoded | None = None

    def _values(self, name: str) -> Values:
        return values_of(name, self.corpus, self.cells)

    def encode(self, encoder: FilePath, fine_tune: bool) -> None:
        """Run an encoder over the corpus, for the stages to read."""
        if not self.tagged:
            raise SeqbpError("an encoder serves upos, xpos and feats, and this pipeline has only lemmas")
        corpora = (_labelled(self.corpus, name, self._values(name), self._batch, {}) for name in self.tagged)
        tuning = (tuning_stage(each, self.rng) for each in corpora) if fine_tune else None
        self._encoded = encode_corpus(encoder, self._batch, tuning, None, self.dev is not None, self.progress)

    def add_stage(self, name: str, inputs: Sequence[str]) -> None:
        """Train the tagger of the next column. It reads the earlier columns that `inputs` names."""
        values, held_out, is_last = self._values(name), None, name == list(self.cells)[-1]
        if self.dev is not None and name in self.dev_cells:
            fill_columns(Pipeline(self.stages), seen := Batch(self.dev), with_confidence=False)
            held_out = _labelled(self.dev, name, values_of(name, self.dev, self.dev_cells), seen, seen.columns)
        own = _labelled(self.corpus, name, values, self._batch, self._predicted)
        model, self._predicted[name] = train_stage(
            own, inputs, held_out, self.rng, self.progress, is_last, self.text, self._encoded
        )
        self.stages[name] = ConstrainedModel(model, earlier=dict(self.stages))
        self._gold[name] = Labels.of(values, model.tags)

    def finished(self, tokenizer: Tokenizer | bool) -> Pipeline:
        """With a lemmatiser and a tokeniser, as far as they are wanted."""
        batch, text, lemmatizer = self._batch, self.text, None
        if "lemma" in self.cells:
            examples = batch, list(chain.from_iterable(self._values("lemma"))), self._predicted
            examples = with_taught_lemmas(*examples, text) if text else examples
            lemmatizer = train_lemmatizer(*examples, self.rng, self.progress)
        agreement = Agreement.of(with_taught_tags(self._gold, text) if text else self._gold)
        words = vocabulary_of(self.corpus)
        carried = own_tokenizer(tokenizer, self.corpus, words, self.rng, thorough=True)
        about = credited({"sentences": len(self.corpus), "tokens": len(batch.words)}, self.corpus)
        about |= {"raw_tokens": text.tokens} if text else {}
        return Pipeline(self.stages, lemmatizer, agreement, about, carried, english_for(*words) is not None)


def read_treebank(source: AnyCorpus) -> Corpus:
    return as_corpus(source, ANY_TREEBANK)


def _chosen_cells(corpus: Corpus, columns: Sequence[str] | None) -> dict[str, Cells]:
    names = COLUMNS if columns is None else [columns] if isinstance(columns, str) else list(columns)
    if unknown := [name for name in names if name not in COLUMNS]:
        raise unknown_name("column", unknown[0], COLUMNS)
    cells = cells_of(corpus, [name for name in COLUMNS if name in names])
    if not cells or (columns is not None and cells.keys() != set(names)):
        lacking = " or ".join(name for name in names or COLUMNS if name not in cells)
        raise SeqbpError(
            f"the corpus has no values in a column named {lacking}; a pipeline learns from CoNLL-U or a table with "
            "such a header, and a plain tagger from any other tags"
        )
    return cells


def _labelled(corpus: Corpus, name: str, values: Values, batch: Batch, inputs: Mapping[str, list[str]]) -> Corpus:
    """The corpus with these tags, and no other columns than the predicted ones."""
    split = {column: batch.split(flat) for column, flat in inputs.items()}
    sentences = (
        trusted_sentence(words=each.words, tags=tags, columns={key: own[at] for key, own in split.items()})
        for at, (each, tags) in enumerate(zip(corpus, values))
    )
    return Corpus(sentences, name)
