"""Tables and text of kinds that are easy to misread."""

from pathlib import Path

import numpy as np
import pytest

import seqbp
from seqbp.corpus import Multiword, Sentence, Writer, open_input, read_corpus, write_corpus
from seqbp.errors import SeqbpError
from tests.samples import pairs

FAULTS = Path(__file__).parent / "faults"


def words_of(source, **options):
    return [word for record in open_input(source, **options) for word in record.sentence.words]


@pytest.mark.parametrize(
    "text",
    [
        "We use the API\nThey like the BBC\nYou joined the NHS\n",
        "Send E-mail\nMake U-turn\n",
        "I said TO\nYou said IN\n",
        "Call IBM\nEmail HR\nVisit NYC\n" * 40,
        "http://example.org/kPlaylists\n",
        "http://a.org/x http://b.org/y\n",
        "and/or his/her\n",
        "first_name\nlast_name\n",
        "Austin/TX\nReno/NV\n",
        "Il pleut , non ?\nQuelle horreur !\n",
        "वह घर गया। फिर सो गया।\nहम चले।\n",
        "1.\tOpen the box.\n2.\tTake out the parts.\n",
        "Words matter, tag them.\nText me a label.\n",
        '{"Hello" she said}\n',
        "(See (a b) and more)\n",
    ],
)
def test_text_without_a_signature_is_raw_and_loses_no_character(text, save):
    records = list(open_input(save("a.txt", text)))
    assert {record.format for record in records} == {"text"}
    assert "".join(word for record in records for word in record.sentence.words) == "".join(text.split())


def test_three_lines_of_prose_are_twelve_words(save):
    assert len(words_of(save("a.txt", "We use the API\nThey like the BBC\nYou joined the NHS\n"))) == 12


def test_a_taggers_own_tags_are_a_signature(save):
    path, tagger = save("a.txt", "我/r 爱/v 北京/ns\n"), seqbp.train([pairs("a/r b/v c/ns")], "hmm")
    assert words_of(path, like=tagger) == ["我", "爱", "北京"]


@pytest.mark.parametrize("first", ["Words\tNNS\tword", "Text\tNN\ttext", "Form\tVV\tform", "Token\tJJ\ttag"])
def test_a_first_token_that_is_a_columns_name_stays_a_token(first, save):
    corpus = read_corpus(save("a.tt", f"{first}\nflow\tVV\tflow\n.\tSENT\t.\n\n"), 2)
    assert corpus[0].words == [first.split()[0], "flow", "."]


def test_an_unknown_header_above_a_comment_is_a_header(retag):
    corpus = read_corpus(FAULTS / "odd-header.tsv", 2)
    assert (sum(map(len, corpus)), corpus.tagset(), corpus.skipped) == (8, {"O", "B-loc"}, 1)
    assert retag(FAULTS / "odd-header.tsv", column=2).startswith("TOKEN\tNE-OUTER\tNE-INNER\n# doc:id = 1\nShips\tT1")


def test_ids_ranges_and_empty_nodes_are_not_words(save, retag):
    path = FAULTS / "extra-columns.conllulex"
    assert read_corpus(path, 4) == [pairs("Dogs/NOUN do/AUX n't/PART sing/VERB"), pairs("Cats/NOUN sleep/VERB")]
    assert "2-3\tdon't\t_\t_\t" in retag(path, column=4)
    corpus = read_corpus(save("a.tsv", "1\ta\tX\n1.1\tb\tX\n2\tc\tX\n\n"))
    assert (corpus[0].words, corpus.skipped) == (["a", "c"], 1)


@pytest.mark.parametrize("row", ["['Go', 'home', \"n't\"]", "['Go' 'home'\n \"n't\"]", '["Go", "home", "n\\u0027t"]'])
def test_a_row_of_lists_is_a_sentence(row, save, retag):
    assert read_corpus(FAULTS / "lists-in-cells.csv") == [pairs("Ann/B-PER sings/O"), pairs("Go/O home/O ./O")]
    text = 'id,tokens,tags\n7,"{}",{}\n'.format(row.replace('"', '""'), "[1 0 0]")
    assert read_corpus(save("a.csv", text)) == [pairs("Go/1 home/0 n't/0")]
    assert read_corpus(save("b.csv", retag(save("a.csv", text)))) == [pairs("Go/T1 home/T2 n't/T3")]
    with pytest.raises(SeqbpError, match=r"line 2: .* 3 tags"):
        read_corpus(save("a.csv", text.replace("[1 0 0]", "[1 ... 0]")))


@pytest.mark.parametrize("name", ["text", "review"])
@pytest.mark.parametrize(
    "cells", [["Great product", "Works well"], ["It broke in a day.", "Fine"], ["很好，快", "不错，好"]]
)
def test_a_column_of_documents_is_not_tagged_as_words(name, cells, save):
    with pytest.raises(SeqbpError, match="whole sentences or documents"):
        words_of(save("a.csv", f"id,{name}\n1,{cells[0]}\n2,{cells[1]}\n"), word_column=name)


def test_with_both_columns_named_other_lines_and_columns_may_vary(save):
    corpus = read_corpus(FAULTS / "hash-lines.tsv", 4, word_column=3)
    assert (corpus, corpus.skipped) == ([pairs("Ann/PROPN left/VERB town/NOUN very/ADV early/ADV today/NOUN")], 3)
    expected = [pairs("Ann/NNP sings/VBZ well/RB"), pairs("Nice/JJ day/NN")]
    assert read_corpus(FAULTS / "ragged.conll", 3, word_column=2) == expected
    with pytest.raises(SeqbpError, match="give both `word_column=` and `column=`"):
        read_corpus(FAULTS / "ragged.conll", 3)
    text = "#begin document (a); part 0\nAnn NNP * (0)\n# SYM *\nsings VBZ\n\n#end document\n"
    assert read_corpus(save("a.conll", text), 2, word_column=1) == [pairs("Ann/NNP #/SYM sings/VBZ")]


def test_a_space_can_be_a_token(save, retag):
    assert read_corpus(FAULTS / "space-token.conll")[0].words[1] == " "
    for name, text in ("a.conll", "a O\n  O\nb O\n\n"), ("a.csv", "a,O\n ,O\nb,O\n"), ("a.csv", 'a,O\n" ",O\nb,O\n'):
        assert read_corpus(save(name, text)) == [[("a", "O"), (" ", "O"), ("b", "O")]]
        assert retag(save(name, text)) == text.replace("O", "T{}").format(1, 2, 3)


def test_a_csv_cell_may_hold_line_breaks(save, retag, small_chunks):
    rows = 'a,{},"one\r\n\r\ntwo, ""2"""\r\n"\r\n",{},\r\n,,\r\n'
    path = save("a.csv", "word,tag,note\r\n" + rows.format("X", "Y") * 30)
    corpus = read_corpus(path)
    assert corpus == [[("a", "X"), ("\n", "Y")]] * 30
    assert (corpus[1].columns["note"][0], corpus[1].source.lines) == ('one\n\ntwo, "2"', [8, 11])
    assert retag(path) == "word,tag,note\r\n" + rows.format("T1", "T2") * 30


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(save):
    with pytest.raises(SeqbpError, match="line 2: bad quoting"):
        read_corpus(save("a.csv", 'word,tag\n",PUNCT\nHi,INTJ\n",PUNCT\n'))


def test_a_formula_is_text_in_csv_and_reads_back(tmp_path):
    words = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "\t=1", "'=1", "-", "-5", "-LRB-", "'s"]
    write_corpus([[(word, "X") for word in words]], tmp_path / "a.csv")
    cells = [line.split(",")[1] for line in (tmp_path / "a.csv").read_text().splitlines()[1:]]
    assert cells == ["'" + word for word in words[:6]] + words[6:]
    assert read_corpus(tmp_path / "a.csv")[0].words == words


def test_chat_and_speech_corpora_of_nltk(tmp_path, monkeypatch):
    import nltk
    from nltk.corpus.reader import NPSChatCorpusReader, SwitchboardCorpusReader

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path), *nltk.data.path])
    post = (
        '<Post class="Greet" user="a">hi all<terminals><t pos="UH" word="hi"/><t pos="" word="all"/></terminals></Post>'
    )
    (tmp_path / "a.xml").write_text(f"<Session><Posts>{post}</Posts></Session>")
    (tmp_path / "tagged").write_text("A.1: Uh/UH ,/, yes/UH\nB.2: Good/JJ\n\n")
    assert read_corpus(NPSChatCorpusReader(str(tmp_path), ["a.xml"])) == [[("hi", "UH"), ("all", None)]]
    assert read_corpus(SwitchboardCorpusReader(str(tmp_path))) == [pairs("Uh/UH ,/, yes/UH"), pairs("Good/JJ")]


FEATS = "1\tOwls\t_\tNOUN\t_\t{}\t_\t_\t_\t_\n2\t,\t_\tPUNCT\t_\t_\t_\t_\t_\t_\n\n"


def test_no_features_is_a_value_unless_the_whole_column_is_empty(save, small_chunks):
    path = save("a.conllu", FEATS.format("_") * 20 + FEATS.format("Number=Plur"))
    for sentences in read_corpus(path, "feats"), [record.sentence for record in open_input(path, "feats")]:
        assert [each.tags for each in sentences] == [["_", "_"]] * 20 + [["Number=Plur", "_"]]
    assert next(open_input(save("b.conllu", FEATS.format("_") * 20), "feats")).sentence.tags == [None, None]


def test_every_treebank_comes_back_byte_for_byte(data, tmp_path):
    for path in [*(data / "ud").iterdir(), *(data / "conllu-cases/valid").iterdir()]:
        write_corpus(read_corpus(path), tmp_path / path.name)
        assert (tmp_path / path.name).read_bytes() == path.read_bytes(), path


def test_a_sentence_keeps_all_of_its_conllu(save, tmp_path):
    lines = ["# newpar", "# text = du vin", "1-2\tdu" + "\t_" * 7 + "\tA=b", "1\tde\tde\tADP" + "\t_" * 6]
    lines += ["2\tle\tle\tDET" + "\t_" * 6, "2.1\tx" + "\t_" * 8, "3\tvin\tvin\tNOUN" + "\t_" * 6]
    (read,) = read_corpus(save("a.conllu", "\n".join(lines) + "\n\n"))
    assert (read.text, read.comments, read.empty_nodes) == ("du vin", lines[:2], lines[5:6])
    assert read.multiwords == [Multiword(0, 2, "du", {"misc": "A=b"})]
    write_corpus([Sentence(read.words, read.tags, multiwords=read.multiwords)], tmp_path / "b.conllu")
    assert read_corpus(tmp_path / "b.conllu")[0].text == "du vin"


@pytest.mark.parametrize(
    ("name", "text", "column"),
    [
        ("a.conllup", "# global.columns = ID FORM UPOS PARSEME:MWE\n1\ta\tX\t*\n\n", None),
        ("a.tsv", "a\tDT\tO\nb\tNN\tB-NP\n\n# the second\nc\tNN\tO\n\n", 2),
        ("a.tsv", "lemma\tword\tner\nb\tbs\tO\n\n", None),
        ("a.csv", 'sent_id,token,pos,note\ns1,a,X,\ns2,b,X,"c, d"\n', None),
        ("a.jsonl", '{"id": 7, "words": ["a"], "ner_tags": [3], "meta": {"by": null}}\n', None),
    ],
)
def test_a_corpus_written_in_its_own_format_keeps_every_column(name, text, column, save):
    path = save(name, text)
    write_corpus(read_corpus(path, column), path)
    assert path.read_text() == text


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl"])
def test_any_columns_can_be_written(suffix, sample, tmp_path):
    write_corpus(sample[:3], tmp_path / f"a.{suffix}", columns=["deprel"])
    assert read_corpus(tmp_path / f"a.{suffix}") == sample[:3]
    assert read_corpus(tmp_path / f"a.{suffix}")[2].columns["deprel"] == sample[2].relations


def test_a_sentence_copies_any_ordered_values():
    words, features = ["The", "dog"], [["a"], ["b"]]
    sentence = Sentence(words, np.array(["DET", "NOUN"]), np.array([2, 0]), features=features)
    words.append("barks")
    features.pop()
    assert (sentence, sentence.heads, len(sentence.features)) == (pairs("The/DET dog/NOUN"), [2, 0], 2)
    assert type(Sentence(np.array(["The", "dog"])).words[0]) is str
    for bad in {"tags": "XY"}, {"columns": {"lemma": ["a"]}}, {"columns": ["a", "b"]}, {"heads": 3}:
        with pytest.raises(SeqbpError):
            Sentence(["a", "b"], **bad)


def test_pandas_values_are_read_by_position_and_a_frame_is_refused():
    pd = pytest.importorskip("pandas")
    frame, tagger = pd.DataFrame({"word": ["The", "dog"], "tag": ["DET", None]}, index=[5, 3]), seqbp.load("en")
    sentence = Sentence(frame["word"], frame["tag"])
    assert (sentence, sentence[0]) == ([("The", "DET"), ("dog", None)], ("The", "DET"))
    assert tagger.tag(sentence) == tagger.tag(frame["word"]) == pairs("The/DET dog/NOUN")
    for call in tagger.tag, tagger.tag_sents, Sentence, seqbp.train:
        with pytest.raises(SeqbpError):
            call(frame)


def test_a_long_csv_is_never_divided_inside_a_cell(save, small_chunks):
    rows = "".join(f'{at // 3},w{at},X,"one\ntwo"\n' for at in range(300))
    corpus = read_corpus(save("a.csv", f"sentence,word,tag,note\n{rows}"))
    assert [each.columns["note"] for each in corpus] == [["one\ntwo"] * 3] * 100


def test_an_empty_csv_row_widens_with_the_table(save, retag):
    tagged = retag(save("a.csv", "word,tag\n,\na,X\n,\nb,X\n,\n,\n"), confidence=0.5)
    assert tagged == "word,tag,confidence\n,,\na,T1,0.5000\n,,\nb,T1,0.5000\n,,\n,,\n"
    assert read_corpus(save("b.csv", tagged)) == [pairs("a/T1"), pairs("b/T1")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Great product\nWorks well\n"),
        ("a.jsonl", '{"text": ["It broke in a day.", "We left it there."]}\n'),
        ("a.jsonl", '{"text": "It broke in a day."}\n'),
    ],
)
def test_documents_without_a_header_or_in_json_are_not_tagged_as_words(name, text, save):
    with pytest.raises(SeqbpError, match=r"whole (sentences|texts).*seqbp annotate"):
        words_of(save(name, text))


@pytest.mark.parametrize(
    ("name", "text", "skipped"),
    [
        ("a.conllu", "# a\n\n# b\n1-2\tx\n" + FEATS.format("_")[:-1] + "2.1\ty\n\n# c\n", 5),
        ("a.mrg", "*x* a banner\n# a remark\n(S\n  (X a))\n", 2),
        ("a.pos", "==========\n\n[ a/DT dog/NN ]\nbarks/VBZ\n==========\n", 2),
        ("a.csv", "My title\nword,tag\na,X\n,\n", 1),
        ("a.jsonl", '\n{"tokens": ["a"], "tags": ["X"]}\n\n', 0),
    ],
)
def test_skipped_lines_are_counted_in_every_format(name, text, skipped, save):
    assert read_corpus([save(name, text)] * 2).skipped == 2 * skipped


def test_conllu_that_was_read_by_its_lemmas_keeps_them(save):
    path = save("a.conllu", text := "1\tdogs\tdog\tNOUN" + "\t_" * 6 + "\n\n")
    write_corpus(read_corpus(path, word_column="lemma"), path)
    assert path.read_text() == text


def test_a_column_that_conllu_has_no_place_for_is_refused(tmp_path):
    with pytest.raises(SeqbpError, match="cannot hold the column 'ner'"):
        write_corpus([Sentence(["a"], ["X"], columns={"ner": ["O"]})], tmp_path / "a.conllu", columns=["ner"])


def test_a_record_and_a_writer_show_only_what_the_docs_do(save):
    shown = [[name for name in dir(each) if name[0] != "_"] for each in (*open_input(save("a.tok", "a")), Writer())]
    assert shown == [["format", "sentence"], ["render"]]
