"""Files as other programs export them, and as people join and edit them."""

import unicodedata

import pytest

from seqbp.corpus import open_input, read_corpus, write_corpus
from seqbp.errors import SeqbpError
from tests.samples import pairs

CLEAN = [pairs("The/DET dog/NOUN"), pairs("It/PRON ran/VERB")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.conll", "# newdoc\nThe DET\ndog NOUN\n\n# sentence 2\nIt PRON\nran VERB\n"),
        ("a.conll", '"word" "tag"\n"The" "DET"\n"dog" "NOUN"\n\n"It" "PRON"\n"ran" "VERB"\n'),
        ("a.csv", "doc_id,sentence_id,token,pos\na,1,The,DET\na,1,dog,NOUN\nb,1,It,PRON\nb,1,ran,VERB\n"),
        ("a.csv", "sentence_id,token_id,token,pos\n1,1,The,DET\n1,2,dog,NOUN\n1,1,It,PRON\n1,2,ran,VERB\n"),
        ("a.csv", "id,sentence,token,pos\n1,1,The,DET\n1,1,dog,NOUN\n1,2,It,PRON\n1,2,ran,VERB\n"),
        ("a.csv", "id,sentence,token,pos\n0,1,The,DET\n17,1,dog,NOUN\n0,2,It,PRON\n0,2,ran,VERB\n"),
        ("a.csv", "sentence,token,pos,file\n1,The,DET,a.wav\n1,dog,NOUN,b.wav\n2,It,PRON,c.wav\n2,ran,VERB,d.wav\n"),
        ("a.csv", "sep=,\nThe,DET\ndog,NOUN\n,\nIt,PRON\nran,VERB\n"),
        ("a.csv", "sentence,token,pos\n１,The,DET\n1,dog,NOUN\n2.0,It,PRON\n2,ran,VERB\n"),
        ("a.mrg", "(S (DET\xa0The) (NOUN dog))\n(S (PRON It) (VERB\xa0 ran))\n"),
    ],
)
def test_it_reads_as_its_clean_twin(name, text, save):
    assert read_corpus(save(name, text)) == CLEAN


@pytest.mark.parametrize("suffix", ["conllu", "tsv", "slash", "jsonl"])
def test_joined_files_may_each_have_a_byte_order_mark(suffix, sample, save, tmp_path, small_chunks):
    write_corpus(sample[:9], tmp_path / f"one.{suffix}")
    marked = "\ufeff" + (tmp_path / f"one.{suffix}").read_text("utf-8")
    assert read_corpus(save(f"two.{suffix}", marked * 2)) == sample[:9] + sample[:9]


def test_a_joined_files_header_is_not_a_token(save):
    text = "\ufeffword,tag\nThe,DET\ndog,NOUN\n,\n\ufeffword,tag\nIt,PRON\nran,VERB\n"
    assert read_corpus(save("a.csv", text)) == CLEAN


def test_a_mark_that_would_be_dropped_is_not_written(tmp_path):
    with pytest.raises(SeqbpError, match="byte-order mark"):
        write_corpus([[("a", "X"), ("\ufeffb", "X")]], tmp_path / "a.tsv")


@pytest.mark.parametrize("header", ["Token\tUD_POS", "Term\tPOS", "WORD\tCLASS", "word\tnotes"])
def test_an_unknown_header_is_not_a_token(header, save):
    path = save("a.tsv", f"{header}\nThe\tDET\ndog\tNOUN\n\nIt\tPRON\nran\tVERB\n")
    with pytest.raises(SeqbpError, match="may be a header or a token"):
        read_corpus(path)
    assert read_corpus(path, header=True) == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("a.tsv", "Text\tVERB\nme\tPRON\nlater\tADV\n.\tPUNCT\n\n", "Text me later ."),
        ("a.conll", "saya id\n# id\nlove en\n\n", "saya # love"),
        ("a.csv", "sentence,token_id,word,tag\n1,1,a,X\n1,2-3,du,X\n1,1,de,X\n", "a du de"),
        ("a.csv", "word,tag\nsep=,\nb,X\n,\n", "sep= b"),
    ],
)
def test_a_token_that_looks_like_something_else_stays(name, text, tokens, save):
    assert [each.words for each in read_corpus(save(name, text))] == [tokens.split()]


def test_a_first_token_like_a_header_reads_back(tmp_path):
    corpus = [pairs("Text/CLASS me/PRON later/ADV ./PUNCT")]
    write_corpus(corpus, tmp_path / "a.tsv")
    assert read_corpus(tmp_path / "a.tsv") == corpus


def test_a_short_row_gets_its_confidence_in_the_right_column(save, retag):
    path = save("a.tsv", "word\ttag\tnote\tby\nThe\tDET\tx\tann\ndog\tNOUN\n")
    assert retag(path, confidence=0.5).split("\n")[1:3] == ["The\tT1\tx\tann\t0.5000", "dog\tT2\t\t\t0.5000"]


def test_prose_is_recognised_with_decomposed_accents(save):
    (record,) = open_input(save("a.txt", unicodedata.normalize("NFD", "She ate at the café.\n")))
    assert record.sentence.words[-2:] == ["cafe\u0301", "."]


@pytest.mark.parametrize("row", [",,", ",,,"])
def test_an_unquoted_comma_is_not_a_sentence_break(row, save):
    with pytest.raises(SeqbpError, match="line 3: the word is empty"):
        read_corpus(save("a.csv", f"word,tag\nHi,INTJ\n{row}\nyou,PRON\n"))
