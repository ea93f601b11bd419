import json
import random

import pytest

from seqbp.corpus import OUTPUT_FORMATS, Sentence, Writer, open_input, read_corpus, write_corpus
from seqbp.errors import SeqbpError

CONLLU = """\
# text = Don't
1-2	Don't	_	_	_	_	_	_	_	_
1	Do	do	{}	{}	_	0	root	_	{}
1.1	go	_	VERB	_	_	_	_	_	_
2	n't	not	{}	{}	_	1	advmod	_	SpaceAfter=No{}

# the end
"""


def test_conllu_changes_only_in_its_target_column(save, retag):
    path = save("a.conllu", CONLLU.format("_", "VB", "_", "_", "RB", ""))
    assert retag(path) == CONLLU.format("T1", "VB", "_", "T2", "RB", "")
    assert retag(path, "conllu", column="xpos") == CONLLU.format("_", "T1", "_", "_", "T2", "")
    twice = retag(save("b.conllu", retag(path, confidence=0.1)), confidence=0.5)
    assert twice == CONLLU.format("T1", "VB", "Confidence=0.5000", "T2", "RB", "|Confidence=0.5000")
    with pytest.raises(SeqbpError, match="no column 'ner'"):
        retag(path, default_column="ner")


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.conll", "a\r\nb\r\n\r\nc", {}, "a\tT1\r\nb\tT2\r\n\r\nc\tT1"),
        ("a.conll", "a  N  O\nb V O\n", {"column": 2}, "a  T1  O\nb T2 O\n"),
        ("a.conll", "a N\nb V\n", {"default_column": "3"}, "a N T1\nb V T2\n"),
        ("a.conll", "a N\nb V\n", {"default_column": "upos"}, "a T1\nb T2\n"),
        ("a.tsv", "word\tpos\n\na\tN\n", {"default_column": "ner"}, "word\tpos\tner\n\na\tN\tT1\n"),
        ("a.csv", 'word\n","\n', {"confidence": 0.5}, 'word,tag,confidence\n",",T1,0.5000\n'),
        ("a.txt", "Owls hoot.", {}, "Owls\tT1\nhoot\tT2\n.\tT3\n\n"),
        ("a.conll", "a N O\nb V O\n", {"to": "slash"}, "a/T1 b/T2\n"),
        ("a.jsonl", '{"id": 7, "words": ["é"]}', {}, '{"id": 7, "words": ["é"], "tags": ["T1"]}'),
    ],
)
def test_tagged_output(name, text, options, expected, save, retag):
    assert retag(save(name, text), **options) == expected


def test_an_unclear_target_is_never_overwritten(save, retag):
    with pytest.raises(SeqbpError, match="`column=`"):
        retag(save("a.conll", "a N O\nb V O\n"))


def test_jsonl_always_has_tokens_and_tags(save):
    (record,) = open_input(save("a.jsonl", '{"words": ["a"], "upos": ["X"]}'))
    found = json.loads(Writer("jsonl").render(record, ["N"], [0.5], fields={"entropy": 1}))
    assert found == {"words": ["a"], "upos": ["N"], "tokens": ["a"], "tags": ["N"], "confidence": [0.5], "entropy": 1}


def test_a_bare_sentence_is_written_with_what_it_has(save):
    sentence = Sentence(["Hi", "!"], heads=[0, 1], relations=["root", "punct"], offsets=[(0, 2), (2, 3)])
    assert Writer("conllu", "xpos").render(sentence, ["UH", None]) == (
        "# sent_id = 1\n# text = Hi!\n"
        "1\tHi\t_\t_\tUH\t_\t0\troot\t_\tSpaceAfter=No\n2\t!\t_\t_\t_\t_\t1\tpunct\t_\t_\n\n"
    )
    text = Writer().render(sentence, ["UH", "."], [1, 0.25], cells=["UH 1.0", ". 0.3"])
    assert text == "Hi\tUH\t1.0000\tUH 1.0\n!\t.\t0.2500\t. 0.3\n\n"
    assert read_corpus(save("a.tsv", text)) == [[("Hi", "UH"), ("!", ".")]]


def test_several_inputs_stay_apart_in_one_output(save, retag):
    path = save("a.tsv", "word\ttag\na\tX")
    assert read_corpus(save("b.tsv", retag([path, path]))) == [[("a", "T1")]] * 2
    with pytest.raises(SeqbpError, match=r"c\.txt is laid out unlike"):
        retag([path, save("c.txt", "a/X")])


WORDS = ["a", "é", "_", "#", ".", '"', '"a"', '""""', ",", "/", "a b", " ", "", "\t", "\n", "\xa0", "\u2028", "1"]
WORDS += ["2", "<s>", "%%", "%% a", "-DOCSTART-", "word", "tag", "# a = b", "[", "a/b\xa0c", "\ufeffa", "Noun"]
TAGS = ["X", "Y", "X", "Y", "_", "a/b", "A B", ",", '"', "tag", "1", "0.5", "\xa0", None, frozenset("XY")]


@pytest.mark.parametrize("format", [each for each in OUTPUT_FORMATS if each != "spans"])  # that holds texts, not words
def test_whatever_is_written_reads_back_the_same(format, tmp_path):
    generator, path, written = random.Random(format), tmp_path / "out", 0
    for _ in range(300):
        corpus = [
            [(generator.choice(WORDS), generator.choice(TAGS)) for _ in range(generator.randint(1, 2))]
            for _ in range(generator.randint(1, 2))
        ]
        corpus.insert(generator.randint(0, 1), [("a", "X")])
        try:
            write_corpus(corpus, path, format)
        except SeqbpError as error:
            assert "cannot write" in str(error)
            continue
        written += 1
        assert read_corpus(path, format=format) == corpus
    assert written > 10


def test_the_name_gives_the_format_and_a_refusal_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.conllu.gz"
    write_corpus([[("a", "X")]], path)
    with pytest.raises(SeqbpError, match=r"sentence 2.*cannot hold an empty sentence"):
        write_corpus([[("b", "X")], []], path)
    assert read_corpus(path) == [[("a", "X")]]
    with pytest.raises(SeqbpError, match="cannot tell a format"):
        write_corpus([], tmp_path / "a.txt")


def test_conllu_text_agrees_with_the_words_and_their_spaces():
    spaced = Sentence(["Hi", "!"])
    joined = Sentence(["Hi", "!", "Go"], columns={"misc": ["A=b|SpaceAfter=No", "NotSpaceAfter=No", "SpaceAfter=No"]})
    assert Writer("conllu").render(spaced, ["X"] * 2).startswith("# sent_id = 1\n# text = Hi !\n1\t")
    assert Writer("conllu").render(joined, ["X"] * 3, [1] * 3).startswith("# sent_id = 1\n# text = Hi! Go\n1\t")


@pytest.mark.parametrize(("given", "written"), [("1.1:obj", "1:orphan"), ("1:obl:2.5:x", "1:obl:2.5:x")])
def test_conllu_has_no_edge_from_an_empty_node_that_is_not_written(given, written):
    sentence = Sentence(["a", "b"], heads=[0, 1], relations=["root", "orphan"], columns={"deps": ["0:root", given]})
    rows = Writer("conllu").render(sentence, ["X", "X"]).splitlines()[2:4]
    assert [row.split("\t")[8] for row in rows] == ["0:root", written]


def test_conllu_has_spaces_only_in_words_lemmas_and_misc(save):
    record = next(open_input(save("a.conllu", "1\ta b" + "\t_" * 8 + "\n\n")))
    for item in record, record.sentence:
        with pytest.raises(SeqbpError, match="cannot hold the token or tag 'A B'"):
            Writer("conllu").render(item, ["A B"])
    assert "1\ta b\tA B\t_" in Writer("conllu", "lemma").render(record.sentence, ["A B"])


def test_a_conllu_column_is_named_in_any_case():
    assert "1\ta\t_\t_\tDT\t" in Writer("conllu", "XPOS").render(Sentence(["a"]), ["DT"])


def test_conllu_plus_with_other_columns_cannot_share_an_output(save, retag):
    plain = save("a.conllu", "1\ta" + "\t_" * 8 + "\n\n")
    plus = save("b.conllup", "# global.columns = ID FORM UPOS\n1\ta\tX\n\n")
    with pytest.raises(SeqbpError, match=r"b\.conllup is laid out unlike"):
        retag([plain, plus])
