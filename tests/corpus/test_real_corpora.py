"""Against the conllu package, nltk's readers and the UD validator's files."""

import zipfile

import nltk
import pytest

from seqbp.corpus import Writer, as_corpus, open_input, read_corpus
from seqbp.errors import SeqbpError


def reference(path):
    conllu = pytest.importorskip("conllu")
    with path.open(encoding="utf-8") as file:
        sentences = conllu.parse_incr(file, fields=["id", "form", "lemma", "upos"])
        words = [[word for word in each if isinstance(word["id"], int)] for each in sentences]
    return [[(word["form"], word["upos"].strip("_") or None) for word in each] for each in words if each]


def test_treebanks_equal_the_conllu_package_and_rewrite_unchanged(data):
    for path in [*(data / "ud").glob("*-dev.conllu"), *(data / "conllu-cases/valid").iterdir()]:
        assert read_corpus(path) == reference(path), path
        writer = Writer()
        text = "".join(writer.render(record, record.sentence.tags) for record in open_input(path))
        assert text.encode() == path.read_bytes(), path


def test_invalid_conllu_is_refused_by_line_or_has_every_word(data):
    refused = set()
    for path in (data / "conllu-cases").glob("invalid*/*"):
        rows = [line.split("\t") for line in path.read_text("utf-8").split("\n")]
        try:
            found = [word for record in open_input(path) for word in record.sentence.words]
        except SeqbpError as error:
            assert f"{path.name}, line" in str(error)
            refused.add(path.stem)
        else:
            assert found == [row[1] for row in rows if row[0].strip().isdigit()], path
    assert {"duplicate-id", "nonsequential-id", "empty-field", "extra-field", "invalid-head"} <= refused
    assert not {"non-unix-newline", "missing-final-line", "extra-empty-line", "multiple-roots"} & refused


@pytest.mark.parametrize(
    ("name", "folder", "file", "options"),
    [
        ("conll2000", "conll2000", "test.txt", {"column": 2}),
        ("conll2002", "conll2002", "ned.testa", {"column": 2}),
        ("brown", "brown", "ca01", {}),
        ("treebank", "treebank/combined", "wsj_0003.mrg", {"traces": True}),
        ("treebank_chunk", "treebank/tagged", "wsj_0003.pos", {}),
        ("dependency_treebank", "dependency_treebank", "wsj_0003.dp", {}),
    ],
)
def test_raw_files_give_the_words_of_nltks_readers(name, folder, file, options, data, tmp_path):
    with zipfile.ZipFile(data / f"nltk_data/corpora/{folder.partition('/')[0]}.zip") as archive:
        path = archive.extract(f"{folder}/{file}", tmp_path)
    found = [(word, tag.upper()) for sentence in read_corpus(path, **options) for word, tag in sentence]
    assert found == [(word, tag.upper()) for word, tag in getattr(nltk.corpus, name).tagged_words(file)]


@pytest.mark.parametrize(("name", "file"), [("brown", "cr09"), ("treebank", "wsj_0003.mrg")])
def test_a_named_corpus_equals_nltks_own(name, file, data):
    reader = getattr(nltk.corpus, name)
    assert read_corpus(f"nltk:{name}:{file}") == as_corpus(reader.tagged_sents(file)) == list(reader.tagged_sents(file))
    universal = list(reader.tagged_sents(file, tagset="universal"))
    assert read_corpus(f"nltk:{name}:{file}", tagset="universal") == universal
    assert read_corpus(reader.tagged_sents(file), tagset="universal") == universal


@pytest.mark.parametrize("source", ["conll2002:esp.testa", "conll2002:ned.testa", "dependency_treebank:wsj_000*"])
def test_tagsets_that_nltk_does_not_map(source, data):
    tags = [tag for sentence in read_corpus(f"nltk:{source}", tagset="universal") for tag in sentence.tags]
    assert tags.count("X") < 0.01 * len(tags)
    assert 0.2 < tags.count("NOUN") / len(tags) < 0.4


def test_chunk_columns_and_heads(data):
    corpus = read_corpus("nltk:conll2002:esp.testa", "ner")
    triples = nltk.corpus.conll2002.iob_sents("esp.testa")[0]
    assert (corpus.column, list(zip(corpus[0].words, corpus[0].columns["pos"], corpus[0].tags))) == ("ner", triples)
    graph = nltk.corpus.dependency_treebank.parsed_sents("wsj_0001.dp")[0]
    heads = read_corpus("nltk:dependency_treebank:wsj_0001.dp")[0].heads
    assert heads == [graph.nodes[address]["head"] for address in range(1, len(graph.nodes))]


def test_a_reader_object_and_a_file_with_penn_tags(data, save):
    assert as_corpus(nltk.corpus.treebank_chunk)[0].tags[0] == "NNP"
    assert read_corpus(save("a.txt", "Owls/NNS hoot/VBP"), tagset="universal")[0].tags == ["NOUN", "VERB"]
    assert read_corpus(save("a.txt", "Zoe/PROPN is/AUX"), tagset="universal")[0].tags == ["NOUN", "VERB"]
    with pytest.raises(SeqbpError, match="en-ptb lacks NAME"):
        read_corpus(save("a.txt", "Zoe/NAME"), tagset="universal")


def test_missing_data_names_the_command_that_fetches_it(monkeypatch, save):
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(SeqbpError, match=r"python -m nltk\.downloader timit$"):
        read_corpus("nltk:timit_tagged")
    with pytest.raises(SeqbpError, match=r"python -m nltk\.downloader universal_tagset$"):
        read_corpus(save("a.txt", "a/at"), tagset="universal")
    with pytest.raises(SeqbpError, match="did you mean 'brown'"):
        read_corpus("nltk:brwon")


def test_spanish_classes_agree_with_nltks_eagles_map(data):
    theirs = dict(line.split()[:2] for line in (data / "nltk_data/taggers/universal_tagset/es-eagles.map").open())
    tags = ["AQ", "CC", "DA", "Fc", "I", "NC", "PP", "RG", "SP", "VMI", "W", "Z"]
    corpus = read_corpus([[("a", tag) for tag in tags]], tagset="universal", source_tagset="conll2002")
    for tag, universal in zip(tags, corpus[0].tags):
        assert universal == next(coarse for fine, coarse in theirs.items() if fine[0].upper() == tag[0])


def test_the_penn_tags_of_web_text_map_to_the_universal_ones(data):
    path = data / "ud" / "en_ewt-ud-dev.conllu"
    penn, mapped = read_corpus(path, "xpos"), read_corpus(path, "xpos", "universal")
    found = {pair for old, new in zip(penn, mapped) for pair in zip(old.tags, new.tags)}
    assert {("HYPH", "."), ("ADD", "X"), ("NN", "NOUN")} <= found
