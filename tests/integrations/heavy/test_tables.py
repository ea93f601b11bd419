"""Parquet files and Hugging Face data sets."""

import datasets
import pandas as pd
import pytest

import seqbp


def test_parquet(run, tmp_path):
    path, frame = tmp_path / "a.parquet", pd.DataFrame({"key": [5, 6, 7], "body": ["NA", None, "Two\r\nlines"], "n": 0})
    frame.to_parquet(path, row_group_size=2)
    assert list(seqbp.read_documents(path, "body", "key")) == [(5, "NA"), (6, ""), (7, "Two\r\nlines")]
    assert "\n7,0,lines,5,10," in run("annotate", path, "--text-column", "body", "--id-column", "key", "--to", "csv")
    assert "key; body; n" in run("annotate", path, status=1)
    assert "suggests parquet" in run("annotate", "--text", "Hi", "-o", tmp_path / "b.parquet", status=2)
    path.write_bytes(path.read_bytes()[:-20])
    assert "as Parquet" in run("annotate", path, status=1)


def test_a_dataset_brings_its_label_names():
    def names(*labels):
        return datasets.Sequence(datasets.ClassLabel(names=list(labels)))

    columns = {"tokens": datasets.Sequence(datasets.Value("string")), "pos_tags": names("NNP", "VBD")}
    features = datasets.Features(columns | {"ner_tags": names("O", "B-PER", "I-PER")})
    rows = {"tokens": [["Bo"], ["Ann", "Lee", "sang"]], "pos_tags": [[0], [0, 0, 1]], "ner_tags": [[1], [1, 2, -1]]}
    dataset = datasets.Dataset.from_dict(rows, features).select([1, 1, 1])
    for each in dataset, dataset.with_format("numpy"):
        corpus = seqbp.read_corpus(each, "ner_tags")
        assert corpus == [[("Ann", "B-PER"), ("Lee", "I-PER"), ("sang", None)]] * 3
    assert corpus[0].columns["pos_tags"] == ["NNP", "NNP", "VBD"]
    assert seqbp.evaluate(seqbp.train(corpus, inputs=["pos_tags"]), dataset).accuracy == 1
    assert seqbp.train(dataset.remove_columns("ner_tags")).tags == ("NNP", "VBD")
    for source, cause in [
        (dataset, "any of columns pos_tags, ner_tags"),
        (datasets.DatasetDict(train=dataset), r"dataset\['train'\]"),
    ]:
        with pytest.raises(seqbp.SeqbpError, match=cause):
            seqbp.train(source)
