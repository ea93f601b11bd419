"""Sources, columns, and what each reader refuses."""

import gzip
import io
import pickle
import subprocess
import sys

import pytest

from seqbp.corpus import open_input, read_corpus
from seqbp.errors import SeqbpError, TooLargeError

CONLLU = """\
# text = Don't go
1-2	Don't	_	_	_	_	_	_	_	_
1	Do	do	AUX	VB	_	3	aux	_	_
2	n't	not	PART	_	_	3	advmod	_	_
2.1	ever	_	ADV	_	_	_	_	3:advmod	_
3	go on	go	VERB	VB	_	0	root	_	_

"""
CHUNKS = "Owls NNS B-NP\nhoot VBP B-VP\n\nYes UH O\n"


def test_conllu_has_words_trees_and_other_columns(save):
    corpus = pickle.loads(pickle.dumps(read_corpus(save("a.conllu", CONLLU))))
    assert (corpus.column, corpus.format) == ("upos", "conllu")
    assert corpus == [[("Do", "AUX"), ("n't", "PART"), ("go on", "VERB")]]
    assert (corpus[0].heads, corpus[0].relations) == ([3, 3, 0], ["aux", "advmod", "root"])
    assert corpus[0].columns["lemma"] == ["do", "not", "go"]
    assert corpus[0].columns["upos"] == corpus[0].tags
    assert list(corpus[0].source.lines) == [3, 4, 6]


@pytest.mark.parametrize("column", ["xpos", "XPOS", 5, "5"])
def test_a_column_is_a_name_or_a_number(column, save):
    corpus = read_corpus(save("a.conllu", CONLLU), column)
    assert (corpus.column, corpus[0].tags) == ("xpos", ["VB", None, "VB"])


def test_bare_columns_go_by_number(save):
    corpus = read_corpus(save("a.txt", CHUNKS), 3)
    assert (corpus.column, corpus[0].tags, corpus[0].columns) == (
        "3",
        ["B-NP", "B-VP"],
        {"2": ["NNS", "VBP"], "3": ["B-NP", "B-VP"]},
    )


@pytest.mark.parametrize(
    ("name", "text", "remembered", "column"),
    [
        ("a.conllu", CONLLU, "xpos", "xpos"),
        ("a.conllu", CONLLU, "3", "upos"),
        ("a.conllu", CONLLU, "tag", "upos"),
        ("a.txt", CHUNKS, "3", "3"),
        ("a.txt", "a/DT b/NN\n", "upos", "tag"),
        ("a.tsv", "a\tDT\n", "upos", "2"),
    ],
)
def test_a_models_column_is_used_where_the_file_has_it(name, text, remembered, column, save):
    assert read_corpus(save(name, text), default_column=remembered).column == column


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.txt", "//SYM 1\\/2/CD a/np-tl\n", {}, [("/", "SYM"), ("1\\/2", "CD"), ("a", "np-tl")]),
        ("a.txt", "(/( (a/DT b/NN)/)", {}, [("(", "("), ("(a", "DT"), ("b/NN)", ")")]),
        ("a.tsv", "a;X\nb;Y\n", {}, [("a", "X"), ("b", "Y")]),
        ("a.txt", "a _\n# #\n", {"format": "columns"}, [("a", "_"), ("#", "#")]),
        ("a.txt", "word NOUN\ntag VERB\n", {}, [("word", "NOUN"), ("tag", "VERB")]),
        ("a.tsv", 'New York\tPROPN\n"hi"\t\n', {}, [("New York", "PROPN"), ('"hi"', None)]),
        ("a.tsv", '"word"\t"tag"\n"hi"\t"X"\n', {}, [("hi", "X")]),
        ("a.tsv", "word\ttag\n", {"header": False}, [("word", "tag")]),
        ("a.csv", "Art;Wort\nN;Eule\n", {"word_column": "Wort"}, [("Eule", "N")]),
        ("a.csv", "word,tag,note\nowl,N\n", {}, [("owl", "N")]),
        ("a.mrg", "(S (-NONE- *) (X a))", {"traces": True}, [("*", "-NONE-"), ("a", "X")]),
        ("a.jsonl", '{"tokens": ["a"], "ner_tags": [0]}', {}, [("a", "0")]),
        ("a.jsonl", '{"tokens": ["a"], "xpos": ["N"], "upos": ["X"]}', {}, [("a", "X")]),
        ("a.jsonl", '{"tokens": ["a", "b"], "tags": [null, ["N", "V"]]}', {}, [("a", None), ("b", {"N", "V"})]),
    ],
)
def test_particular_forms(name, text, options, expected, save):
    assert read_corpus(save(name, text), **options) == [expected]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.conllu", CONLLU, {"column": "xpso"}, r"no column 'xpso'.*xpos \(VB _ VB\)"),
        ("a.conllu", CONLLU, {"column": 11}, "from 1 to 10"),
        ("a.conllu", CONLLU, {"column": 0}, "from 1 to 10"),
        ("a.conllu", CONLLU, {"column": 2}, "holds the words"),
        ("a.conllu", CONLLU, {"column": "feats"}, "column feats has no tags.*upos"),
        ("a.conllu", CONLLU.replace("\tdo\t", "\t"), {}, "line 3: .*10 tab-separated fields, not 9"),
        ("a.conllu", CONLLU[:-1] * 2, {}, "line 9: .*blank line missing"),
        ("a.conllu", CONLLU.replace("\t0\t", "\t4\t"), {}, "line 6: the head '4'"),
        ("a.txt", CHUNKS, {}, r"columns 2, 3.*`column=`.*1 \(Owls hoot Yes\); 2 \(NNS VBP UH\)"),
        ("a.txt", CHUNKS + "no O\n", {"column": 2}, "line 5: expected 3 columns, found 2"),
        ("a.txt", "a\tX\nb\tY\nNew York\nc\tZ\nd e\tZ\n", {}, "line 3: expected 2 columns"),
        ("a.txt", "a/DT b/NN\nc/DT oops d/NN\n", {}, "line 2: 'oops' is not word/TAG"),
        ("a.txt", "a/DT\xa0b/NN\n", {}, "line 1: a no-break space"),
        ("a.txt", "a_b/X c/d_Y\n", {}, "slash or as underscore.*`format=`"),
        ("a.txt", "Owls hoot at night.\nSo they say.\n", {}, "no table.*`format=`"),
        ("a.tsv", "My corpus\t\n" + "a\tX\n" * 9, {}, "line 1: .*title"),
        ("a.tsv", "".join(f"X\t{word}\n" for word in "abcdef"), {}, "hold tags.*`word_column=`"),
        ("a.csv", "word,pos,ner\na,N,O\n", {}, "pos, ner.*`column=`"),
        ("a.csv", "Wort,Wortart\na,N\nb,V\nc,N\n", {}, "line 1: .*header or a token"),
        ("a.csv", 'word,tag\n",PUNCT\n', {}, "line 2: bad quoting"),
        ("a.csv", "word,tag\n,,PUNCT\n", {}, "line 2: expected 2 columns"),
        ("a.csv", "word,tag,tag\na,N,V\n", {}, "2 columns named 'tag'"),
        ("a.csv", "text,label\nowls hoot at night,good\n", {}, "whole sentences"),
        ("a.jsonl", '\n{"tokens": ["a"], "tags": []}', {}, "line 2: 1 words have 0 tags"),
        ("a.jsonl", '{"tokens": [null], "tags": ["X"]}', {}, "line 1: word 1 is None"),
        ("a.jsonl", '{"tokens": ["a"], "tags": [1.5]}', {}, "line 1: the tag 1.5"),
        ("a.jsonl", '{"tokens": ["a"], "pos_tags": [1], "ner_tags": [1]}', {}, "pos_tags, ner_tags"),
        pytest.param("a.jsonl", "[" * 100_000, {}, "line 1: not JSON", id="deep json"),
        ("a.mrg", "(S (X a))\n(S (NP (X b)\n", {}, "line 2: .*never closed"),
        ("a.mrg", "( (S (X a)\n( (S (X b)))\n", {}, "line 2: a new tree starts"),
        ("a.mrg", "(S (X a)))", {}, "line 1: .*closes no bracket"),
        ("a.mrg", "(S (NP two words))", {}, "line 1: 'two' is not in a"),
        ("a.txt", "a/X".encode("utf-16-le"), {}, "NUL.*`encoding=`"),
        ("a.txt.gz", gzip.compress(b"a/X", mtime=0)[:-9], {}, "ended before"),
        ("a.txt.gz", b"a/X", {}, "Not a gzipped"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(name, text, options, message, save):
    with pytest.raises(SeqbpError, match=f"{name}.*{message}"):
        read_corpus(save(name, text), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "conlu"}, "did you mean 'conllu'"),
        ({"format": "text"}, "has no tags"),
        ({"encoding": "hex"}, "unknown encoding"),
        ({"tagset": "penn"}, "unknown tagset"),
        ({}, "missing.txt: No such file"),
    ],
)
def test_bad_arguments(options, message, tmp_path):
    with pytest.raises(SeqbpError, match=message):
        read_corpus(tmp_path / "missing.txt", **options)


@pytest.mark.parametrize(
    ("name", "unit", "count"),
    [("a.jsonl", "x", 10_300_000), ("a.tsv", "x", 10_001), ("a.mrg", "(S ", 1001), ("a.tok", "x", 10_001)],
)
def test_limits(name, unit, count, save):
    with pytest.raises(TooLargeError, match=f"{name}, line 1: .*limit"):
        list(open_input(save(name, unit * count)))


def test_folders_and_lists_are_read_in_order(save, tmp_path):
    paths = [save("c/1.txt", "a/X\n"), save("c/more/2.tsv", "b\tY\n")]
    save("c/README.md", "Not a corpus.")
    save("c/.DS_Store", b"\0")
    save("c/empty.txt", "")
    assert read_corpus(tmp_path / "c") == read_corpus(iter(paths)) == [[("a", "X")], [("b", "Y")]]
    assert read_corpus(paths[::-1]) == [[("b", "Y")], [("a", "X")]]


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é/X\n".encode()), "ascii"))
    assert read_corpus("-") == [[("é", "X")]]
    assert not sys.stdin.closed


def test_importing_loads_nothing_heavy():
    code = "import sys, seqbp.corpus; print({'nltk', 'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_json_heads_may_be_written_with_a_point(save):
    line = '{"tokens": ["a", "b"], "tags": ["X", "Y"], "heads": [2.0, 0.0]}'
    assert read_corpus(save("a.jsonl", line))[0].heads == [2, 0]
    with pytest.raises(SeqbpError, match="line 1: the head 'nan'"):
        read_corpus(save("a.jsonl", line.replace("2.0", "NaN")))
