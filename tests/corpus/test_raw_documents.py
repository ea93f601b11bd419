"""Documents from tables, lines and folders."""

import csv
import gzip
import json
from pathlib import Path

import pytest

from seqbp import SeqbpError, read_documents

ROWS = [("a", 'He said "go", and left; fine.'), ("b", "Two\r\nlines\n\nhere"), ("007", "NA"), ("d", ""), ("é", "null")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, *arguments, **options):
    Path(name).write_bytes(content.encode())
    return list(read_documents(name, *arguments, **options))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_table_gives_the_cells_that_were_written(delimiter, encoding, ending, quoting, monkeypatch):
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 17)
    with Path("a.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerows([("Id", "Review text", "price, net"), *((*row, "1,5") for row in ROWS)])
    assert list(read_documents("a.csv", "review text", "id")) == ROWS
    assert [each.id for each in read_documents("a.csv", 2)] == [f"a.csv:{row}" for row in range(1, 6)]


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,One\n\n  \n , \n2,Two",
        "sep=;\nid;text\n1;One\n2;Two\n",
        '\nid, text\n1, "One"\n2, Two\n',
        "id,text\n1,One,,\n2,Two\n,\n,\n",
        "id,text,note\n1,One,x\n2,Two\n",
        "My reviews\n\nid,text\n1,One\n2,Two\n",
    ],
)
def test_tables_as_people_save_them(content):
    assert read("a.csv", content, "text", "id") == [("1", "One"), ("2", "Two")]


def test_a_single_column_keeps_its_commas_and_its_empty_cells():
    assert [each.text for each in read("a.csv", 'text\nOne, two; three\n\n""\nFour\n')] == [
        "One, two; three",
        "",
        "",
        "Four",
    ]


def test_a_text_may_be_longer_than_csv_allows_by_default():
    assert len(read("a.csv", f'id,text\n1,"{"word " * 50_000}"\n')[0].text) == 250_000


def test_json_lines_and_arrays():
    objects = [{"id": 1}, {"id": 2, "text": None}, {"id": "x", "text": "NA"}]
    expected = [(1, ""), (2, ""), ("x", "NA")]
    assert read("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, objects)), id_column="id") == expected
    assert read("a.json", json.dumps(objects, indent=2), id_column="id") == expected


def test_files_and_lines_are_what_python_reads():
    Path("texts/inner").mkdir(parents=True)
    Path("texts/a.txt").write_bytes("\ufeffOne\r\ntwo\rthree\r\r\n".encode())
    Path("texts/empty.txt").touch()
    Path("texts/inner/b.txt.gz").write_bytes(gzip.compress(b"Four"))
    Path("texts/notes.md").write_text("Five")
    with pytest.warns(UserWarning, match="not read, for their names: 1 .*notes.md"):
        found = {Path(name).name: text for name, text in read_documents("texts")}
    assert found == {"a.txt": Path("texts/a.txt").read_text("utf-8-sig"), "empty.txt": "", "b.txt.gz": "Four"}
    assert read("b.txt", "One\r\n\r\nTwo", lines=True) == [("b.txt:1", "One"), ("b.txt:2", ""), ("b.txt:3", "Two")]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", "id,review\n1,Good\n", {}, "no column 'text'.*text_column=.*id; review"),
        ("a.csv", "id,review\n", {"text_column": "body"}, "no column 'body'"),
        ("a.csv", "id,text\n1,Good\n", {"id_column": "key"}, "no column 'key'"),
        ("a.csv", "text,text\nA,B\n", {}, "2 columns named 'text'"),
        ("a.csv", 'id,text\n1,Good\n2,"Open\n3,Lost\n', {}, "line 3: this row and those after it"),
        ("a.csv", "id,text\n1,Good\n", {"lines": True}, "is for raw text"),
        ("a.txt", "id,text\n1,Good\n", {"text_column": "text"}, "has no columns"),
        ("a.jsonl", '{"body": "Good"}\n', {}, "no column 'text'.*body .Good."),
        ("a.jsonl", "Good\n", {}, "line 1: not JSON"),
        ("a.txt", "Good", {"format": "conllu"}, "unknown format"),
    ],
)
def test_a_bad_file_names_its_cause(name, content, options, cause):
    with pytest.raises(SeqbpError, match=cause):
        read(name, content, **options)


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.csv", "1,Again", "line 3: an earlier document has the id '1' too"),
        ("a.csv", ",Nameless", "line 3: the row has no id"),
        ("a.csv", "2,Bare, comma", "line 3: the row that starts '2' has 3 cells"),
        ("a.jsonl", '{"id": "2", "text": 5}', "line 2: document '2' is not a string"),
        ("a.jsonl", '{"id": "2", "text": "\\ud83d"}', "line 2: document '2' has half of a surrogate"),
        ("a.jsonl", '{"id": "2", "te', "line 2: not JSON"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_are_read(name, bad, cause):
    good = ["id,text\n1,A", "3,B"] if name == "a.csv" else ['{"id": "1", "text": "A"}', '{"id": "3", "text": "B"}']
    content, errors = bad.join([good[0] + "\n", "\n" + good[1]]), []
    assert read(name, content, id_column="id", on_error=errors.append) == [("1", "A"), ("3", "B")]
    assert len(errors) == 1 and cause in str(errors[0])
    with pytest.raises(SeqbpError, match=cause):
        read(name, content, id_column="id")
