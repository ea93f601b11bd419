"""CoNLL-U is read many sentences at a time. Where the chunks fall must not show."""

import random
import subprocess
import sys

import pytest

from seqbp.corpus import read_corpus
from seqbp.errors import SeqbpError


def random_file(seed):
    """The text, that text with the tags T1, T2 and so on, and each sentence's words, heads and lines."""
    rng = random.Random(seed)
    lines, retagged, sentences = [], [], []
    for _ in range(30):
        length = rng.choice([1, 2, 5, 12, 120, 1100] if seed == 0 else [1, 2, 5, 12])
        words, heads, numbers = [], [], []
        for number in range(1, length + 1):
            asides = rng.choices(
                ["# 100%s\té", f"{number}-{number + 1}\tx", f"{number}.1\ty", "\x0c"], k=rng.random() < 0.2
            )
            words.append(rng.choice(["owl", "%", "%s", "é", "猫", "🦉", "a b", "_", "#", "1", "\u2028"]))
            heads.append(rng.randint(0, length))
            pad = rng.choice(["", "", "", " "])
            row = f"{pad}{number}\t{words[-1]}{pad}\t_\t{{}}\t_\t_\t{heads[-1]}{pad}\tdep\t_\t"
            lines += [*asides, row.format(rng.choice(["X", "", "_", "名詞"]))]
            retagged += [*asides, row.format(f"T{number}")]
            numbers.append(len(lines))
        gap = rng.choice([[""], [""], [" \t"], ["", "", "# remark", ""]])
        lines, retagged = lines + gap, retagged + gap
        sentences.append((words, heads, numbers))
    ending = rng.choice(["\n", "\r\n"])
    return ending.join(lines), ending.join(retagged), sentences


@pytest.mark.parametrize("seed", range(8))
def test_random_files_are_read_and_rewritten(seed, save, retag, request):
    if seed % 2:
        request.getfixturevalue("small_chunks")
    text, retagged, sentences = random_file(seed)
    path = save("a.conllu", text)
    corpus = read_corpus(path)
    assert [(each.words, each.heads, list(each.source.lines)) for each in corpus] == sentences
    assert all(each.columns["deprel"] == each.relations == ["dep"] * len(each) for each in corpus)
    assert retag(path) == retagged


@pytest.mark.parametrize("id", ["01", "0", "1x", "", "١"])
def test_an_id_must_be_the_plain_number(id, save):
    with pytest.raises(SeqbpError, match="line 1: expected word id 1"):
        read_corpus(save("a.conllu", f"{id}\towl\t_\tX" + "\t_" * 6))


def test_importing_the_readers_does_not_import_numpy():
    subprocess.run([sys.executable, "-c", "import sys, seqbp.cli; assert 'numpy' not in sys.modules"], check=True)
