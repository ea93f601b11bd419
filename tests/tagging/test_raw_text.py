"""Which tokeniser a model gets, and pipelines on raw text."""

import io
import pickle
import random
import re
from itertools import pairwise

import pytest

import seqbp
from seqbp.corpus import open_input
from seqbp.models.segmentation import windows
from seqbp.models.segmentation.treebank import written_text
from tests.samples import ROOT, pairs
from tests.ud_scorer import validation_errors

FRENCH = [pairs("Le/DET chat/NOUN dort/VERB dans/ADP la/DET maison/NOUN ./PUNCT")] * 3


def fields(sentences):
    return [(each.words, each.offsets, each.columns, each.confidence, each.multiwords) for each in sentences]


@pytest.fixture(scope="module")
def french(data):
    return seqbp.train_pipeline(seqbp.read_corpus(data / "ud/fr_sequoia-ud-train.conllu")[::4])


@pytest.fixture(scope="module")
def texts(sample):
    rng = random.Random(0)
    parts = [each.text for each in sample] + ["\n\n", "\r\n", " ", "😀", "- item\n", "www.example.org"]
    return ["", " \n", *(" ".join(rng.choices(parts, k=rng.randrange(8))) for _ in range(60))]


def test_the_contract(french):
    text = "L'homme va au marché.\n\nIl parle du chat."
    first, second = document = french(text)
    assert first.words == ["L'", "homme", "va", "à", "le", "marché", "."]
    assert first.offsets == [(0, 2), (2, 7), (8, 10), (11, 13), (11, 13), (14, 20), (20, 21)]
    assert first.columns["lemma"][:2] == ["le", "homme"] and first.tags == first.columns["upos"]
    assert set(first.columns) == set(first.confidence) == {"upos", "feats", "lemma"}
    assert second.text == "Il parle du chat."
    lines = document.to_conllu().split("\n")
    assert lines[:3] == ["# newpar", "# sent_id = 1", "# text = L'homme va au marché."]
    assert lines[3].endswith("\tSpaceAfter=No") and lines[6] == "4-5\tau" + "\t_" * 8
    assert french(text, multiwords=False)[0].words[3] == "au"


def test_the_bundled_pipeline_is_english():
    (sentence,) = seqbp.pipeline("en")("The children weren't running.")
    assert sentence.columns["lemma"] == ["the", "child", "be", "not", "run", "."]
    assert sentence.columns["xpos"] == ["DT", "NNS", "VBD", "RB", "VBG", "."]
    assert sentence.columns["feats"][1] == "Number=Plur"
    assert isinstance(seqbp.load("en"), seqbp.Tagger) and "CC BY-SA" in seqbp.pipeline("en").about["licence"]


def test_the_conllu_is_valid_and_gives_back_the_text(french, texts):
    for nlp, text in (seqbp.pipeline("en"), "\n\n".join(texts) + " I can't.Don't!"), (french, "(Au) chat, du\nchien."):
        conllu = nlp(text).to_conllu()
        assert validation_errors(conllu) == []
        assert " ".join(re.findall("# text = (.*)", conllu)).replace(" ", "") == "".join(text.split())


def test_a_sentence_with_no_space_after_it_says_so():
    blocks = seqbp.pipeline("en")("你好。再见。 Go.").to_conllu().strip().split("\n\n")
    assert [each.endswith("SpaceAfter=No") for each in blocks] == [True, False, False]


def test_raw_text_is_tokenised_and_then_annotated(toy_nlp, toy_gold):
    text = "".join(map(written_text, toy_gold))
    assert fields(toy_nlp(text)) == fields(toy_nlp.annotate(toy_nlp.tokenizer.tokenize(text)))


@pytest.mark.parametrize("workers", [1, 3])
def test_neither_reads_nor_workers_nor_neighbours_matter(texts, workers, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW", 1500)
    monkeypatch.setattr("seqbp.tagging.chunks.CHARACTERS", 2000)
    nlp, text, rng = seqbp.pipeline("en"), " ".join(texts), random.Random(0)
    assert list(map(fields, nlp.pipe(iter(texts), workers=workers))) == [fields(nlp(each)) for each in texts]
    cuts = [0, *sorted(rng.choices(range(len(text)), k=30)), len(text)]
    whole = fields(nlp(text))
    assert fields(nlp.stream((text[a:b] for a, b in pairwise(cuts)), workers=workers)) == whole
    assert fields(nlp.stream(io.StringIO(text, newline=""))) == whole


def test_pipe_is_lazy():
    def endless():
        while True:
            yield "It rains."

    assert next(seqbp.pipeline("en").pipe(endless()))[0].words == ["It", "rains", "."]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda nlp: nlp(["a", "list"]), "must be a string, not list"),
        (lambda nlp: nlp.stream(ROOT), "as strings, or as an open file"),
        (lambda nlp: nlp.pipe("one text"), "expected a list of texts"),
        (lambda nlp: list(nlp.pipe(["fine", 5])), "document 1 is not a string"),
        (lambda nlp: nlp.replacing(tokenizer="en"), "takes a Tokenizer"),
        (lambda nlp: seqbp.train(FRENCH, tokenizer="en"), "True, False or a Tokenizer"),
    ],
)
def test_wrong_arguments(toy_nlp, call, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        call(toy_nlp)


@pytest.mark.parametrize("kind", ["crf", "hmm", "tree"])
def test_a_tagger_carries_the_tokeniser_of_its_treebank(data, kind, tmp_path):
    corpus = seqbp.read_corpus(data / "ud/fr_sequoia-ud-dev.conllu")
    tagger = seqbp.train(corpus, kind)
    tagger.save(tmp_path / "fr")
    more = seqbp.train(corpus[:3], base=tagger)
    for each in tmp_path / "fr", pickle.loads(pickle.dumps(tagger)), tagger.constrained({"le": "DET"}), more:
        assert seqbp.tokenizer(each).tokenize("Il va au marché.")[0].words == ["Il", "va", "à", "le", "marché", "."]
    assert seqbp.train(corpus, kind, tokenizer=False).tokenizer is None
    assert (seqbp.train(corpus, kind, tokenizer=False).marginals(corpus[0]) == tagger.marginals(corpus[0])).all()


def test_a_model_without_one_refuses_raw_text_unless_it_is_lent_one(tmp_path):
    tagger = seqbp.train(FRENCH)
    tagger.save(tmp_path / "model")
    (tmp_path / "a.txt").write_text("Le chat dort.")
    nlp = seqbp.pipeline(tmp_path / "model")
    for call in nlp, lambda text: nlp.pipe([text]), lambda _: next(open_input(tmp_path / "a.txt", like=tagger)):
        with pytest.raises(seqbp.SeqbpError, match=r"cannot take raw text.*tokenizer="):
            call("Le chat dort.")
    assert nlp.annotate([["Le", "chat"]])[0].tags == ["DET", "NOUN"]
    assert nlp.replacing(tokenizer=seqbp.tokenizer("en"))("Le chat.")[0].tags == ["DET", "NOUN", "PUNCT"]


@pytest.mark.parametrize("size", [3, 30, None])
def test_english_is_told_from_the_words(data, size):
    sources = [*(data / "ud").glob("*-test.conllu"), "nltk:treebank", "nltk:brown:cj*", "nltk:conll2002:ned.testa"]
    for source in [*sources, "nltk:conll2002:esp.testa"]:
        tagger = seqbp.train(seqbp.read_corpus(source)[:size], "hmm", order=1, tokenizer=False)
        assert (tagger.tokenizer is not None) == bool(re.search("/en_|treebank|brown", str(source))), source


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/tagging/format_[12]/crf.seqbp")))
def test_an_old_english_model_takes_raw_text(path):
    assert seqbp.tokenizer(path) is seqbp.tokenizer("en")


def test_a_small_english_corpus_gets_the_bundled_tokeniser(sample):
    assert (
        seqbp.train(sample * 3, "hmm").tokenizer is seqbp.train_pipeline(sample[:20]).tokenizer is seqbp.tokenizer("en")
    )


def test_english_in_another_style_corrects_the_bundled_tokeniser():
    words = ["well-known", "long-term", "low-cost", "old-style", "high-end", "full-time"]
    corpus = [
        seqbp.Sentence(["It", "is", "a", word, "plan", "."], ["X"] * 6, text=f"It is a {word} plan.") for word in words
    ]
    (sentence,) = seqbp.train(corpus * 150, "hmm").tokenizer.tokenize("Dr. Lee can't see a well-known plan.")
    assert sentence.words == ["Dr.", "Lee", "ca", "n't", "see", "a", "well-known", "plan", "."]


def test_kept_words_are_saved_with_a_pipeline_or_alone(toy_nlp, tmp_path):
    keeping = toy_nlp.tokenizer.keeping(["a, b"])
    toy_nlp.replacing(tokenizer=keeping).save(tmp_path / "nlp")
    keeping.save(tmp_path / "alone")
    assert seqbp.pipeline(tmp_path / "nlp")("le a, b")[0].words == ["le", "a, b"]
    assert seqbp.tokenizer(tmp_path / "alone").kept == ("a, b",)
    for opener in seqbp.load, seqbp.pipeline:
        with pytest.raises(seqbp.SeqbpError, match="only a tokeniser"):
            opener(tmp_path / "alone")


def test_a_document_is_written_as_it_is_now_with_all_its_columns(tmp_path):
    document = seqbp.pipeline("en")("Dogs run.")
    seqbp.write_corpus(document, tmp_path / "out.csv")
    assert seqbp.read_corpus(tmp_path / "out.csv", "lemma")[0].tags == ["dog", "run", "."]
    document[0].columns["upos"] = ["X"] * 3
    assert document.to_conllu().count("\tX\t") == 3
