"""Tables of words, and entities from raw text."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import seqbp
from seqbp import SeqbpError
from tests.samples import entity_corpus
from tests.ud_scorer import validation_errors

TEXTS = {
    "a": "The mice weren't hiding. NA 😍\r\n\r\nGo!",
    "empty": "",
    "none": None,
    "nan": math.nan,
    "z": "  Cats sleep",
}


@pytest.fixture(scope="module")
def nlp():
    return seqbp.pipeline("en")


@pytest.fixture(scope="module")
def ner():
    return seqbp.train(entity_corpus())


@pytest.fixture(scope="module")
def chunker(sample):
    """It reads UD tags alone, under another name. A chunk is a run of nouns."""

    def chunked(words, tags):
        inside = [tag in ("NOUN", "PROPN") for tag in tags]
        chunks = ["O" if not own else "I-NP" if before else "B-NP" for before, own in zip([False, *inside], inside)]
        return seqbp.Sentence(words, chunks, columns={"pos": tags})

    return seqbp.train([chunked(each.words, each.tags) for each in sample], inputs=["pos"], word_features=False)


def test_a_table_has_what_pipe_gives(nlp, sample, monkeypatch):
    monkeypatch.setattr("seqbp.tagging.chunks.CHARACTERS", 900)
    monkeypatch.setattr("seqbp.tagging.tables.PIPELINE_TOKENS", 70)
    texts = TEXTS | {f"s{at}": " ".join(each.text for each in sample[at : at + 3]) for at in range(0, 60, 3)}
    table, documents = nlp.table(texts, workers=2), list(nlp.pipe(texts))
    assert [each.id for each in documents] == list(texts) and [len(each) for each in documents[1:4]] == [0, 0, 0]
    assert list(table.columns) == ["doc", "sentence", "word", "start", "end"] + [
        name + ending for ending in ("", "_confidence") for name in nlp.columns
    ]
    assert list(table.itertuples(index=False)) == [
        (document.id, number, word, *offsets, *values)
        for document in documents
        for number, own in enumerate(document)
        for word, offsets, *values in zip(own.words, own.offsets, *own.columns.values(), *own.confidence.values())
    ]


def test_ids_are_keys_indices_or_places_and_offsets_slice(nlp):
    series = pd.Series(list(TEXTS.values()), index=[50, 40, 30, 20, 10])
    for texts in TEXTS, list(TEXTS.values()), series, series.astype("string"):
        table = nlp.table(texts, multiwords=False)
        assert [texts[row.doc][row.start : row.end] for row in table.itertuples()] == list(table.word)
        assert table.doc.nunique() == 2
    assert nlp.table(series).doc.dtype == np.int64 and nlp.table({(1, "a"): "Hi"}).doc[0] == (1, "a")
    assert nlp.table([]).dtypes[1:].equals(nlp.table(["Hi"]).dtypes[1:])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("reviews.csv", "read_documents"),
        (pd.DataFrame({"text": ["Hi"]}), "give one column"),
        (pd.Series(["Hi", "Bye"], index=[3, 3]), "two documents have the id 3"),
        ({"r1": "Hi", "r2": 5}, "document 'r2' is not a string"),
    ],
)
def test_bad_texts_are_refused(nlp, texts, cause):
    with pytest.raises(SeqbpError, match=cause):
        nlp.table(texts)


def test_a_table_is_a_corpus(nlp):
    assert seqbp.read_corpus(nlp.table(TEXTS)) == [each for document in nlp.pipe(TEXTS) for each in document]


@pytest.mark.parametrize("scheme", ["bio", "iob1", "ioe2", "bioes"])
def test_an_entity_has_the_probability_that_enumeration_gives(scheme):
    tagger = seqbp.train(entity_corpus(scheme, 40))
    document = seqbp.pipeline(tagger).annotate([["Jordan", "Paris", "in", "Paris"], [], ["Jordan"], ["saw"]])
    assert document.entities and document.entities[0].start is None
    for sentence in filter(None, document):
        paths = list(itertools.product(tagger.tags, repeat=len(sentence)))
        chances = tagger.posterior_sents([sentence.words] * len(paths)).probability(paths)
        spans = [(each.positions.start, each.positions.stop, each.label) for each in sentence.entities]
        assert spans == seqbp.read_spans(sentence.tags)
        for span, entity in zip(spans, sentence.entities):
            assert entity.probability == pytest.approx(
                sum(p for path, p in zip(paths, chances) if p and span in seqbp.read_spans(path))
            )


def test_entities_slice_the_text(nlp):
    tagged = [
        ("Ann", "B-PER"),
        ("Lee", "I-PER"),
        ("'s", "O"),
        ("cat", "O"),
        ("left", "O"),
        ("York", "B-LOC"),
        (".", "O"),
    ]
    both, text = nlp.adding("ner", seqbp.train([tagged] * 5)), "\n\n  Ann\r\nLee's cat left York."
    assert [each[:4] for each in both(text).entities] == [("Ann\r\nLee", "PER", 4, 12), ("York", "LOC", 24, 28)]
    table = both.entity_table({"x": "", "y": text})
    assert list(table.itertuples(index=False)) == [
        ("y", 0, each.text, each.start, each.end, each.label, each.probability, "ner") for each in both(text).entities
    ]
    written = both(text).to_conllu(offsets=True)
    assert "TokenRange=4:7|Ner=B-PER" in written and validation_errors(written) == []
    assert both.entity_table([]).empty
    with pytest.raises(SeqbpError, match="finds no entities"):
        nlp.entity_table([text])


def test_an_added_tagger_reads_the_columns_before_it(nlp, chunker, ner, tmp_path):
    both, text = nlp.adding("chunk", chunker).adding("ner", ner), "The kitchen table saw York."
    sentence = both(text)[0]
    expected = chunker.tag(seqbp.Sentence(sentence.words, columns={"pos": sentence.columns["upos"]}))
    assert list(zip(sentence.words, sentence.columns["chunk"])) == expected == both.taggers["chunk"].tag(sentence.words)
    assert [each.text for each in sentence.entities if each.column == "chunk"] == ["kitchen table", "York"]
    assert both.columns == (*nlp.columns, "chunk", "ner") and nlp(text).entities == []


def test_added_taggers_are_saved_and_can_be_constrained(chunker, ner, sample, tmp_path):
    both = seqbp.train_pipeline(sample).adding("chunk", chunker).adding("ner", ner)
    both = both.replacing(ner=both.taggers["ner"].constrained({"Bath": "B-LOC"}))
    both.save(tmp_path / "model")
    for copy in seqbp.pipeline(tmp_path / "model"), pickle.loads(pickle.dumps(both)), seqbp.from_bytes(both.to_bytes()):
        assert copy == both and copy("We saw Bath").entities == both("We saw Bath").entities
    assert both("We saw Bath").entities[-1][:2] == ("Bath", "LOC")
    assert seqbp.pipeline(both.taggers["ner"]).columns == both.columns
    assert "chunk was not scored" in seqbp.evaluate(both, sample[:20]).notes[0]


def test_what_cannot_be_added(nlp, chunker, ner, sample_taggers):
    for name in "upos", "word", "head", "my column", "":
        with pytest.raises(SeqbpError, match="needs a name"):
            nlp.adding(name, ner)
    with pytest.raises(SeqbpError, match="needs a tree"):
        nlp.adding("tree", sample_taggers["tree"])
    with pytest.raises(SeqbpError, match=r"reads a column 'pos' \(ADJ"):
        seqbp.pipeline("en-ptb").adding("chunk", chunker)
    with pytest.raises(SeqbpError, match="unknown input column"):
        nlp.adding("chunk", chunker, inputs={"tag": "upos"})
    assert nlp.adding("chunk", chunker, inputs={"pos": "upos"}).columns[-1] == "chunk"
