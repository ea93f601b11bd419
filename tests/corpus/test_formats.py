"""Every format, as people save it, gives the same sentences as its clean twin."""

import gzip
import json
import random
import warnings

import pytest

from seqbp.corpus import Writer, open_input, read_corpus
from seqbp.errors import SeqbpError

TWIN = [
    [("Zoë", "PROPN"), ("naps", "VERB"), (",", "PUNCT"), ("NA", "X"), (".", "PUNCT")],
    [("#", "SYM"), ("null", "ADJ"), ('"', "PUNCT"), ("1/2", "NUM"), ("_", "SYM"), ("!", "PUNCT")],
]


def rows(row, gap="\n", top=""):
    """`row` is a template over the word, tag, token number and sentence number."""
    blocks = [
        "".join(
            row.format(w=word, t=tag, i=i, s=s, q=quote(word), first=f"Sentence: {s}" * (i == 1)) + "\n"
            for i, (word, tag) in enumerate(sentence, 1)
        )
        for s, sentence in enumerate(TWIN, 1)
    ]
    return top + gap.join(blocks)


def quote(word):
    return '"' + word.replace('"', '""') + '"' if word in ',"' else word


def lines(render):
    return "".join(render(*zip(*sentence)) + "\n" for sentence in TWIN)


def as_json(values):
    return json.dumps(values, ensure_ascii=False)


def leaves(words, tags, gap=" "):
    return gap.join(f"({tag} {word})" for word, tag in zip(words, tags))


CONLLU_ROW = "{i}\t{w}\t_\t{t}\t_\t_\t0\troot\t_\t_"
FILES = {
    "a.conllu": rows(CONLLU_ROW, "\n# sent_id = 2\n", "# sent_id = 1\n"),
    "conllu.txt": rows(CONLLU_ROW),
    "conllx.conll": rows(CONLLU_ROW),
    "plus.conllup": rows("{i}\t{w}\t{t}", top="# global.columns = ID FORM UPOS\n"),
    "spaces.txt": rows("{w} {t}"),
    "tabs.txt": rows("{w}\t{t}"),
    "aligned.txt": rows("{w:12}{t}"),
    "tnt.tt": rows("{w}\t\t\t{t}", top="%% a comment\n%%\n"),
    "mixed.txt": rows("{w} \t {t} "),
    "docstart.txt": rows("{w} {t}", "\n-DOCSTART- -X- O\n\n", "-DOCSTART- -X- O\n\n"),
    "markup.txt": rows("{w}\t{t}", "</s>\n<g/>\n<s>\n", '<text id="a">\n<s>\n') + "</s>\n</text>\n",
    "comments.txt": rows("{w}\t{t}", "\n# the second\n", "# text = one\n"),
    "numbered.txt": rows("{i}\t{w}\t{t}"),
    "restarts.txt": rows("{i}\t{w}\t{t}", ""),
    "header.txt": rows("{t} {w}", top="POS Token\n"),
    "plain.tsv": rows("{w}\t{t}"),
    "ids.tsv": rows("{s}\t{w}\t{t}", "", "sent_id\tword\ttag\n"),
    "excel.tsv": rows("{s}\t{q}\t{t}", "", "My corpus\t\t\n\nsentence\tword\ttag\n"),
    "ids.csv": rows("{s},{q},{t}", "", "sentence_id,word,tag\n"),
    "csv.txt": rows("{s},{q},{t}", "", "sentence_id,word,tag\n"),
    "first.csv": rows("{first},{q},{t}", "", "Sentence #,Word,POS\n"),
    "semicolons.csv": rows("{s};{q};{t}", "", "sep=;\nid;token;upos\n"),
    "title.csv": rows("{s}, {q}, {t}", "", "Corpus, draft 2\n\nsentence, word, tag\n"),
    "pandas.csv": rows("{i},{s},{q},{t}", "", ",sentence,word,category\n"),
    "gaps.csv": rows("{q},{t}", ",\n", "word,tag\n"),
    "bare.csv": rows("{q},{t}"),
    "bare-ids.csv": rows("{s},{q},{t}", ""),
    "slash.txt": lines(lambda words, tags: " ".join(map("/".join, zip(words, tags)))),
    "underscore.txt": lines(lambda words, tags: "\t" + "  ".join(map("_".join, zip(words, tags)))),
    "a.jsonl": lines(lambda words, tags: as_json({"tokens": words, "tags": tags})),
    "jsonl.txt": lines(lambda words, tags: as_json({"id": 1, "words": words, "pos_tags": tags})),
    "a.mrg": lines(lambda words, tags: "( (S (-NONE- *)\n  " + leaves(words, tags, "\n  ") + ") )"),
    "one-line.txt": lines(lambda words, tags: f"(S {leaves(words, tags)})").replace("\n", " ", 1),
}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "doubled cr": lambda text: text.replace("\n", "\r\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: (text.replace("\n\n", "\n \n\t\n\n") + "\n\n").encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_as_its_twin_however_it_was_saved(name, save):
    for how, encode in SAVED_AS.items():
        path = save(name, encode(FILES[name]))
        assert read_corpus(path) == TWIN, how
        assert [record.sentence for record in open_input(path)] == TWIN, how
    assert read_corpus(save(name + ".gz", gzip.compress(FILES[name].encode()))) == TWIN
    for encoding in "latin-1", "utf-16":
        path = save(name, FILES[name].encode(encoding))
        assert read_corpus(path, encoding=encoding) == TWIN
        with pytest.raises(SeqbpError, match=f"{name}.*`encoding=`"):
            read_corpus(path)


@pytest.mark.parametrize("name", FILES)
def test_unusual_characters_stay_inside_their_word(name, save):
    for word in "Zoe\u0308", "Z\xa0e", "Z\x85e", "Z\u2028e":
        text = FILES[name].replace("Zoë", word)
        assert read_corpus(save(name, text))[0].words[0] == word


@pytest.mark.parametrize("name", FILES)
def test_each_token_knows_its_line(name, save):
    text = FILES[name].split("\n")
    first, second = read_corpus(save(name, FILES[name]))
    assert "naps" in text[first.source.lines[1] - 1]
    assert "1/2" in text[second.source.lines[3] - 1]


@pytest.mark.parametrize("name", FILES)
def test_tagging_keeps_the_format_and_reads_back(name, save, retag):
    tagged = read_corpus(save(name, retag(save(name, FILES[name]))))
    assert tagged == [[(word, f"T{i}") for i, (word, _) in enumerate(each, 1)] for each in TWIN]


@pytest.mark.parametrize("name", FILES)
def test_writing_the_same_tags_changes_no_character(name, save):
    generator = random.Random(0)
    text = "".join(line + generator.choice(["\n", "\r\n"]) for line in FILES[name].split("\n"))
    writer = Writer()
    assert "".join(writer.render(each, each.sentence.tags) for each in open_input(save(name, text))) == text


@pytest.mark.parametrize("name", FILES)
def test_chunk_boundaries_change_nothing(name, save, retag, request):
    text = FILES[name]
    top = text[: text.rfind("\n", 0, text.index("Zo")) + 1] if "tsv" in name or "csv" in name else ""
    gap = "" if name in ("restarts.txt", "bare-ids.csv") else "\n"
    path = save(name, (top + (text.removeprefix(top) + gap) * 30).replace("\n", "\r\n"))
    whole, tagged = read_corpus(path), retag(path)
    request.getfixturevalue("small_chunks")
    assert read_corpus(path) == whole == TWIN * 30
    assert [list(each.source.lines) for each in read_corpus(path)] == [list(each.source.lines) for each in whole]
    assert retag(path) == tagged


def mutate(data, generator):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(data) + 1)
        end = start + generator.choice([0, 1, 1, 5, 30, 1000])
        noise = [b"", data[start:end] * 2, generator.randbytes(1), b"null", b"\\ud800", "²".encode()]
        data = data[:start] + generator.choice(noise + [bytes([c]) for c in b'\t\n\r "(),/_#0-.[{']) + data[end:]
    return data


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_result_or_one_clear_line(name, save, retag):
    generator = random.Random(name)
    for _ in range(60):
        path = save(name, mutate(FILES[name].encode(), generator))
        for use in (read_corpus, lambda path: retag(path, generator.choice([None, "jsonl", "conllu"])).encode()):
            try:
                with warnings.catch_warnings(action="ignore"):
                    use(path)
            except SeqbpError as error:
                assert "\n" not in str(error)
                assert name in str(error)
