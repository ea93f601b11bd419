"""The input side of tagging: untagged text, cutting, and memory."""

import gc
import sys
import tracemalloc

import pytest

from seqbp.corpus import open_input, read_corpus
from seqbp.errors import SeqbpError


def words(path, **options):
    return [list(record.sentence.words) for record in open_input(path, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owls hoot. Cats\ndon't.\n", [["Owls", "hoot", "."], ["Cats", "do", "n't", "."]]),
        ("Tag a word now.\nGo.", [["Tag", "a", "word", "now", "."], ["Go", "."]]),
        ("Then I ran.\nSo I hid.", [["Then", "I", "ran", "."], ["So", "I", "hid", "."]]),
        ("Hello.", [["Hello", "."]]),
        ("Owls hoot .\nMr. Fox ran .\n", [["Owls", "hoot", "."], ["Mr.", "Fox", "ran", "."]]),
        ("time flies\nso do the owls\n", [["time", "flies", "so", "do", "the", "owls"]]),
        ("I love NY", [["I", "love", "NY"]]),
        ("", []),
    ],
)
def test_untagged_text_is_recognised(text, expected, save):
    assert words(save("a.txt", text)) == expected


def test_a_word_on_each_line_is_a_table_by_its_suffix(save):
    assert words(save("a.conll", "Owls\nhoot\n\nNew York\n<unk>\n#\n")) == [
        ["Owls", "hoot"],
        ["New York", "<unk>", "#"],
    ]


def test_two_words_on_every_line_are_raw_text_unless_the_user_says_otherwise(save):
    path = save("a.txt", "owls hoot\ncats purr\n")
    assert words(path) == [["owls", "hoot", "cats", "purr"]]
    assert words(path, format="tokens") == [["owls", "hoot"], ["cats", "purr"]]
    assert words(path, format="columns") == [["owls", "cats"]]


def test_raw_text_has_offsets_and_lines_in_the_file(save, small_chunks):
    text = "The owl hoots\r\nat night. " * 50 + "\r\n\r\nIt rests."
    sentences = [record.sentence for record in open_input(save("a.txt", text))]
    assert [len(each) for each in sentences] == [6] * 50 + [3]
    for sentence in sentences:
        assert [text[start:end] for start, end in sentence.offsets] == sentence.words
        assert sentence.source.lines == [text.count("\n", 0, start) + 1 for start, _ in sentence.offsets]


@pytest.mark.parametrize(("repeats", "ending"), [(2, ""), (100, ""), (100, "\n")])
def test_rows_without_breaks_are_cut_at_punctuation(repeats, ending, save):
    sentences = [['"', "Go", "!", '"'], ["He", "went", ".", ")"]] * repeats
    path = save("a.txt", "".join(f"{word}\tX\n" for each in sentences for word in each) + ending)
    notices = []
    assert words([path, path], on_cut=notices.append) == sentences * 2
    assert len(notices) == 1
    with pytest.warns(UserWarning, match="a.txt: no sentence breaks"):
        assert [each.words for each in read_corpus(path)] == sentences


def test_a_sentence_with_its_break_is_not_cut(save):
    assert words(save("a.txt", "Hi\tX\n!\tX\nBye\tX\n\n")) == [["Hi", "!", "Bye"]]


@pytest.mark.parametrize(
    ("format", "unit"), [("columns", "owl\tX\n"), ("tokens", "owlet "), ("slash", "owl/X "), ("text", "owlet ")]
)
def test_a_run_without_punctuation_is_cut_every_10000_tokens(format, unit, save):
    notices = []
    found = words(save("a.txt", unit * 45_000), format=format, on_cut=notices.append)
    assert [len(each) for each in found] == [10_000] * 4 + [5_000]
    assert len(notices) == 1


@pytest.mark.parametrize(
    ("format", "unit"),
    [("columns", "w{}\n.\n"), ("tokens", "w{} a b c d e f . "), ("conllu", "1\tw{}" + "\t_" * 8 + "\n\n")],
)
def test_memory_does_not_grow_with_the_file(format, unit, save, small_chunks):
    def peak(count):
        path = save("a.txt", "".join(map(unit.format, range(count))))
        gc.collect()  # empties the interpreter's free lists, so that each run refills them alike
        tracemalloc.start()
        try:
            for _ in open_input(path, format=format, on_cut=len):
                sys._clear_type_cache()  # it keeps up to 4,096 of the names that C code, such as finditer, looks up
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1000)  # imports
    assert peak(12_000) < 1.2 * peak(3000)  # by 3,000, a line that is cut every 10,000 tokens has filled its buffer


def test_a_line_spaced_only_with_no_break_spaces_is_not_one_token(save):
    assert words(save("a.txt", "1\xa0000\xa0000\n"), format="tokens") == [["1\xa0000\xa0000"]]
    with pytest.raises(SeqbpError, match=r"line 2: .*no-break spaces"):
        words(save("a.txt", "Owls hoot .\nCats\xa0purr\xa0.\n"), format="tokens")
