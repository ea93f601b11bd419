"""Scoring every column of a pipeline, as the CoNLL 2018 shared task does (Zeman et al., 2018)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from seqbp._support.parallel import Workers
from seqbp._support.progress import track
from seqbp.corpus.sentence import Corpus, trusted_sentence
from seqbp.corpus.tagsets import features_of, scored_features
from seqbp.corpus.treebank import BLANK, Cells, cells_of
from seqbp.errors import SeqbpError
from seqbp.evaluation.metrics import Evaluation, Scores, measure, scores_by_label
from seqbp.evaluation.predictions import Answers, Predictions, answers_of, check_same_tag_set
from seqbp.features.batch import Batch
from seqbp.features.lexicon import renumber
from seqbp.models.lemmas.model import best_lemmas, lemma_probabilities
from seqbp.tagging.pipeline import Pipeline, decode_stages, map_batches
from seqbp.tagging.pipeline_training import read_treebank
from seqbp.tagging.tagger import AnyCorpus

MEASURES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas"}


@dataclass(frozen=True)
class PipelineEvaluation:
    """What `seqbp.evaluate` returns for a pipeline. Rates are fractions.

    Attributes:
        scores: The UD scorer's measures on the corpus's own words: "UPOS", "XPOS", "UFeats", "AllTags" and "Lemmas".
            A column that the pipeline or the corpus lacks has none.
        columns: An `Evaluation` of each column, whose accuracy is that measure.
        per_feature: The `Scores` of each morphological feature, such as "Case", language-specific ones too.
    """

    scores: dict[str, float]
    columns: dict[str, Evaluation] = field(repr=False)
    per_feature: dict[str, Scores] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Every attribute, ready for JSON."""
        columns = {name: result.as_dict() for name, result in self.columns.items()}
        features = {name: asdict(scores) for name, scores in self.per_feature.items()}
        return {"scores": self.scores, "columns": columns, "per_feature": features}


def shared_columns(results: Sequence[PipelineEvaluation]) -> list[str]:
    return [name for name in results[0].columns if all(name in each.columns for each in results)]


def evaluate_pipeline(nlp: Pipeline, source: AnyCorpus, workers: Workers, progress: bool) -> PipelineEvaluation:
    corpus = read_treebank(source)
    cells = cells_of(corpus, nlp.columns)
    if not cells:
        raise SeqbpError(f"the corpus has no values in any of the pipeline's columns ({', '.join(nlp.columns)})")
    gold = {name: _as_scored(name, list(chain.from_iterable(own))) for name, own in cells.items()}
    known = {name: _as_scored(name, list(tagger.tags)) for name, tagger in nlp.taggers.items() if name in cells}
    for name, own in known.items():
        check_same_tag_set(_tagged(corpus, name, gold[name]), own, set(own), f"the {name} tagger")
    tags = {name: tuple(sorted({*gold[name], *own})) for name, own in known.items()}
    sentences = (
        trusted_sentence(each, columns={name: own[at] for name, own in cells.items()}) for at, each in enumerate(corpus)
    )
    work = partial(_answer_batch, tags, {name: renumber(own, tags[name]) for name, own in known.items()})
    parts = list(map_batches(work, nlp, track(list(sentences), "annotating", progress, "sentence"), workers))
    answers = {name: Answers.join(part[name][0] for part in parts) for name in cells}
    found = {name: list(chain.from_iterable(part[name][1] for part in parts)) for name in cells}
    if "lemma" in cells:
        tags["lemma"], numbers = _numbered(gold["lemma"] + found["lemma"])
        right, chosen = numbers.reshape(2, -1)
        answers["lemma"] = answers["lemma"]._replace(gold=right, predicted=chosen, likeliest=chosen)
    columns = {
        name: measure(Predictions(_tagged(corpus, name, gold[name]), tags[name], None, own), by_tag=name != "lemma")
        for name, own in answers.items()
    }
    scores = {MEASURES[name]: result.accuracy for name, result in columns.items() if name != "lemma"}
    if len(scores) > 1:
        scores["AllTags"] = float(np.all([answers[n].gold == answers[n].predicted for n in known], axis=0).mean())
    scores |= {"Lemmas": columns["lemma"].accuracy} if "lemma" in columns else {}
    return PipelineEvaluation(scores, columns, _per_feature(cells["feats"], found["feats"]) if "feats" in cells else {})


def _as_scored(name: str, values: list[str]) -> list[str]:
    return list(map({each: scored_features(each) for each in set(values)}.get, values)) if name == "feats" else values  # type: ignore[arg-type]


def _numbered(values: list[str]) -> tuple[tuple[str, ...], Any]:
    names = tuple(sorted(set(values)))
    return names, renumber(values, names)


def _tagged(corpus: Corpus, name: str, values: list[str]) -> Corpus:
    tags = iter(values)
    return Corpus((trusted_sentence(each, tags=[next(tags) for _ in each.words]) for each in corpus), name)


def _answer_batch(tags: Any, places: Any, nlp: Pipeline, batch: Batch) -> dict[str, tuple[Answers, list[str]]]:
    """For each column that the sentences have, the answers and the predicted values."""
    gold = {
        name: [cell for each in batch.sentences for cell in each.columns[name]] for name in batch.sentences[0].columns
    }
    found, unknown = {}, np.empty(0, np.int64)
    for name, (lattice, states) in decode_stages(nlp, batch):
        unknown = lattice.source.model.unknown(batch)
        if name in gold:
            answers = answers_of(
                lattice, states, _as_scored(name, gold[name]), tags[name], places[name], as_decoded=True
            )
            found[name] = answers, batch.columns[name]
    if nlp.lemmatizer and "lemma" in gold:
        lemmas, confidence = best_lemmas(nlp.lemmatizer, batch, batch.columns)
        chances = lemma_probabilities(nlp.lemmatizer, batch, batch.columns, gold["lemma"])
        is_blank, tokens = np.array(gold["lemma"], object) == BLANK, np.arange(len(lemmas))  # then any lemma is right
        confidence[is_blank] = chances[is_blank] = 1
        answers = Answers.at(batch, tokens, tokens, tokens, tokens, confidence, chances, np.isin(tokens, unknown))
        found["lemma"] = answers, np.where(is_blank, BLANK, np.array(lemmas, object)).tolist()
    return found


def _per_feature(gold: Cells, predicted: list[str]) -> dict[str, Scores]:
    """A feature is right if the word has it with the same value."""
    counts = Counter[str](), Counter[str](), Counter[str]()
    for bundles, count in Counter(zip(predicted, chain.from_iterable(gold))).items():
        found, right = (set(features_of(bundle) or ()) for bundle in bundles)
        for counter, features in zip(counts, (found & right, found, right)):
            counter.update({feature.partition("=")[0]: count for feature in features})
    return scores_by_label(*counts)
