"""Scoring every column of a pipeline, as the CoNLL 2018 shared task does (Zeman et al., 2018)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.parallel import Workers
from seqbp._support.progress import track
from seqbp.corpus.document import Document
from seqbp.corpus.sentence import Corpus, trusted_sentence
from seqbp.corpus.tagsets import features_of
from seqbp.corpus.treebank import BLANK, COLUMNS, Cells, cells_of
from seqbp.corpus.written import text_of
from seqbp.errors import SeqbpError
from seqbp.evaluation.metrics import Evaluation, Scores, measure, scores_by_label
from seqbp.evaluation.predictions import Answers, Predictions, answers_of, check_same_tag_set
from seqbp.evaluation.raw_text import Measures, as_scored, score_document
from seqbp.features.batch import Batch
from seqbp.features.lexicon import renumber
from seqbp.models.lemmas.model import best_lemmas, lemma_probabilities
from seqbp.models.segmentation.treebank import records_spacing
from seqbp.tagging.pipeline import Pipeline, map_batches
from seqbp.tagging.pipeline_training import read_treebank
from seqbp.tagging.stages import decode_stages
from seqbp.tagging.tagger import AnyCorpus

MEASURES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas"}


@dataclass(frozen=True)
class PipelineEvaluation:
    """What `seqbp.evaluate` returns for a pipeline. Rates are fractions.

    Attributes:
        scores: The UD scorer's measures on the corpus's own words: "UPOS", "XPOS", "UFeats", "AllTags" and "Lemmas".
            A column that the pipeline or the corpus lacks has none. "AllTags" needs two or three columns of tags, the
            same ones in both.
        raw_text: The `Scores` of "Tokens", "Sentences", "Words" and those measures, when the pipeline is given only
            the corpus's text. It is empty if the pipeline has no tokeniser, or the corpus does not record its spacing.
        notes: What was not scored, and why.
        columns: An `Evaluation` of each column on the corpus's own words, whose accuracy is that measure.
        per_feature: The `Scores` of each morphological feature, such as "Case", language-specific ones too.
    """

    scores: dict[str, float]
    raw_text: dict[str, Scores] = field(repr=False)
    notes: list[str]
    columns: dict[str, Evaluation] = field(repr=False)
    per_feature: dict[str, Scores] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Every attribute, ready for JSON."""
        return {
            "scores": self.scores,
            "raw_text": {name: asdict(scores) for name, scores in self.raw_text.items()},
            "notes": self.notes,
            "columns": {name: result.as_dict() for name, result in self.columns.items()},
            "per_feature": {name: asdict(scores) for name, scores in self.per_feature.items()},
        }


def shared_columns(results: Sequence[PipelineEvaluation]) -> list[str]:
    return [name for name in results[0].columns if all(name in each.columns for each in results)]


def evaluate_pipeline(nlp: Pipeline, source: AnyCorpus, workers: Workers, progress: bool) -> PipelineEvaluation:
    corpus = read_treebank(source)
    cells, notes = _scored_cells(nlp, corpus)
    columns, found = _on_gold_words(nlp, corpus, cells, workers, progress)
    measures, answers = _measures(nlp, corpus, list(cells)), {name: columns[name].predictions.scored for name in cells}
    if len(_tagged_columns(nlp)) > 1 and "AllTags" not in measures:
        notes.append("AllTags was not scored: the model and the corpus do not have the same columns of tags.")
    right = {name: own.gold == own.predicted for name, own in answers.items()}
    scores = {key: float(np.all([right[name] for name in names], axis=0).mean()) for key, names in measures.items()}
    try:
        raw_text = score_document(corpus, _annotated_text(nlp, corpus, workers), measures)
    except SeqbpError as error:  # also if a tagger reads what raw text lacks, such as a tree
        raw_text, notes = {}, [*notes, f"Raw text was not scored: {error}."]
    per_feature = _per_feature(cells["feats"], found["feats"]) if "feats" in cells else {}
    return PipelineEvaluation(scores, raw_text, notes, columns, per_feature)


def _annotated_text(nlp: Pipeline, corpus: Corpus, workers: Workers) -> Document:
    if nlp.tokenizer is None:
        raise SeqbpError("the model has no tokeniser")
    if not records_spacing(corpus):
        raise SeqbpError("the corpus does not record its spacing, in `SpaceAfter` or `# text`")
    return nlp(text_of(corpus), workers=workers)


def _scored_cells(nlp: Pipeline, corpus: Corpus) -> tuple[dict[str, Cells], list[str]]:
    """The corpus's columns that the pipeline can be scored on, and a note for each of the pipeline's others."""
    cells = cells_of(corpus, [name for name in nlp.columns if name in COLUMNS])
    if not cells:
        raise SeqbpError(
            f"the corpus has no values in any of the pipeline's columns ({', '.join(nlp.columns)}); to score tags "
            "that are under another name, evaluate one of its `taggers`"
        )
    reasons = {name: "the corpus has no values for it" for name in nlp.columns if name not in cells}
    for name in (name for name in nlp.taggers if name in cells):
        own = as_scored(name, nlp.taggers[name].tags)
        try:
            check_same_tag_set(_tagged(corpus, name, cells[name]), own, set(own), f"the {name} tagger")
        except SeqbpError:
            if len(cells) == 1:
                raise
            reasons[name] = "most of the corpus's values are not the model's tags"
            del cells[name]
    reasons |= {name: "evaluate its tagger, which is among `taggers`" for name in nlp.columns if name not in COLUMNS}
    return cells, [
        f"{MEASURES.get(name, name)} was not scored: {reasons[name]}." for name in nlp.columns if name in reasons
    ]


def _measures(nlp: Pipeline, corpus: Corpus, scored: list[str]) -> Measures:
    """The official AllTags counts a column that only one side fills as wrong, so it is left out then."""
    tags = [name for name in scored if name != "lemma"]
    measures: Measures = {MEASURES[name]: [name] for name in tags}
    unfilled = [name for name in COLUMNS[:-1] if name not in nlp.columns]
    if len(tags) > 1 and tags == _tagged_columns(nlp) and not _has_values(corpus, unfilled):
        measures["AllTags"] = tags
    return measures | ({"Lemmas": ["lemma"]} if "lemma" in scored else {})


def _tagged_columns(nlp: Pipeline) -> list[str]:
    return [name for name in nlp.taggers if name in COLUMNS]


def _has_values(corpus: Corpus, names: Sequence[str]) -> bool:
    return any(set(sentence.columns.get(name, ())) - {BLANK} for name in names for sentence in corpus)


def _on_gold_words(
    nlp: Pipeline, corpus: Corpus, cells: Mapping[str, Cells], workers: Workers, progress: bool
) -> tuple[dict[str, Evaluation], dict[str, list[str]]]:
    """Each column's evaluation, and its predicted values."""
    gold = {name: _tagged(corpus, name, own) for name, own in cells.items()}
    known = {name: as_scored(name, tagger.tags) for name, tagger in nlp.taggers.items() if name in cells}
    tags = {name: tuple(sorted(gold[name].tagset().union(own))) for name, own in known.items()}
    sentences = [  # the pipeline reads none of the columns that it fills, so they can carry the answers
        trusted_sentence(each, columns={**each.columns, **{name: own[at].tags for name, own in gold.items()}})
        for at, each in enumerate(corpus)
    ]
    work = partial(_answer_batch, list(cells), tags, {name: renumber(own, tags[name]) for name, own in known.items()})
    parts = list(map_batches(work, nlp, track(sentences, "annotating", progress, "sentence"), workers))
    answers = {name: Answers.join(part[name][0] for part in parts) for name in cells}
    found = {name: list(chain.from_iterable(part[name][1] for part in parts)) for name in cells}
    if "lemma" in cells:
        lemmas = [*chain.from_iterable(cells["lemma"]), *found["lemma"]]
        tags["lemma"] = tuple(sorted(set(lemmas)))
        right, chosen = renumber(lemmas, tags["lemma"]).reshape(2, -1)
        answers["lemma"] = answers["lemma"]._replace(gold=right, predicted=chosen, likeliest=chosen)
    predictions = {name: Predictions(gold[name], tags[name], None, own) for name, own in answers.items()}
    return {name: measure(own, by_tag=name != "lemma") for name, own in predictions.items()}, found


def _tagged(corpus: Corpus, name: str, cells: Cells) -> Corpus:
    """The corpus with a column, as it is scored, for its tags."""
    tags = iter(as_scored(name, list(chain.from_iterable(cells))))
    return Corpus((trusted_sentence(each, tags=[next(tags) for _ in each.words]) for each in corpus), name)


def _answer_batch(
    names: list[str], tags: Mapping[str, Sequence[str]], places: Mapping[str, Array], nlp: Pipeline, batch: Batch
) -> dict[str, tuple[Answers, list[str]]]:
    """For each of the named columns, the answers and the predicted values."""
    gold = {name: [cell for each in batch.sentences for cell in each.columns[name]] for name in names}
    found, unknown = {}, np.empty(0, np.int64)
    for name, (lattice, states) in decode_stages(nlp, batch):
        unknown = lattice.source.model.unknown(batch)
        if name in gold:
            answers = answers_of(lattice, states, gold[name], tags[name], places[name], as_decoded=True)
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
