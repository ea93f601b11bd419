import io
import pickle
import random
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest

import seqbp
from seqbp._support.archive import read_archive, write_archive
from seqbp.corpus.sentence import Multiword, Sentence
from seqbp.errors import SeqbpError
from seqbp.models.segmentation import windows
from seqbp.models.segmentation.constraints import KeptWords
from seqbp.models.segmentation.model import Passage
from seqbp.models.segmentation.tokenizer import read_tokenizer, tokenizer_fields
from seqbp.models.segmentation.training import train_tokenizer
from seqbp.models.segmentation.treebank import records_spacing
from tests.samples import run_python

WHOLE = [
    "https://example.org/a-b?x=1&y=2", "www.example.org/Cat_(film)", "https://zh.example.org/wiki/中文", "example.com",
    "jo.o'hara+tag@mail.example.org", "@jo_h", "@élise", "#today",
    "youtu.be/dQw4w9WgXcQ", "spiegel.de", "bit.ly/3xYz", "@2pac", "#2024goals", "a_b%c@x.org",
    "👩‍👩‍👧", "👍🏽", "❤️", "🇫🇷", "H₂O", "5m²",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", "1️⃣", "soft\u00adhyphen", "cafe\u0301s",
]  # fmt: skip
PARTS = [
    *"aAİß1.,!?'’\"`()-_/:@#&…。中ไก²   \n\n\r\x00\x1c\x1f\x85\u2029\ufeff\u200b\u0301\u200d\ud800👍🇫\U00020000",
    *["n't", "etc.", "www.", ".com", "[1]", ":)", "\n- ", "\n1. ", "The ", " du ", "ha noi", "It is. "],
]


def marked_sentence(marked):
    """Tokens are cut at spaces and |, and _ is a space in a word. `du=de+le` is a multiword token."""
    words, misc, multiwords = [], [], []
    for token, gap in re.findall(r"([^ |]+)([ |]?)", marked):
        form, _, parts = token.replace("_", " ").partition("=")
        cell, parts = "SpaceAfter=No" if gap == "|" else "_", (parts or form).split("+")
        if parts[1:]:
            multiwords.append(Multiword(len(words), len(words) + len(parts), form, {"misc": cell}))
        words += parts
        misc += ["_"] * len(parts) if parts[1:] else [cell]
    return Sentence(words, columns={"misc": misc}, multiwords=multiwords)


def trained(*marked, **options):
    corpus = random.Random(0).choices(list(map(marked_sentence, marked)), k=60 * len(marked))
    return train_tokenizer(corpus, np.random.default_rng(0), **options)


def words_of(tokenizer, text, **options):
    return [word for sentence in tokenizer.tokenize(text, **options) for word in sentence.words]


def fields(sentences):
    return [(each.words, each.offsets, each.text, each.multiwords, each.comments) for each in sentences]


def random_texts(count, longest):
    rng = random.Random(0)
    return ["".join(rng.choices(PARTS, k=rng.randrange(longest))) for _ in range(count)]


def reloaded(saved):
    file = io.BytesIO()
    write_archive(file, saved, True)
    return read_tokenizer(read_archive(file, "model"))


@pytest.fixture(scope="module")
def small(sample):
    return train_tokenizer(sample, np.random.default_rng(0))


@pytest.fixture(scope="module")
def french():
    return trained(
        "Il parle du=de+le chat|.", "Elle voit des chats|.", "La fin des=de+les chats|, à ha_noi|.", "L'|ami dort|."
    )


@pytest.fixture(scope="module")
def chinese():
    return trained("我们|喜欢|北京|。|", "他|喜欢|我们|。|", "北京|很|大|，|他|很|高兴|。|")


@pytest.fixture(scope="module", params=["small", "french", "chinese"])
def any_language(request):
    return request.getfixturevalue(request.param)


def assert_sentences(tokenizer, marked):
    found = [sentence.text for sentence in tokenizer.tokenize(marked.replace("|", ""))]
    assert found == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("word", WHOLE)
def test_what_stays_whole_in_every_language(any_language, word):
    assert word in words_of(any_language, f"Il voit {word} la fin.")
    assert word in words_of(any_language, f"他喜欢，{word}。")


def test_topics_without_spaces_and_addresses_in_backticks(any_language):
    assert {"#東京", "@张三", "www.example.org/a"} <= set(words_of(any_language, "#東京 @张三，`www.example.org/a`"))


def test_emoji_and_addresses_part_from_their_neighbours(any_language):
    assert words_of(any_language, "go👍🏽❤️🇫🇷🇩🇪go") == ["go", "👍🏽", "❤️", "🇫🇷", "🇩🇪", "go"]
    assert words_of(any_language, "他https://example.org/a他jo@example.org他")[1::2] == [
        "https://example.org/a",
        "jo@example.org",
    ]


@pytest.mark.parametrize(
    "marked",
    [
        "1. Wash the rice\n|2. Boil the water",
        "to do:\n|- eggs\n|- milk and\n  honey\r\n|• tea",
        "Steps:\n|2. Open it",
        "steps\n|a) wash\n|b) boil\n\n|steps\n|1. wash\n|1. boil",
        "A title\n\n|A heading\r\n \t\r\n|Ask Dr.\r\r|Who\u2029|else",
    ],
)
def test_lists_and_blank_lines_in_every_language(any_language, marked):
    assert_sentences(any_language, marked)


def test_a_footnote_mark_stays_with_its_sentence(french, chinese):
    assert_sentences(french, "Elle voit des chats.[12]² |Il parle du chat.")
    assert_sentences(chinese, "他喜欢北京。[1]|北京很大。")
    assert words_of(french, "L'ami¹ dort.") == ["L'", "ami", "¹", "dort", "."]


def test_wrapping_and_the_style_of_quotes_change_nothing(small, sample):
    text = " ".join(sentence.text for sentence in sample[:60])
    found = [sentence.offsets for sentence in small.tokenize(text)]
    for other in re.sub(r" (?=[a-z]{3})", "\n", text), text.replace("'", "’").replace('"', "”"):
        assert [sentence.offsets for sentence in small.tokenize(other)] == found


def test_a_script_without_spaces(chinese):
    found = [each.words for each in chinese.tokenize("他喜欢北京。我们很高兴。")]
    assert found == [["他", "喜欢", "北京", "。"], ["我们", "很", "高兴", "。"]]


def test_multiword_tokens_depend_on_context_and_keep_their_case(french):
    first, second, third = french.tokenize("Elle voit des chats. La fin des chats, à ha\r\nnoi.\n\nIl parle DU chat.")
    assert first.words == ["Elle", "voit", "des", "chats", "."]
    assert second.words == ["La", "fin", "de", "les", "chats", ",", "à", "ha noi", "."]
    assert second.offsets[2:4] == [(28, 31)] * 2 and second.multiwords == [Multiword(2, 4, "des")]
    assert third.words[2:4] == ["DE", "LE"]
    assert [list(each.comments) for each in (first, second, third)] == [["# newpar"], [], ["# newpar"]]
    assert words_of(french, "Du chat.") == ["De", "le", "chat", "."]
    assert words_of(french, "Du chat.", multiwords=False) == ["Du", "chat", "."]


def test_affixes_come_off_unseen_words_at_either_end():
    stems = ["bayit", "sefer", "yeled", "kelev", "gan"]
    suffixes = trained(*(f"Bu {stem}dir={stem}+dir ve {stem}|." for stem in stems))
    prefixes = trained(*(f"Ze ha{stem}=ha+{stem} ve {stem}|." for stem in stems))
    assert words_of(suffixes, "Bu okuldir ve okul.") == ["Bu", "okul", "dir", "ve", "okul", "."]
    assert words_of(prefixes, "Ze hamelek ve melek.") == ["Ze", "ha", "melek", "ve", "melek", "."]


def test_offsets_are_shared_or_exact(small):
    text = "\ufeffI can’t.\r\n\r\nGo\u200bon"
    first, second = small.tokenize(text, exact_offsets=True)
    assert first.words == ["I", "ca", "n’t", "."]
    assert first.offsets == [(1, 2), (3, 5), (5, 8), (8, 9)]
    assert second.offsets == [(13, 15), (16, 18)]
    assert small.tokenize(text)[0].offsets == [(1, 2), (3, 8), (3, 8), (8, 9)]


def test_a_treebank_with_spaces_around_its_signs_reads_ordinary_text():
    tokenizer = trained("Anh ra ngoài , tôi đi .", "Ông nói ( rồi ) , có 1,5 ở TP.HCM .")
    assert words_of(tokenizer, "Tôi ra ngoài, anh đi.") == ["Tôi", "ra", "ngoài", ",", "anh", "đi", "."]


def test_spacing_may_come_from_the_text_alone():
    sentence = Sentence(["L'", "ami", "dort", "."], text="L'ami dort.")
    assert records_spacing([sentence]) and records_spacing([marked_sentence("a|.")])
    assert not records_spacing([Sentence(["a", "."]), marked_sentence("a .")])
    assert words_of(train_tokenizer([sentence] * 50, np.random.default_rng(0)), sentence.text) == sentence.words


def assert_covers(text, sentences):
    spans = [span for sentence in sentences for span in sentence.offsets]
    plain = re.sub("[\ufeff\u200b]", " ", text)
    assert [word for each in sentences for word in each.words] == [" ".join(plain[a:b].split()) for a, b in spans]
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(plain[a:b] for a, b in spans).split()) == "".join(plain.split())
    assert not any(plain[a].isspace() or plain[b - 1].isspace() for a, b in spans)
    assert all(each.text == text[each.offsets[0][0] : each.offsets[-1][1]] for each in sentences)


def test_every_character_is_in_exactly_one_token(any_language):
    spaces = "".join(f"a{chr(code)}" for code in range(0x3100) if chr(code).isspace() or code < 32)
    for text in ["", " \r\n\n\ufeff", spaces, *random_texts(500, 25)]:
        assert_covers(text, any_language.keeping(["a 1", ".["]).tokenize(text, multiwords=False))


def test_exact_offsets_slice_the_text(small):
    for text in random_texts(300, 40):
        assert_covers(text, small.tokenize(text, exact_offsets=True))


def test_many_texts_are_each_tokenised_alone(any_language):
    texts = random_texts(300, 25)
    alone = [fields(any_language.tokenize(text)) for text in texts]
    assert list(map(fields, any_language.tokenize_many(iter(texts)))) == alone
    assert any_language.tokenize_many([]) == []


@pytest.mark.parametrize("window", [40, 150, windows.WINDOW])
def test_the_result_does_not_depend_on_the_reads(small, monkeypatch, window):
    monkeypatch.setattr(windows, "WINDOW", window)
    monkeypatch.setattr(windows, "_MARGIN", 10)
    rng = random.Random(0)
    for text in random_texts(40, 300):
        whole = small.tokenize(text, exact_offsets=True)
        assert_covers(text, whole)
        cuts = [0, *sorted(rng.choices(range(len(text) + 1), k=8)), len(text)]
        for reads in text, [text[start:stop] for start, stop in pairwise(cuts)]:
            assert fields(small.stream(reads, exact_offsets=True)) == fields(whole)
        paragraphs = [each.words for part in re.split("(?<=\n\n)", text) for each in small.tokenize(part)]
        assert paragraphs == [each.words for each in whole]


def test_windows_leave_no_trace_in_a_long_paragraph(french):
    found = french.tokenize("Elle voit des chats. " * 15_000)
    assert [each.text for each in found] == ["Elle voit des chats."] * 15_000
    assert sum(bool(each.comments) for each in found) == 1


@pytest.mark.parametrize(
    "unit", ["a", "1", "a.", "re-", "1,", "a'", "www.(", ". ", "\n", "\u0301", "a ", "中", "a@", "🇫"]
)
def test_long_repetitive_text_is_cut_at_the_limits(small, unit):
    text = unit * (25_000 // len(unit)) + "x"
    found = small.tokenize(text, multiwords=False)
    assert_covers(text, found)
    assert max(map(len, found)) <= 10_000 and max(len(word) for each in found for word in each.words) <= 10_000


@pytest.mark.parametrize("unit", ["x", " ", "abcdefghijklmnopqrstuvw "])
def test_streaming_takes_constant_memory(small, unit):
    def peak(reads):
        tracemalloc.start()
        try:
            for _ in small.stream([unit * (100_000 // len(unit))] * reads):
                pass
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small.tokenize("I can't.")
    assert peak(40) < peak(8) + 1_000_000


def test_boundaries_are_the_marginals_of_all_segmentations(small):
    text = "No. 5 is. So"
    potentials = small._model.potentials(Passage.of(text, KeptWords([])))
    paths, gaps = np.array(list(product(range(3), repeat=7))), np.arange(7)
    edges = potentials.transitions.tables[potentials.types[1:], paths[:, :-1], paths[:, 1:]]
    weights = np.exp(potentials.scores[gaps, paths].sum(axis=1) + edges.sum(axis=1))
    offsets, tokens, sentences = zip(*small.boundaries(text))
    assert offsets == (2, 3, 5, 8, 9, 12)
    assert tokens == pytest.approx(weights @ (paths[:, 1:] > 0) / weights.sum())
    assert sentences == pytest.approx(weights @ (paths[:, 1:] == 2) / weights.sum())


def test_kept_words_are_whole_and_saved(small, chinese):
    keeping = reloaded(tokenizer_fields(small.keeping(["C++", "New York", "can't"]).keeping(["approx."])))
    (sentence,) = keeping.tokenize("I can't use c++ in New\nYork, for approx. five New Yorkers.")
    assert "|".join(sentence.words) == "I|can't|use|c++|in|New York|,|for|approx.|five|New|Yorkers|."
    assert small.kept == () and keeping.kept == ("C++", "New York", "can't", "approx.")
    assert words_of(chinese.keeping(["很大", "大北京"]), "北京很大北京。") == ["北京", "很大", "北京", "。"]


def test_copies_and_threads_give_the_same_answers(any_language):
    texts = random_texts(40, 200)
    expected = [fields(any_language.tokenize(text)) for text in texts]
    for copy in reloaded(tokenizer_fields(any_language)), pickle.loads(pickle.dumps(any_language)):
        with ThreadPoolExecutor(4) as pool:
            assert list(map(fields, pool.map(copy.tokenize, texts))) == expected


def test_damaged_parts_are_refused(french):
    saved = tokenizer_fields(french)
    damage = [
        ("tokenizer_slot_steps", saved["tokenizer_slot_steps"] + 2**19),
        ("tokenizer_slot_steps", -saved["tokenizer_slot_steps"]),
        ("tokenizer_edges", saved["tokenizer_edges"] * np.nan),
        ("tokenizer_kinds_counts", saved["tokenizer_kinds_counts"] - 1),
        ("tokenizer_spellings", ["a\t", "b"]),
        ("tokenizer_spellings", [1, 2]),
        ("tokenizer_kept", [" "]),
        *((name, saved[name][1:]) for name in saved if name.endswith(("keys", "counts", "weights", "edges"))),
        *((name, "text") for name in saved),
    ]
    for name, value in damage:
        with pytest.raises(SeqbpError):
            reloaded({**saved, name: value})


@pytest.mark.parametrize("text", [None, b"bytes", ["a", "list"]])
def test_only_strings_are_accepted(small, text):
    for call in small.tokenize, small.boundaries, lambda text: small.tokenize_many([text]):
        with pytest.raises(SeqbpError, match=f"must be a string, not {type(text).__name__}"):
            call(text)


@pytest.mark.parametrize("words", ["word", None, [""], [3], ["x" * 101]])
def test_bad_words_to_keep_are_refused(small, words):
    with pytest.raises(SeqbpError, match="to keep whole"):
        small.keeping(words)


def test_odd_corpora():
    rng = np.random.default_rng(0)
    for corpus in [], [Sentence([])], [Sentence(["\u200b"])]:
        with pytest.raises(SeqbpError, match="no words"):
            train_tokenizer(corpus, rng)
    ranges = [Multiword(0, 2, "ab"), Multiword(1, 3, "x"), Multiword(2, 9, "y")]
    words = [Sentence([part for part in text.split(" ") if part]) for text in random_texts(50, 30)]
    for corpus in [Sentence(["a"])], [Sentence(["a", "b", "c"], multiwords=ranges)], words:
        assert_covers("One, two.", train_tokenizer(corpus, rng).tokenize("One, two.", multiwords=False))


def test_nltk_is_not_imported():
    code = "import sys, seqbp.models.segmentation.training; sys.exit('nltk' in sys.modules)"
    assert run_python("-c", code).returncode == 0


def f1_scores(tokenizer, corpus):
    """Of words and of sentences. Each is known by how many characters, spaces apart, come before it."""

    def units(sentences):
        words, spans, at = set(), set(), 0
        for sentence in sentences:
            first, tokens = at, [(word, [word]) for word in sentence.words]
            for start, stop, form, _ in reversed(sentence.multiwords):
                tokens[start:stop] = [(form, sentence.words[start:stop])]
            for form, parts in tokens:
                words |= {(at, word.lower()) for word in parts}
                at += len("".join(form.split()))
            spans.add((first, at))
        return words, spans

    text = "".join(("\n\n" if "# new" in "".join(each.comments) else " ") + each.text for each in corpus)
    return [200 * len(a & b) / (len(a) + len(b)) for a, b in zip(units(corpus), units(tokenizer.tokenize(text)))]


@pytest.mark.parametrize(
    ("name", "words", "sentences"),
    [("fr_sequoia", 99.1, 87), ("tr_imst", 97.5, 94), ("vi_vtb", 90.3, 95), ("th_tud", 89.7, 0)],
)
def test_accuracy_on_treebanks(data, name, words, sentences):
    train, dev = (seqbp.read_corpus(data / f"ud/{name}-ud-{split}.conllu") for split in ("train", "dev"))
    found = f1_scores(train_tokenizer(train, np.random.default_rng(0), thorough=True), dev)
    assert found[0] > words and found[1] >= sentences


def test_a_small_corpus_does_not_spoil_its_base(ewt, sample):
    english = seqbp.tokenizer("en")
    before = f1_scores(english, ewt["dev"])
    after = f1_scores(train_tokenizer(sample, np.random.default_rng(0), base=english), ewt["dev"])
    assert before[0] > 99.2 and before[1] > 89
    assert after[0] > before[0] - 0.05 and after[1] > before[1] - 0.5
