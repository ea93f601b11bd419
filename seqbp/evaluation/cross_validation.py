"""k-fold cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqbp._support.checks import as_count
from seqbp._support.parallel import Workers, spread
from seqbp._support.progress import track
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.tagsets import retagged
from seqbp.errors import SeqbpError
from seqbp.evaluation.metrics import Evaluation, measure
from seqbp.evaluation.predictions import Answers, Predictions, joint_tags, predict, scored_as
from seqbp.tagging.training import prepare, train


@dataclass(frozen=True)
class CrossValidation:
    pooled: Evaluation  # of every sentence, each tagged by the model that did not see it
    folds: list[Evaluation]

    @property
    def accuracy(self) -> float:
        return self.pooled.accuracy

    @property
    def deviation(self) -> float:
        """The standard deviation of the folds' accuracies."""
        return float(np.std([fold.accuracy for fold in self.folds], ddof=1))


def as_evaluation(result: Any) -> Evaluation:
    if isinstance(result, CrossValidation):
        return result.pooled
    if not isinstance(result, Evaluation):
        raise SeqbpError(f"expected a result of seqbp.evaluate or seqbp.cross_validate, not a {type(result).__name__}")
    return result


def cross_validate(
    corpus: Any,
    folds: int = 5,
    *,
    decode: str = "viterbi",
    workers: Workers = 1,
    progress: bool = False,
    **options: Any,
) -> CrossValidation:
    """Train with `options` on all folds but one, for each. A fold is one run of sentences, with their copies."""
    parts = held_out_predictions(corpus, folds, decode, workers, progress, options, for_scores=True)
    return CrossValidation(measure(Predictions.join(parts)), list(map(measure, parts)))


def held_out_predictions(
    corpus: Any,
    folds: int,
    decode: str,
    workers: Workers,
    progress: bool,
    options: dict[str, Any],
    for_scores: bool = False,
) -> list[Predictions]:
    """Each fold's predictions. Sentences with no single tag have nothing to score, and only train."""
    corpus = as_corpus(corpus, options.get("base"))
    if options.get("dev") is not None:
        options = options | {"dev": as_corpus(options["dev"], corpus)}
    data = prepare(corpus, **options)  # a fault is named by its place in the whole corpus, and before any training
    scored = data.sentences_with(data.labels.certain)
    originals = np.unique(data.batch.originals[scored], return_inverse=True)[1]
    count, folds = int(originals.max(initial=-1)) + 1, as_count(folds, "folds", 2)
    if count < folds:
        raise SeqbpError(f"{folds} folds need as many different tagged sentences, and the corpus has {count}")
    held_out = [scored[originals * folds // count == fold].tolist() for fold in range(folds)]
    table = scored_as(corpus, data.labels.tags) if for_scores else {}
    gold = retagged(corpus, table) if table else corpus
    tags = joint_tags(gold, [table.get(tag, tag) for tag in data.labels.tags])
    answers = spread(_run_fold, (corpus, tags, table, decode, options), held_out, workers)
    return [
        Predictions([gold[index] for index in fold], tags, next(answers), data.scheme, fold)
        for fold in track(held_out, "cross-validating", progress, "fold")
    ]


def _run_fold(job: tuple[Corpus, tuple[str, ...], dict[str, str], str, dict[str, Any]], held_out: list[int]) -> Answers:
    corpus, tags, table, decode, options = job
    left_out = set(held_out)
    tagger = train(Corpus(sentence for index, sentence in enumerate(corpus) if index not in left_out), **options)
    return predict(tagger, [corpus[index] for index in held_out], decode, tags=tags, table=table).answers
