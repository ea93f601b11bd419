"""A teacher's part in distillation: being checked against the corpus, and labelling the raw text once."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from typing import Any

from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.treebank import Cells, values_of
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.inputs import column_values
from seqbp.models.crf.training import Plan
from seqbp.models.distillation.lessons import ONLY_COLUMN
from seqbp.models.distillation.targets import likeliest
from seqbp.models.distillation.text import BEST, FIRST, INPUT, SOFT, TaughtText
from seqbp.models.labels import tag_sequences
from seqbp.models.lemmas.model import best_lemmas
from seqbp.models.model import TrainingData
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.tagging import loading
from seqbp.tagging.chunks import chunks
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.pipeline import Pipeline
from seqbp.tagging.stages import decode_stages
from seqbp.tagging.tagger import Tagger, unwrap
from seqbp.tagging.unlabelled import raw_sentences

Labeller = Callable[[Batch], dict[Hashable, Any]]  # what a block keeps for its tokens

_SAMPLE = 500  # gold sentences that the teacher tags, to compare the tag sets
_USUAL, _FOREIGN_SHARE = 5, 0.05  # a tag that occurs so often is not missing from the other side by chance


def check_teacher(teacher: Any, raw: Any, kind: type, **excluded: Any) -> None:
    """`excluded` are the options that do not go with a teacher."""
    if teacher is None:
        if raw is not None:
            raise SeqbpError("raw text needs a `teacher=` to label it; an HMM can learn from it by seqbp.baum_welch")
        return
    if not isinstance(teacher, kind):
        source = "seqbp.load, or one of a pipeline's `taggers`" if kind is Tagger else "seqbp.pipeline"
        raise SeqbpError(f"teacher must be a {kind.__name__}, such as one from {source}, not {teacher!r:.80}")
    if raw is None:
        raise SeqbpError("a teacher needs `raw=` text to label")
    for name in (name for name, value in excluded.items() if value is not None):
        raise SeqbpError(f"a student is a plain CRF that is trained afresh, so teacher cannot be given with {name}")


@contextmanager
def taught_by_tagger(
    teacher: Tagger, raw: Any, choice: Tokenizer | bool, corpus: Corpus, data: TrainingData, plan: Plan
) -> Iterator[TaughtText]:
    def tagged(batch: Batch) -> dict[Hashable, Any]:
        lattice = Lattice(unwrap(teacher), batch)
        return _targets(ONLY_COLUMN, lattice, lattice.states())

    def labelled(batch: Batch) -> dict[Hashable, Any]:
        with _blamed("the raw text"):  # what the student reads is checked while errors can name a file's line
            layout, inputs = data.structure.layout(batch), plan.inputs
            layout.forest(batch.describe_token)
            inputs.of_tokens(batch, layout)
            read = {(INPUT, name): column_values(batch, inputs.columns, at) for at, name in enumerate(inputs.columns)}
            if inputs.has_features:
                inputs.features(batch)
            return tagged(batch) | read

    sentences = _sentences(raw, choice, teacher, corpus, plan.dev.sentences if plan.dev else [])
    _check_tags(ONLY_COLUMN, tag_sequences(corpus), teacher.tags, _on_sample(tagged, corpus))
    ours, theirs = (scheme.name if scheme else "none" for scheme in (data.scheme, unwrap(teacher).model.scheme))
    if data.scheme and ours != theirs:
        raise SeqbpError(f"the teacher has another tag set: its span scheme is {theirs}, and the corpus's is {ours}")
    fields = ["heads", "relations"] * data.structure.is_tree + ["features"] * plan.inputs.has_features
    with closing(TaughtText({ONLY_COLUMN: teacher.tags}, fields)) as text:
        _label(text, sentences, labelled, plan.progress)
        yield text


@contextmanager
def taught_by_pipeline(
    teacher: Pipeline,
    raw: Any,
    choice: Tokenizer | bool,
    corpus: Corpus,
    cells: dict[str, Cells],
    dev: Corpus | None,
    progress: bool,
) -> Iterator[TaughtText]:
    def labelled(batch: Batch) -> dict[Hashable, Any]:
        values: dict[Hashable, Any] = {}
        for name, decoded in decode_stages(teacher, batch):
            values |= _targets(name, *decoded) if name in cells else {}
        if teacher.lemmatizer and "lemma" in cells:
            values[BEST, "lemma"] = best_lemmas(teacher.lemmatizer, batch, batch.columns)[0]
            values[FIRST] = [at == 0 for sentence in batch.sentences for at in range(len(sentence))]
        return values

    if lacking := [name for name in cells if name not in teacher.columns]:
        raise SeqbpError(
            f"the teacher has no {' or '.join(lacking)}: it fills {', '.join(teacher.columns)}; "
            "choose among those with `columns=`"
        )
    sentences, sample = _sentences(raw, choice, teacher, corpus, dev or []), _on_sample(labelled, corpus)
    tags = {name: teacher.taggers[name].tags for name in cells if name != "lemma"}
    for name, known in tags.items():
        _check_tags(name, values_of(name, corpus, cells), known, sample)
    with closing(TaughtText(tags)) as text:
        _label(text, sentences, labelled, progress)
        yield text


def _targets(column: str, lattice: Lattice, states: Array) -> dict[Hashable, Any]:
    marginals = likeliest(lattice.state_marginals, lattice.candidates, states)
    return {(BEST, column): lattice.names(states), (SOFT, column): marginals}


def _sentences(
    raw: Any, choice: Tokenizer | bool, teacher: Tagger | Pipeline, corpus: Corpus, dev: Sequence[Sentence]
) -> Iterator[Sentence]:
    """Without the gold sentences: the teacher may know those by heart, and some are to calibrate the student."""

    @cache
    def tokenizer() -> Tokenizer:
        return choice if isinstance(choice, Tokenizer) else teacher.tokenizer or loading.tokenizer(corpus)

    gold = {(), *(tuple(each.words) for each in chain(corpus, dev))}
    return (each for each in raw_sentences(raw, corpus, tokenizer) if tuple(each.words) not in gold)


def _label(text: TaughtText, sentences: Iterator[Sentence], labelled: Labeller, progress: bool) -> None:
    for chunk in chunks(track(sentences, "labelling raw text", progress, "sentence")):
        batch = Batch(chunk.sentences, chunk.first)
        text.add(batch, labelled(batch))
    if not text.tokens:
        raise SeqbpError("the raw text has no sentences, other than those of the corpus")


def _sampled(sentences: Sequence[Any]) -> Sequence[Any]:
    return sentences[:: 1 + len(sentences) // _SAMPLE]


def _on_sample(labelled: Labeller, corpus: Corpus) -> dict[Hashable, Any]:
    with _blamed("the teacher cannot tag the corpus"):
        return labelled(Batch(_sampled(corpus)))


def _check_tags(column: str, gold: Sequence[Sequence[Any]], known: Sequence[str], sample: dict[Hashable, Any]) -> None:
    """Either side may lack rare tags, but not ones that the other keeps using."""
    ours = Counter(tag for tag in chain.from_iterable(gold) if isinstance(tag, str))
    pairs = zip(chain.from_iterable(_sampled(gold)), sample[BEST, column])
    theirs = Counter(tag for label, tag in pairs if isinstance(label, str))
    for counts, others, fault in (
        (ours, set(known), "it lacks the corpus's {}"),
        (theirs, ours.keys(), "it gives {}, which the corpus lacks"),
    ):
        foreign = {tag: count for tag, count in counts.most_common() if tag not in others}
        usual = sum(count for count in foreign.values() if count >= _USUAL)
        telling = counts.total() - max(counts.values(), default=0)  # the commonest tag may be a filler, such as O
        if usual > _FOREIGN_SHARE * telling or 2 * sum(foreign.values()) > counts.total():
            where = "" if column == ONLY_COLUMN else f" for {column}"
            raise SeqbpError(
                f"the teacher has another tag set{where}: {fault.format(', '.join(list(foreign)[:4]))}; "
                "choose a teacher that was trained on the same tags, or read the corpus with its `column=`"
            )


@contextmanager
def _blamed(cause: str) -> Iterator[None]:
    try:
        yield
    except SeqbpError as error:
        raise type(error)(f"{cause}: {error}") from None
