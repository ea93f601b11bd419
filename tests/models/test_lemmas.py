import io
import itertools
import pickle
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import seqbp
from seqbp import Sentence, SeqbpError
from seqbp._support.archive import read_archive, write_archive
from seqbp.features.batch import Batch
from seqbp.models.lemmas import rules
from seqbp.models.lemmas.model import Lemmatizer, best_lemmas
from seqbp.models.lemmas.training import train_lemmatizer


def train(tokens, names=("upos",)):
    """From (word, tag, lemma), in sentences of three."""
    words, tags, lemmas = map(list, zip(*tokens))
    batch = Batch([words[at : at + 3] for at in range(0, len(words), 3)])
    return train_lemmatizer(batch, lemmas, dict.fromkeys(names, tags), np.random.default_rng(0))


def sentence(words, tags):
    words = words.split() if isinstance(words, str) else words
    return Sentence(words, columns={"upos": tags.split() if " " in tags else [tags] * len(words)})


def saved_and_loaded(fields):
    file = io.BytesIO()
    write_archive(file, fields, True)
    return Lemmatizer.load(read_archive(file, "model"))


@pytest.fixture(scope="module")
def tokens():
    """An invented language with suffixes, a prefix, an infix, a stem change, names and irregular words."""
    rng, tokens = np.random.default_rng(0), []
    for first, last in itertools.product(["b", "d", "fl", "kr", "m", "schl", "tr"], "bdfklmp"):
        tokens += [
            (f"ge{first}a{last}t", "VERB", f"{first}a{last}en"),
            (f"aufge{first}o{last}t", "VERB", f"auf{first}o{last}en"),
            (f"{first}äu{last}e", "NOUN", f"{first}au{last}"),
            (f"{first}é{last}s", "NOUN", f"{first}é{last}"),
            (f"{first}o{last}s".title(), "NOUN", f"{first}o{last}"),
            (f"{first}u{last}s".title(), "PROPN", f"{first}u{last}s".title()),
            (f"{first}i{last}s".upper(), "PROPN", f"{first}i{last}s".title()),
        ]
    tokens += [("went", "VERB", "go"), ("saw", "VERB", "see"), ("saw", "NOUN", "saw"), ("us", "PROPN", "U.S.")] * 10
    tokens += [("lay", "VERB", "lie")] * 45 + [("lay", "VERB", "lay")] * 15 + [("gap", "NOUN", None)] * 5
    return [tokens[at] for at in rng.permutation(len(tokens))]


@pytest.fixture(scope="module")
def lemmatizer(tokens):
    return train(tokens)


@pytest.mark.parametrize(
    ("word", "tag", "lemma"),
    [
        ("gestrart", "VERB", "straren"),
        ("aufgeport", "VERB", "aufporen"),
        ("spräune", "NOUN", "spraun"),
        ("prérs", "NOUN", "prér"),
        ("Prors", "NOUN", "pror"),
        ("Prurs", "PROPN", "Prurs"),
        ("PRIRS", "PROPN", "Prirs"),
        ("went", "VERB", "go"),
        ("Went", "VERB", "go"),
        ("saw", "VERB", "see"),
        ("saw", "NOUN", "saw"),
        ("us", "PROPN", "U.S."),
        ("gap", "NOUN", "gap"),
    ],
)
def test_lemmas_of_new_and_known_words(lemmatizer, word, tag, lemma):
    for form in "NFC", "NFD":
        assert lemmatizer.lemmatize(sentence([unicodedata.normalize(form, word)], tag)) == [lemma]


def test_a_word_that_nothing_fits_is_returned_as_given(lemmatizer):
    words = [
        "",
        "Москва",
        "и\u0306",
        "東京",
        "3,000",
        "😀",
        "http://a.b/Dogs",
        "www.a.b/dogs",
        "me@dogs",
        "a\0s",
        "\ud800",
    ]
    assert lemmatizer.alternatives(sentence(words, "NOUN")) == [{word: 1.0} for word in words]
    assert lemmatizer.lemmatize(sentence([], "NOUN")) == lemmatizer.alternatives(sentence([], "NOUN")) == []


def test_long_tokens_are_quick(tokens):
    long = "ab" * 200_000
    start = time.process_time()
    lemmatizer = train([*tokens, (f"x{long}y", "X", f"z{long}"), ("a", "X", long), ("", "X", "a")])
    assert lemmatizer.lemmatize(sentence([long + "éds"], "NOUN")) == [long + "éd"]
    assert time.process_time() - start < 60  # which leaves time to compile, and none for a quadratic step


def test_dotless_i_is_learnt():
    stems = ["".join(each) for each in itertools.product("klmr", "aeou", "kst")]
    pairs = [("I", "ı"), ("İ", "i")]
    turkish = train([(f"{big}{stem}lar", "NOUN", small + stem) for stem in stems for big, small in pairs])
    assert turkish.lemmatize(sentence("Irmaklar İlmeklar KIRIKLAR", "NOUN")) == ["ırmak", "ilmek", "kırık"]
    other = train([(f"I{stem}s", "NOUN", f"i{stem}") for stem in stems])
    assert other.lemmatize(sentence("Items", "NOUN")) == ["item"]


def test_an_unseen_chain_of_suffixes_is_cut_from_a_known_lemma():
    rng = np.random.default_rng(0)
    stems = ["".join(each) for each in itertools.product("klmr", "aeou", "kst")]
    endings = ("".join(rng.choice(list("bcdfgin"), 5)) for _ in itertools.count())
    lemmatizer = train([(stem + next(endings), "VERB", stem) for _ in range(5) for stem in stems])
    assert lemmatizer.lemmatize(sentence("kasyyyyy", "VERB")) == ["kas"]


def test_every_rule_of_a_pair_gives_its_lemma():
    """A lemmatiser of one pair has no other rule to hide behind."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        word, lemma = ("".join(rng.choice(list("abAB’é"), rng.integers(1, 7))) for _ in range(2))
        assert lemma in train([(word, "X", lemma)]).alternatives(sentence([word], "X"), 1e-9)[0], word


@pytest.mark.parametrize("copies", [1, 5, 200])
def test_a_tiny_corpus_is_remembered(copies):
    lemmatizer = train([("Geese", "NOUN", "goose"), ("flew", "VERB", "fly"), ("South", "ADV", "south")] * copies)
    assert lemmatizer.lemmatize(sentence("Geese flew South", "NOUN VERB ADV")) == ["goose", "fly", "south"]


def test_probabilities(lemmatizer):
    words = sentence("lay Prors saw lay", "VERB NOUN NOUN VERB")
    every = lemmatizer.alternatives(words, 1e-12)
    assert every[0]["lie"] == pytest.approx(0.75, abs=0.1)
    assert every[0]["lay"] == pytest.approx(0.25, abs=0.1)
    for chances, likely in zip(every, lemmatizer.alternatives(words, 0.05)):
        assert list(chances.values()) == sorted(chances.values(), reverse=True)
        assert 0.9 < sum(chances.values()) <= 1
        assert likely == {lemma: chance for lemma, chance in chances.items() if chance >= 0.05}
    lemmas, chances = best_lemmas(lemmatizer, Batch([["saw"], [], words]), {"upos": ["VERB", *words.columns["upos"]]})
    assert list(zip(lemmas, chances))[1:] == [next(iter(each.items())) for each in every]
    assert [list(each) for each in lemmatizer.alternatives(words, 1)] == [[lemma] for lemma in lemmas[1:]]


def test_overrides_win_and_are_saved(lemmatizer):
    words = sentence("saw saw cafe\u0301s 12 went", "VERB NOUN NOUN NUM VERB")
    changed = lemmatizer.overriding({"saw": "a", "12": "b"}).overriding({("saw", "NOUN"): "c", "cafés": "d"})
    expected = [{"a": 1.0}, {"c": 1.0}, {"d": 1.0}, {"b": 1.0}, lemmatizer.alternatives(words)[4]]
    for each in changed, saved_and_loaded(changed.saved()), pickle.loads(pickle.dumps(changed)):
        assert each.alternatives(words) == expected
        assert each.lemmatize(words) == ["a", "c", "d", "b", "go"]
    assert lemmatizer.lemmatize(words)[:2] == ["see", "saw"]


@pytest.mark.parametrize("bad", [["a"], {"a": None}, {"a": ""}, {1: "a"}, {("a",): "a"}, {("a", None): "a"}])
def test_malformed_overrides_are_refused(lemmatizer, bad):
    with pytest.raises(SeqbpError, match=r"word or \(word, upos\)"):
        lemmatizer.overriding(bad)


def test_without_columns(tokens):
    lemmatizer = train(tokens, ())
    assert lemmatizer.columns == ()
    assert lemmatizer.overriding({"a": "b"}).lemmatize(Sentence(["went", "prérs", "a"])) == ["go", "prér", "b"]
    with pytest.raises(SeqbpError, match="reads no upos"):
        lemmatizer.overriding({("a", "DET"): "b"})


def test_bad_input(lemmatizer):
    for bad in Sentence(["saw"]), Sentence(["saw"], columns={"upos": [None]}), ["saw"]:
        with pytest.raises(SeqbpError, match="column 'upos'"):
            lemmatizer.lemmatize(bad)
    with pytest.raises(SeqbpError, match="threshold"):
        lemmatizer.alternatives(sentence("saw", "VERB"), 0)
    with pytest.raises(SeqbpError, match="no lemmas"):
        train([("saw", "VERB", None)])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("columns", lambda _: ["deprel"]),
        ("rules", lambda old: old[1:]),
        *[
            ("rules", lambda old, rule=rule: [*old[:-1], rule])
            for rule in (["a", rules.STEM], [rules.STEM * 2] * 2, ["a", "b" * 65], ["a", ""], ["a"], ["a", 1], "ab")
        ],
        ("support", lambda old: old[:, 1:]),
        ("levels", lambda old: old[:0]),
        ("keys", lambda old: old[1:]),
        ("weights", lambda old: old[:0]),
        ("weights", lambda old: old[1:]),
        ("letters", lambda _: 1),
        ("overrides", lambda _: [["a", [], "b"]]),
    ],
)
def test_damaged_files_are_refused(lemmatizer, name, damage):
    fields = lemmatizer.saved()
    with pytest.raises(SeqbpError, match="lemma"):
        saved_and_loaded(fields | {f"lemma_{name}": damage(fields[f"lemma_{name}"])})


def test_threads_and_retraining_agree(tokens, lemmatizer):
    sentences = [sentence([word, word + "s"], tag) for word, tag, _ in tokens]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train(tokens).alternatives, sentences)) == list(map(lemmatizer.alternatives, sentences))


def test_turkish_is_accurate_calibrated_and_small(data):
    def read(split):
        corpus = seqbp.read_corpus(data / f"ud/tr_imst-ud-{split}.conllu")
        names = "lemma", "upos", "feats"
        return Batch(corpus), {name: [value for each in corpus for value in each.columns[name]] for name in names}

    batch, columns = read("train")
    lemmatizer = train_lemmatizer(batch, columns["lemma"], columns, np.random.default_rng(0))
    batch, columns = read("dev")
    lemmas, chances = best_lemmas(lemmatizer, batch, columns)
    right = np.array(lemmas) == columns["lemma"]
    assert right.mean() > 0.96  # with gold tags
    assert np.abs(np.bincount((chances * 15).astype(int), right - chances)).sum() / len(right) < 0.02
    write_archive(file := io.BytesIO(), lemmatizer.saved(), True)
    assert file.tell() < 1.5e6
