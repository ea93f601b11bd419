"""`seqbp.evaluate`."""

from typing import Any

from seqbp._support.parallel import Workers
from seqbp.corpus.ud.sources import with_split
from seqbp.errors import SeqbpError
from seqbp.evaluation.metrics import measure
from seqbp.evaluation.pipelines import evaluate_pipeline
from seqbp.evaluation.predictions import predict
from seqbp.tagging.pipeline import Pipeline
from seqbp.tagging.tagger import AnyCorpus, Tagger


def evaluate(
    tagger: Tagger | Pipeline,
    corpus: AnyCorpus,
    *,
    decode: str = "viterbi",
    workers: Workers = 1,
    progress: bool = False,
) -> Any:
    """Score a tagger or a pipeline on a tagged corpus.

    Args:
        tagger: A `Tagger` or a `Pipeline`.
        corpus: In any form that `train` takes. A file is read as the tagger's own corpus was. A bare "ud:NAME"
            is its test split.
        decode: "viterbi" or "marginal", as in `Tagger.tag`. A pipeline has only the first.
        workers: A number of threads, -1 for every core, or a Dask client.
        progress: Whether to show progress on a terminal.

    Returns:
        An `Evaluation`: accuracies, log-loss, calibration error, and scores by tag and by span. For a pipeline, a
        `PipelineEvaluation`: the UD scorer's measures from gold tokens and from raw text, and an `Evaluation` of
        each column.

    Raises:
        SeqbpError: The corpus cannot be read, has no tags, or has mostly other tags than the tagger.

    >>> result = seqbp.evaluate(seqbp.load("en"), [[("The", "DET"), ("dog", "VERB")]])
    >>> result.accuracy, result.confusions
    (0.5, [Confusion(gold='VERB', predicted='NOUN', count=1)])
    >>> result = seqbp.evaluate(seqbp.pipeline("en-ptb"), [seqbp.Sentence(["Hi"], columns={"xpos": ["UH"]}, text="Hi")])
    >>> result.scores, result.raw_text["Words"].f1
    ({'XPOS': 1.0}, 1.0)
    """
    corpus = with_split(corpus, "test")
    if isinstance(tagger, Pipeline):
        if decode != "viterbi":
            raise SeqbpError(f"a pipeline decodes by Viterbi; for {decode!r}, evaluate one of its taggers")
        return evaluate_pipeline(tagger, corpus, workers, progress)
    return measure(predict(tagger, corpus, decode, workers, progress, merge_tags=True))
