import random
import subprocess
import sys
import unicodedata

import pytest

from seqbp import tokenize
from seqbp.errors import SeqbpError

# The words expected, with "|" at each cut that has no space in the text.
WORDS = [
    "Time flies like an arrow|.",
    "I do|n't|, ca|n't and wo|n't|; she|'s sure they|'ll say we should|n't|'ve|.",
    "DO|N'T go|: I|'m gon|na say I can|not|, and you do|nt wan|na|.",
    "The dogs|' bowls|, O'Neill|'s hat and the U.S.|'s debt at five o'clock",
    "\"|Well|,|\" he said|, '|maybe|'|.",
    "a well|-|known non-profit|'s e-mail to re-enter|--|or not|—|now",
    "(|see https://example.org/a-b?x=1&y=2|)|, www.example.org/Cat_(film) or example.co.uk/a|.",
    "Write to <|jo.o'hara+tag@mail.example.org|>|, @jo_h or read notes.txt #today|.",
    "fine|:) sad :-( ha ;D <3 ^_^ but x|<|3",
    "$|1,234.50 is 12.5|% of .75|, not 1|,|2 or 10|-|20 in v1.2.3",
    "At 10:30|pm or 5|p.m. on 3/14/2021|, 2021-03-14 or the 3rd|, call 555-010-0199|.",
    "the 1990's|, '80s and 1970s weigh 5|kg",
    "Dr. J. R. Lee|, Ph.D.|, of AT&T Inc. left|, e.g. w/ Mr.|Kim and|/|or me|.",
    "They sell pens|, ink|, etc|.",
    "Wait|... what|?! No|!!! Oh|…",
    "naïve café|'s crème|-|brûlée",
    "Привет|, мир|! नमस्ते दुनिया|। مَرْحَبًا สวัสดี 你好|，|世界|。",
    "See Fig. 3 and order No. 512|, 'cause H₂O covers 5m²|.",
    "Its knot lets John F. Kennedy climb Mont Blanc on everyday birthdays|.",
    "go|👩‍👩‍👧|👍🏽|❤️|🇫🇷|🇩🇪 1️⃣ soft\u00adhyphen",
]
SPELLINGS = {
    "as written": lambda text: text,
    "curly": lambda text: text.replace(" '", " ‘").replace("'", "’").replace('"|', "“|").replace('"', "”"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("marked", WORDS)
def test_words(marked, spelling):
    marked = SPELLINGS[spelling](marked)
    assert [word for each in tokenize(marked.replace("|", "")) for word in each.words] == marked.replace(
        "|", " "
    ).split()


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |Did it? |Yes! |so we left.",
        "Dr. Lee met J. A. Smith of Acme Inc. on Jan. 5 in the U.S. Senate.",
        "We sell ink, pens, etc. |They sell vitamin C. |It works.",
        'He said "Go home." |"Why?" she asked. |(Nobody knew.) |Fine.',
        "He said “Go home.” |“Why?” she asked.",
        "Well... maybe not… or so. |Hmm... |Yes.",
        "Great! :) |Lovely! 😀 |Bye.",
        "1. Read No. 5 first. |2. Pay 3.50 in 2020. |No. |Never.",
        "See www.example.org. |Then call f.open now.",
        "你好。|再见。",
        "A line that is\nwrapped, and\r\nwrapped\ragain.",
        "He was only\n25. |Then he read chapter\n1. |It was long\n– very long.",
        "It rained.[1][2] |Then it stopped.¹ |We left.[a]",
        "1. Wash the rice\n|2. Boil the water",
        "A title\n\n|A heading\r\n \t\r\n|Ask Dr.\r\r|Who\u2029|else",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", "")
    found = [text[sentence.offsets[0][0] : sentence.offsets[-1][1]] for sentence in tokenize(text)]
    assert found == [part.strip() for part in marked.split("|")]


def test_a_final_abbreviation_gives_its_dot_to_the_sentence():
    first, second = tokenize("Pens, etc. are sold by Acme Inc. They last.")
    assert first.words == ["Pens", ",", "etc.", "are", "sold", "by", "Acme", "Inc", "."]
    assert second.words == ["They", "last", "."]


def test_offsets_count_from_the_start_of_the_text():
    first, second = tokenize("\ufeffI can’t.\r\n\r\nGo\u200bon")
    assert first.offsets == [(1, 2), (3, 5), (5, 8), (8, 9)]
    assert second.offsets == [(13, 15), (16, 18)]


@pytest.mark.parametrize("text", ["", " \r\n\n\u00a0", "\ufeff"])
def test_blank_text_has_no_sentences(text):
    assert tokenize(text) == []


@pytest.mark.parametrize("text", [None, b"bytes", ["a", "list"]])
def test_only_strings_are_accepted(text):
    with pytest.raises(SeqbpError, match=f"must be a string, not {type(text).__name__}"):
        tokenize(text)


def assert_covers(text, sentences):
    words = [word for sentence in sentences for word in sentence.words]
    offsets = [pair for sentence in sentences for pair in sentence.offsets]
    assert all(words)
    assert words == [text[start:end] for start, end in offsets]
    covered = [position for start, end in offsets for position in range(start, end)]
    assert covered == [position for position, character in enumerate(text) if not character.isspace()]


def test_every_character_is_in_exactly_one_word():
    rng = random.Random(0)
    pieces = [*"aAİß1.,!?'’\"`()-_/:@#&…。   \n\r\x00\x85\u0301\u200d\ud800👍🇫", "n't", "etc.", "www.", ".com"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        sentences = tokenize(text)
        assert all(sentences)
        assert_covers(text, sentences)


@pytest.mark.parametrize("unit", ["a", "1", "a.", "re-", "1,", "a'", "www.(", ". ", "\n", "\u0301"])
def test_long_repetitive_text(unit):
    text = unit * (25_000 // len(unit)) + "x"
    assert_covers(text, tokenize(text))


def test_tokenising_does_not_load_nltk():
    code = "import sys, seqbp; seqbp.tokenize('Hi. Go.'); sys.exit('nltk' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def treebank_paragraphs(path):
    """Each paragraph's text, and its sentences as lists of word offsets."""
    paragraphs = []
    for line in path.read_text(encoding="utf-8").split("\n"):
        fields = line.split("\t")
        if line.startswith(("# newdoc", "# newpar")):
            paragraphs.append(["", []])
        elif line.startswith("# text = "):
            end = len(paragraphs[-1][0])
            paragraphs[-1][0] += line.removeprefix("# text = ") + " "
            paragraphs[-1][1].append([])
        elif fields[0].isdigit():
            start = paragraphs[-1][0].index(fields[1], end)
            end = start + len(fields[1])
            paragraphs[-1][1][-1].append((start, end))
    return paragraphs


def test_agreement_with_the_english_web_treebank(data):
    def units(paragraphs):
        numbered = [(number, offsets) for number, sentences in enumerate(paragraphs) for offsets in sentences]
        words = {(number, pair) for number, offsets in numbered for pair in offsets}
        return words, {(number, offsets[0][0], offsets[-1][1]) for number, offsets in numbered}

    texts, gold = zip(*treebank_paragraphs(data / "ud" / "en_ewt-ud-dev.conllu"))
    found = [[sentence.offsets for sentence in tokenize(text)] for text in texts]
    word_f1, sentence_f1 = (2 * len(a & b) / (len(a) + len(b)) for a, b in zip(units(gold), units(found)))
    assert word_f1 > 0.99
    assert sentence_f1 > 0.85


def test_offsets_and_words_agree_on_what_a_space_is():
    spaces = [chr(code) for code in range(0x3100) if chr(code).isspace()]
    text = "".join(f"a{character}" for character in [*spaces, *map(chr, range(32)), "\u180e"])
    assert_covers(text, tokenize(text))
