"""`seqbp.train`: from a tagged corpus to a tagger."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqbp._support.checks import as_count, random_generator
from seqbp._support.files import FilePath
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.streams.columns import find_column
from seqbp.corpus.tagsets import are_bundles
from seqbp.corpus.ud.credit import credited
from seqbp.corpus.ud.sources import with_split
from seqbp.errors import SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.custom import custom_features
from seqbp.features.defaults import default_templates
from seqbp.features.gazetteers import Gazetteers, Phrases
from seqbp.features.inputs import Inputs
from seqbp.features.vectors import GivenVectors, Vectors
from seqbp.models.crf.model import Crf
from seqbp.models.crf.training import Learner, Plan, jackknife, train_crf
from seqbp.models.crf.window_scorer import Resource, windows_of
from seqbp.models.distillation.lessons import Lessons, with_tags
from seqbp.models.distillation.student import Student
from seqbp.models.distillation.text import TaughtText
from seqbp.models.encoders.blending import BlendedLearner, Encoded, unblended
from seqbp.models.encoders.scorer import encoder_of
from seqbp.models.encoders.training import check_encoder, encode_corpus
from seqbp.models.hmm.model import Hmm
from seqbp.models.hmm.training import train_hmm
from seqbp.models.labels import check_dense, find_tags, tag_sequences
from seqbp.models.model import Model, TrainingData
from seqbp.models.pruned.model import PrunedCrf
from seqbp.models.pruned.training import PrunedLearner, is_worth_pruning
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.tagger import AnyCorpus, Tagger, unwrap
from seqbp.tagging.teachers import check_teacher, taught_by_tagger
from seqbp.tagging.tokenizers import check_choice, own_tokenizer
from seqbp.tagging.unlabelled import Raw

KINDS = ("crf", "hmm", "tree", "hmt")
_KINDS_TAKING = {
    "order": ("hmm",),
    "dev": ("crf", "tree"),
    "inputs": ("crf", "tree"),
    "word_features": ("crf", "tree"),
    "gazetteers": ("crf", "tree"),
    "vectors": ("crf", "tree"),
    "epochs": ("crf", "tree"),
    "encoder": ("crf", "tree"),
    "teacher": ("crf", "tree"),
    "spans": ("crf", "hmm"),
    "relations": ("tree", "hmt"),
}
_FEW_TAGS = 5
_SET_BY_BASE = ("order", "inputs", "word_features", "spans", "relations", "encoder", "gazetteers", "vectors")


def train(
    corpus: AnyCorpus,
    kind: str | None = None,
    *,
    order: int | None = None,
    dev: AnyCorpus | None = None,
    inputs: Sequence[str | int] | None = None,
    word_features: bool | None = None,
    gazetteers: Mapping[str, Phrases] | None = None,
    vectors: GivenVectors | None = None,
    epochs: int | None = None,
    spans: str | None = None,
    relations: bool | None = None,
    encoder: FilePath | None = None,
    fine_tune: bool = False,
    base: Tagger | None = None,
    teacher: Tagger | None = None,
    raw: Raw | None = None,
    tokenizer: Tokenizer | bool = True,
    seed: int = 0,
    progress: bool = False,
) -> Tagger:
    """Train a tagger. An option that the kind has no use for is refused.

    Args:
        corpus: A `Corpus`, any source of `read_corpus`, or sentences of (word, tag) pairs. A tag may be None or a set
            of candidates.
        kind: "crf" (the default; Lafferty, McCallum and Pereira, 2001), "hmm" (as TnT; Brants, 2000), "tree" (a CRF
            over dependency trees) or "hmt" (a hidden Markov tree, its generative twin).
        order: Of an HMM: 2 (the default) or 1.
        dev: A corpus to calibrate a CRF on. Without one, part of the training data is held out for a while.
        inputs: Columns that a CRF reads besides the words, such as ["pos"] for chunking.
        word_features: False leaves a CRF only the `inputs` and the sentences' custom `features`.
        gazetteers: Named lists of phrases for a CRF to read, such as {"city": ["New York", ...]}. A list may be the
            path of a file with a phrase on each line. They are kept in the model.
        vectors: Word vectors for a CRF to read: the path of a word2vec or GloVe text file, (words, array), or
            {word: vector}. They are kept in the model.
        epochs: A CRF's passes over the corpus: by default 8, or as few as 4 for a large one.
        spans: "auto" (the default), "none", or a scheme that the tags must fit: "bio", "iob1", "ioe2", "ioe1",
            "bioes", "bilou", "bmes", "bmeow", or "io" for runs of a plain label among `O`.
        relations: False makes a tree tagger that needs only the heads.
        encoder: A pretrained transformer that a CRF reads too: its name on the Hugging Face Hub, or its folder. It
            needs `pip install 'seqbp[encoders]'`.
        fine_tune: Whether to train the encoder as well, for 3 passes or for `epochs`. By default it is frozen.
        base: A tagger to continue from, which stays as it is. The corpus may bring new tags.
        teacher: A more accurate tagger of the same tags. It labels `raw`, and a CRF learns from that as well as from
            the corpus (distillation; Hinton, Vinyals and Dean, 2015). The result needs nothing of the teacher.
        raw: Untagged text for the `teacher`: a file or folder, an open file, or an iterable of paths, of texts or of
            sentences of words. It is read once, and need not fit in memory.
        tokenizer: For raw text. By default one is learnt too, if the corpus records its spacing as CoNLL-U does. Give
            False to learn none, or a `Tokenizer` for the tagger to carry.
        seed: The same corpus and seed give the same model on the same machine.
        progress: Whether to show progress on a terminal.

    Returns:
        A new tagger.

    Raises:
        SeqbpError: The corpus cannot be read or has no tags, or an option does not suit the kind or the corpus.
        TooLargeError: There are over 10,000 tags, or over 1,000 for spans, a tree or an HMM.

    >>> seqbp.train("corpora/sample.conllu", "hmm").tag(["The", "river"])
    [('The', 'DET'), ('river', 'NOUN')]
    """
    options = {"order": order, "dev": dev, "inputs": inputs, "word_features": word_features, "epochs": epochs}
    options |= {"gazetteers": gazetteers, "vectors": vectors}
    corpus, rng = as_corpus(corpus, base if isinstance(base, Tagger) else None), random_generator(seed)
    check_choice(tokenizer)
    check_encoder(encoder, fine_tune, teacher)
    kind, old = _kind(kind, base), unwrap(base).model if base else None
    check_teacher(teacher, raw, Tagger, base=base)
    data = prepare(corpus, kind, base, spans=spans, relations=relations, teacher=teacher, encoder=encoder, **options)
    data = with_tags(data, teacher.tags) if teacher else data
    model: Model
    taught: dict[str, int] = {}
    if kind in ("hmm", "hmt"):
        default_order = old.order if isinstance(old, Hmm) else 1 if kind == "hmt" else 2
        order = as_count(default_order if order is None else order, "order", 1, 2)
        model = train_hmm(data, order, rng, old if isinstance(old, Hmm) else None, progress)
    else:
        plan = (
            _continue(data, old)
            if isinstance(old, Crf | PrunedCrf)
            else _plan(data, inputs, word_features is not False, resources=_resources(gazetteers, vectors))
        )
        epochs = None if epochs is None else as_count(epochs, "epochs", 1)
        dev_batch = None if dev is None else _dev(dev, corpus, plan, data)
        plan = replace(plan, epochs=epochs, dev=dev_batch, progress=progress)
        if teacher:
            with taught_by_tagger(teacher, raw, tokenizer, corpus, data, plan) as text:
                model = Student(Lessons(data, text, plan), _learner, rng).trained()
            taught = {"raw_tokens": text.tokens}
        else:
            tuning = map(_learner, [data], [plan], [rng]) if fine_tune else None
            encoded = encode_corpus(encoder_of(old) or encoder, data.batch, tuning, epochs, dev is not None, progress)
            model = train_crf(_learner(data, plan, rng, encoded), plan)

    about = {name: fact for name, fact in base.about.items() if name != "objective"} if base else {}
    counts = {"sentences": len(corpus), "tokens": len(data.batch.words), "repaired": data.repaired} | taught
    about |= {name: about.get(name, 0) + count for name, count in counts.items()}
    source = replace(unwrap(base), model=model) if base else ConstrainedModel(model)
    like = base if base and corpus.column is None else corpus
    own = own_tokenizer(tokenizer, corpus, model.vocabulary(), rng, base._tokenizer if base else None)
    return Tagger(source, like.column, credited(about, corpus), like.reading, own)


def train_stage(
    corpus: Corpus,
    inputs: Sequence[str],
    dev: Corpus | None,
    rng: np.random.Generator,
    progress: bool,
    is_last: bool,
    text: TaughtText | None = None,
    encoded: Encoded | None = None,
) -> tuple[Model, list[str]]:
    """A pipeline's CRF for `corpus.column`; and unless it `is_last`, each token's jackknifed tag.

    It also learns from any taught `text`, whose jackknifed tags are kept there.
    """
    data = TrainingData.of(corpus, False, False, "none")
    data = with_tags(data, text.tags[str(corpus.column)]) if text else data
    plan = _plan(data, inputs, True, is_finer=bool(inputs))
    plan = replace(
        plan, dev=_dev(dev, corpus, plan, data) if dev else None, progress=progress, label=str(corpus.column)
    )
    if text:
        student = Student(Lessons(data, text, plan, str(corpus.column)), _learner, rng)
        predicted = [] if is_last else student.jackknife()
        return student.trained(), predicted
    learner = _learner(data, plan, rng, encoded)
    predicted = [] if is_last else np.array(data.labels.tags, object)[jackknife(learner, plan)].tolist()
    return train_crf(learner, plan), predicted


def tuning_stage(corpus: Corpus, rng: np.random.Generator) -> Learner:
    """A CRF for `corpus.column`, to fine-tune a pipeline's encoder with."""
    data = TrainingData.of(corpus, False, False, "none")
    return _learner(data, _plan(data, (), True), rng)


def _learner(data: TrainingData, plan: Plan, rng: np.random.Generator, encoded: Encoded | None = None) -> Learner:
    if encoded:
        old = plan.old and unblended(plan.old)
        return BlendedLearner(_learner(data, replace(plan, old=old), rng), encoded, old)
    if isinstance(plan.old, PrunedCrf) if plan.old else is_worth_pruning(data):
        return PrunedLearner(data, plan, rng)
    check_dense(data.labels.tags, "a base that scores every tag")
    return Learner(data, plan, rng)


def prepare(corpus: Corpus, kind: str | None = None, base: Tagger | None = None, **options: Any) -> TrainingData:
    """Check the options of `train` and the corpus, and lay the corpus out."""
    kind = _kind(kind, base)
    for name in (name for name, value in options.items() if value is not None and name in _KINDS_TAKING):
        if kind not in _KINDS_TAKING[name]:
            raise SeqbpError(f"{name} applies to the kind {' or '.join(_KINDS_TAKING[name])}, not to {kind}")
        if base is not None and name in _SET_BY_BASE:
            raise SeqbpError(f"{name} is set by the tagger that training continues from")
    relations = options.get("relations") is not False
    spans = "auto" if options.get("spans") is None else options["spans"]
    data = TrainingData.of(corpus, kind in ("tree", "hmt"), relations, spans, unwrap(base).model if base else None)
    if base and len(new := sorted(set(data.labels.tags) - set(base.tags))) > max(len(base.tags) / 3, _FEW_TAGS):
        is_new = np.isin(data.labels.numbers, np.searchsorted(data.labels.tags, new))
        if is_new.sum() > 0.8 * data.labels.certain.sum():
            raise SeqbpError(
                f"nearly all the corpus's tags ({', '.join(new[:4])}, ...) are new to the tagger, so it has another "
                "tag set; read it with the tagger's `column=` or `tagset=`, or train afresh"
            )
    return data


def _kind(kind: str | None, base: Tagger | None) -> str:
    kind = ("crf" if base is None else getattr(base, "kind", "")) if kind is None else kind
    if base is not None and not (isinstance(base, Tagger) and base.kind == kind and kind in KINDS):
        raise SeqbpError(f"base must be a trained tagger{f' of kind {kind}' if kind in KINDS else ''}, not {base!r}")
    if kind not in KINDS:
        raise unknown_name("kind", kind, KINDS)
    return kind


def _resources(gazetteers: Any, vectors: Any) -> tuple[Resource, ...]:
    given = (Gazetteers.of, gazetteers), (Vectors.of, vectors)
    return tuple(make(each) for make, each in given if each is not None)


def _plan(
    data: TrainingData, columns: Any, word_features: bool, is_finer: bool = False, resources: tuple[Resource, ...] = ()
) -> Plan:
    """`is_finer` says that the tags only refine those of the input columns, as morphology does."""
    names = [columns] if isinstance(columns, str | int) else columns or ()
    has_features = _has_features(data)
    inputs = Inputs(data.structure, tuple(dict.fromkeys(_input_name(name, data) for name in names)), has_features)
    if not (word_features or inputs.columns or has_features):
        raise SeqbpError("word_features=False leaves nothing to learn from: give inputs, or sentences with features")
    morphology = is_finer or (is_worth_pruning(data) and are_bundles(data.labels.tags))
    templates = default_templates(len(inputs.columns), data.structure.is_tree, word_features, morphology)
    return Plan(inputs.fitted(data.batch), templates, resources=resources)


def _input_name(column: str | int, data: TrainingData) -> str:
    """As the corpus's file names it, so that a number or another case finds the same column in other files."""
    source = data.batch.sentences[0].source
    if source is None or (place := find_column(source.schema.names, column)) is None:
        return str(column)
    if (name := source.schema.names[place]) == source.schema.column:
        raise SeqbpError(f"column {name} holds the tags that are to be learnt, so it cannot be an input too")
    return name


def _continue(data: TrainingData, old: Crf | PrunedCrf) -> Plan:
    scorer = old.scorers[0]
    has_features = scorer.inputs.has_features or _has_features(data)
    inputs = replace(scorer.inputs, structure=data.structure, has_features=has_features)
    resources = tuple(each.resource for each in windows_of(old))
    return Plan(inputs.fitted(data.batch, scorer.weights.keys), scorer.templates, old=old, resources=resources)


def _has_features(data: TrainingData) -> bool:
    return any(sentence.features is not None for sentence in data.batch.sentences)


def _dev(dev: Any, corpus: Corpus, plan: Plan, data: TrainingData) -> Batch:
    """The dev set, checked before the work starts."""
    try:
        batch = Batch(as_corpus(with_split(dev, "dev"), corpus))
        if find_tags(tag_sequences(batch.sentences)).isdisjoint(data.labels.tags):
            raise SeqbpError("it has none of the training corpus's tags; is it read from the same column?")
        layout = data.structure.layout(batch)
        layout.forest(batch.describe_token)
        plan.inputs.of_tokens(batch, layout)
        if plan.inputs.has_features:
            custom_features(batch)
    except SeqbpError as error:
        raise type(error)(f"the dev set: {error}") from None
    return batch
