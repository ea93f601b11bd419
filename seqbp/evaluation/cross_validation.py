"""k-fold cross-validation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqbp._support.checks import as_count
from seqbp._support.parallel import Workers, spread
from seqbp._support.progress import track
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.ud.sources import with_split
from seqbp.errors import SeqbpError
from seqbp.evaluation.metrics import Evaluation, measure
from seqbp.evaluation.pipelines import PipelineEvaluation
from seqbp.evaluation.predictions import Answers, Predictions, answer, gold_standard, scored_as
from seqbp.tagging.tagger import AnyCorpus
from seqbp.tagging.training import prepare, train


@dataclass(frozen=True)
class CrossValidation:
    """What `seqbp.cross_validate` returns.

    Attributes:
        pooled: The `Evaluation` of every sentence, each tagged by the model that did not see it.
        folds: That of each fold.
    """

    pooled: Evaluation
    folds: list[Evaluation]

    @property
    def accuracy(self) -> float:
        """The accuracy over all the folds' tokens."""
        return self.pooled.accuracy

    @property
    def deviation(self) -> float:
        """The standard deviation of the folds' accuracies."""
        return float(np.std([fold.accuracy for fold in self.folds], ddof=1))


def as_evaluation(result: Evaluation | CrossValidation) -> Evaluation:
    if isinstance(result, CrossValidation):
        return result.pooled
    if isinstance(result, PipelineEvaluation):
        raise SeqbpError("a pipeline has a result for each column; pass one, such as result.columns['lemma']")
    if not isinstance(result, Evaluation):
        raise SeqbpError(f"expected a result of seqbp.evaluate or seqbp.cross_validate, not a {type(result).__name__}")
    return result


def cross_validate(
    corpus: AnyCorpus,
    folds: int = 5,
    *,
    decode: str = "viterbi",
    workers: Workers = 1,
    progress: bool = False,
    **options: Any,
) -> CrossValidation:
    """Score each fold of a corpus with a tagger that was trained on the others.

    Args:
        corpus: In any form that `train` takes.
        folds: How many. Each is one run of sentences, so that a document is not split, together with their copies.
        decode: "viterbi" or "marginal", as in `Tagger.tag`.
        workers: A number of threads, -1 for every core, or a Dask client.
        progress: Whether to show progress on a terminal.
        **options: Those of `train`.

    Returns:
        The evaluation of each fold, and of all of them pooled.

    Raises:
        SeqbpError: `train` refuses the corpus or an option, or there are fewer tagged sentences than folds.

    >>> result = seqbp.cross_validate("corpora/sample.conllu", 3, kind="hmm")
    >>> len(result.folds), result.accuracy > 0.7
    (3, True)
    """
    pooled, parts = held_out_predictions(corpus, folds, decode, workers, progress, options)
    return CrossValidation(measure(pooled), [measure(replace(pooled, scored=part)) for part in parts])


def held_out_predictions(
    corpus: Any, folds: int, decode: str, workers: Workers, progress: bool, options: Any, is_audit: bool = False
) -> tuple[Predictions, list[Answers]]:
    """All the folds' predictions, and each one's part of them. Sentences with no single tag only train."""
    corpus = as_corpus(corpus, options.get("base"))
    if options.get("dev") is not None:
        options = options | {"dev": as_corpus(with_split(options["dev"], "dev"), corpus)}
    data = prepare(corpus, **options)  # a fault is named by its place in the whole corpus, and before any training
    scored = data.sentences_with(data.labels.certain)
    folds = as_count(folds, "folds", 2)
    fold_of = data.batch.folds(folds, scored)
    if (count := len(set(fold_of.tolist()))) < folds:
        raise SeqbpError(f"{folds} folds need as many different tagged sentences, and the corpus has {count}")
    held_out = [scored[fold_of == fold].tolist() for fold in range(folds)]
    merged = {} if is_audit else scored_as(corpus, data.labels.tags)
    gold, tags = gold_standard(corpus, data.labels.tags, merged)
    answers = spread(_run_fold, (corpus, options, gold, tags, merged, decode, is_audit), held_out, workers)
    parts = [next(answers) for _ in track(held_out, "cross-validating", progress, "fold")]
    return Predictions(gold, tags, data.scheme, Answers.join(parts)), parts


def _run_fold(job: tuple[Any, ...], held_out: list[int]) -> Answers:
    corpus, options, gold, tags, merged, decode, is_audit = job
    left_out = set(held_out)
    rest = Corpus(sentence for index, sentence in enumerate(corpus) if index not in left_out)
    tagger = train(rest, **{"tokenizer": False} | options)
    answers = answer(tagger, [gold[index] for index in held_out], tags, merged, decode, is_audit=is_audit)
    return answers._replace(sentence=np.take(held_out, answers.sentence))
