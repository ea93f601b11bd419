"""Annotation tools' exports, integer tags and data frames."""

import json
import random
from pathlib import Path

import pandas as pd
import pytest

import seqbp
from seqbp import SeqbpError, read_corpus
from tests.samples import pairs

TEXT = "😍 Ann Lee's cat left New York. It was late."
SPANS = [(2, 9, "PER"), (21, 29, "LOC")]
TAGGED = [pairs("😍/O Ann/B-PER Lee/I-PER 's/O cat/O left/O New/B-LOC York/I-LOC ./O"), pairs("It/O was/O late/O ./O")]


def studio(shift=0):
    values = [{"start": a + shift, "end": b + shift, "text": TEXT[a:b], "labels": [label]} for a, b, label in SPANS]
    return values, [{"value": value, "type": "labels"} for value in values] + [{"type": "relation", "from_id": "x"}]


EXPORTS = {
    "doccano": {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
    "doccano, early": {"text": TEXT, "labels": SPANS},
    "doccano, 1.4": {"data": TEXT, "label": SPANS},
    "doccano, relations": {
        "text": TEXT,
        "entities": [{"id": 1, "start_offset": a, "end_offset": b, "label": label} for a, b, label in SPANS],
    },
    "Prodigy": {
        "text": TEXT,
        "tokens": [{"text": "😍", "start": 0, "end": 1, "id": 0}],
        "spans": [{"start": a, "end": b, "label": label} for a, b, label in SPANS],
        "answer": "accept",
    },
    "Label Studio": {"data": {"text": TEXT, "url": "x"}, "annotations": [{"result": studio()[1]}], "predictions": []},
    "Label Studio, UTF-16": {"data": {"body": TEXT}, "annotations": [{"result": studio(1)[1]}]},
    "Label Studio, JSON-MIN": {"text": TEXT, "label": studio()[0], "annotator": 1},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(*objects):
    Path("a.jsonl").write_text("".join(json.dumps(each) + "\n" for each in objects))
    return "a.jsonl"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tool", EXPORTS)
def test_each_tool_gives_the_same_corpus(tool):
    Path("a.json").write_text(json.dumps([EXPORTS[tool]], indent=2, ensure_ascii=False), "utf-8-sig", newline="\r\n")
    for source in export(EXPORTS[tool]), "a.json", pd.DataFrame([EXPORTS[tool]]):
        corpus = read_corpus(source)
        assert (corpus, corpus.column, corpus.span_faults) == (TAGGED, "ner", [])
        assert all(TEXT[a:b] == word for each in corpus for word, (a, b) in zip(each.words, each.offsets))


def test_spans_that_do_not_fit_are_counted_and_reported():
    text = "Ann Lee saw New York City."
    spans = [[0, 8, "PER"], [12, 20, "LOC"], [12, 24, "LOC"], [40, 45, "X"], [3, 4, "X"], [0, 8, "PER"]]
    with pytest.warns(UserWarning, match=r"has 5 spans\. 1 span widened .*line 1: 'New York Cit'"):
        corpus = read_corpus(export({"text": text, "label": spans}))
    assert corpus == [pairs("Ann/B-PER Lee/I-PER saw/O New/B-LOC York/I-LOC City/I-LOC ./O")]
    found = [(each.start, each.end, each.cause.split()[3]) for each in corpus[:1].span_faults]
    assert found == [(12, 24, "words,"), (12, 20, "overlapping"), (40, 45, "being"), (3, 4, "being")]


def test_every_span_is_kept_exactly_or_reported(sample):
    rng, text = random.Random(0), " ".join(each.text for each in sample[:30])
    starts = rng.sample(range(len(text)), 150)
    spans = {(start, start + rng.randrange(1, 30), rng.choice("XY")) for start in starts}
    with pytest.warns(UserWarning):
        corpus = read_corpus(export({"text": text, "label": sorted(spans)}))
    kept = {
        (own.offsets[a][0], own.offsets[b - 1][1], label)
        for own in corpus
        for a, b, label in seqbp.read_spans(own.tags)
    }
    for start, end, label in spans - {fault[3:] for fault in corpus.span_faults}:
        assert (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()), label) in kept
    assert len(kept) == len(spans) - sum("left out" in fault.cause for fault in corpus.span_faults)


def test_a_span_over_a_sentence_break_joins_the_sentences():
    (sentence,) = read_corpus(export({"text": "We saw Help! It Rains today.", "label": [[7, 21, "FILM"]]}))
    assert seqbp.read_spans(sentence.tags) == [(2, 6, "FILM")]


def test_texts_that_nobody_finished_are_left_out():
    done, result = EXPORTS["Label Studio"], {"result": studio()[1]}
    others = [{"text": "No", "answer": "reject"}, done | {"annotations": []}, {"text": "Nothing", "answer": "accept"}]
    others += [done | {"annotations": [result | {"was_cancelled": True}]}, done | {"annotations": [result, result]}]
    with pytest.warns(UserWarning, match="3 texts left out.*1 text taken with only the first of several annotations"):
        assert read_corpus(export(*others)) == [pairs("Nothing/O"), *TAGGED]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"text": "Good", "label": ["positive"]}, "no text has a span"),
        ({"text": "Good", "label": [["0", 4, "X"]]}, "line 1: a span has a whole number"),
        ({"text": "Good", "spans": [{"start": 0, "end": 4}]}, "line 1: a span has"),
        ({"data": {"a": "Good", "b": "Bad"}, "annotations": []}, 'no string under "text"'),
    ],
)
def test_a_bad_export_names_its_cause(row, cause):
    with pytest.raises(SeqbpError, match=cause):
        read_corpus(export(row))


def test_a_model_carries_the_tokeniser_that_cut_its_texts():
    own = seqbp.tokenizer("en").keeping(["New York"])
    tagger = seqbp.train(read_corpus(export(*[EXPORTS["doccano"]] * 5), tokenizer=own))
    assert tagger.tokenizer.kept == ("New York",) and seqbp.evaluate(tagger, "a.jsonl").span_f1 == 1
    with pytest.warns(UserWarning, match="do not look English"):
        spanish = seqbp.train(export(*[{"text": "Vivimos en Madrid desde ayer.", "label": [[11, 17, "LOC"]]}] * 5))
    assert seqbp.pipeline(spanish)("Vivimos en Madrid").entities[0][:4] == ("Madrid", "LOC", 11, 17)


def test_spans_are_written_back():
    seqbp.write_corpus(read_corpus(export(EXPORTS["doccano"])), "b.jsonl", "spans")
    seqbp.write_corpus(TAGGED, "c.jsonl", "spans")
    assert read_corpus("b.jsonl") == TAGGED == read_corpus("c.jsonl")
    with pytest.raises(SeqbpError, match="marks no labelled span"):
        seqbp.write_corpus([pairs("Hi/INTJ")], "d.jsonl", "spans")


def test_integer_tags_get_their_names_and_a_model_remembers_them(run):
    names, row = ["O", "B-PER", "I-PER"], {"tokens": ["Ann", "Lee", "sang", "."], "ner_tags": [1, 2, 0, -100]}
    expected = [[("Ann", "B-PER"), ("Lee", "I-PER"), ("sang", "O"), (".", None)]]
    assert read_corpus(export(row), labels=names) == expected == read_corpus("a.jsonl", labels=dict(enumerate(names)))
    run("train", "a.jsonl", "--labels", "O, B-PER,I-PER", "-o", "model")
    assert seqbp.evaluate(seqbp.load("model"), "a.jsonl").accuracy == 1
    assert read_corpus([pairs("Ann/B-LOC")], like=seqbp.load("model")) == [pairs("Ann/B-LOC")]
    for labels, cause in (names[:2], "line 1: the tag '2' has no name"), ("O,B", "list of names"), ([0, 1], "of names"):
        with pytest.raises(SeqbpError, match=cause):
            read_corpus("a.jsonl", labels=labels)


def test_a_data_frame_has_a_word_or_a_sentence_in_each_row():
    expected = [pairs("NA/X sang/VERB"), pairs("Yes/INTJ")]
    by_word = {"Word": ["NA", "sang", "Yes"], "Tag": ["X", "VERB", "INTJ"]}
    frames = [
        by_word | {"Sentence #": ["Sentence: 1", None, "Sentence: 2"]},
        by_word | {"doc": [0, 0, 1], "sentence": [0, 0, 0]},
        {"id": [7, 8], "tokens": [["NA", "sang"], ["Yes"]], "upos": [["X", "VERB"], ["INTJ"]]},
    ]
    assert all(read_corpus(pd.DataFrame(each)) == expected for each in frames)
    assert seqbp.train(pd.DataFrame(frames[2]), "hmm").column == "upos"
    gappy = pd.DataFrame({"sentence": [1, 1], "word": ["a", "b"], "label": [1, None]})
    assert read_corpus(gappy, labels=["X", "Y"]) == [[("a", "Y"), ("b", None)]]
    for frame, cause in [
        (by_word, "needs a column `sentence`"),
        (frames[1] | {"Word": [None, "sang", "Yes"]}, "row 0: a word is missing.*keep_default_na"),
        (frames[2] | {"upos": [["X"], ["INTJ"]]}, "row 0: a sentence of 2 words has 1"),
        ({"sentence": [1], "text": ["This is a whole text."], "label": ["good"]}, "whole sentences or documents"),
    ]:
        with pytest.raises(SeqbpError, match=cause):
            read_corpus(pd.DataFrame(frame))


def test_a_very_long_first_object_is_still_told_by_its_keys():
    words = ["Remarkable"] * 9000
    assert read_corpus(export({"text": " ".join(words), "tokens": words, "tags": ["X"] * 9000})).format == "jsonl"
    assert read_corpus(export({"text": "Ann left. " * 14_000, "label": [[0, 3, "PER"]]})).format == "spans"
