"""Reading, writing and tagging files, and the memory that `seqbp tag` needs.

The command is timed inside this process, after a first run: that leaves out Python's start-up and the loading
of the kernels. Starting the workers, opening the model and syncing the output to disk are counted.
"""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import seqbp
from benchmarks.timing import Figure, Row, compare, fastest, run_python
from seqbp.cli import main
from seqbp.corpus import Corpus, open_input, read_corpus, write_corpus

COPIES = 10
MEMORY_TOKENS = 1_000_000  # and COPIES times that
ROUNDS = 3
FORMATS = "conllu", "tsv", "csv", "slash", "jsonl"


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    paragraphs = (data / "ud" / "en_ewt-ud-train.conllu").read_text(encoding="utf-8").strip().split("\n\n")
    sentences = [f"{each}\n\n" for each in paragraphs]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = read_corpus(save(folder / "train.conllu", "".join(sentences)))
        texts = {"conllu": "".join(sentences), "tokens": as_tokens(corpus), "text": as_prose(sentences)}
        yield from conllu_rows(folder, sentences)
        yield from format_rows(folder, corpus, texts)
        yield from command_rows(folder, corpus, texts)
        yield from memory_figures(folder, corpus, MEMORY_TOKENS)


def conllu_rows(folder: Path, sentences: list[str]) -> Iterator[Row]:
    """Both readers keep all their sentences."""
    import conllu

    path = save(folder / "sized.conllu", "".join(sentences))

    def parse_incr() -> Any:
        with path.open(encoding="utf-8") as file:
            return list(conllu.parse_incr(file))

    peers = {"conllu.parse": lambda: conllu.parse(path.read_text("utf-8")), "conllu.parse_incr": parse_incr}
    yield compare("read_corpus, conllu", partial(read_corpus, path), count_tokens(read_corpus(path)), **peers)


def format_rows(folder: Path, corpus: Corpus, texts: dict[str, str]) -> Iterator[Row]:
    tokens = count_tokens(corpus)
    for format in FORMATS:
        path = folder / f"written.{format}"
        yield Row(f"write_corpus, {format}", fastest(partial(write_corpus, corpus, path)), tokens=tokens)
        if format != "conllu":
            yield Row(f"read_corpus, {format}", fastest(partial(read_corpus, path)), tokens=tokens)
    path = save(folder / "trees.mrg", as_trees(corpus))
    yield Row("read_corpus, penn (flat trees)", fastest(partial(read_corpus, path)), tokens=tokens)
    lines = save(folder / "tokens.txt", texts["tokens"])
    yield Row("open_input, tokens", fastest(lambda: count_tokens(open_input(lines, format="tokens"))), tokens=tokens)
    found = count_tokens(seqbp.tokenize(texts["text"]))
    yield Row("tokenize", fastest(partial(seqbp.tokenize, texts["text"])), tokens=found)


def command_rows(folder: Path, corpus: Corpus, texts: dict[str, str]) -> Iterator[Row | Figure]:
    tagger, words = seqbp.load("en"), [list(sentence.words) for sentence in corpus]
    tagger.tag_sents(words)
    tag_file(save(folder / "warm.txt", "Owls hoot."), "text", 1)
    for format, text in texts.items():
        path = save(folder / "large.txt", text * COPIES)
        works = partial(tagger.tag_sents, words), *(partial(tag_file, path, format, workers) for workers in (1, 2))
        # In turn, as the machine's speed drifts.
        in_memory, one, two = map(min, zip(*([fastest(work) for work in works] for _ in range(ROUNDS))))
        label = f"seqbp tag, {format}, {COPIES} x EWT train"
        yield Row(f"{label}, without start-up", one, tokens=COPIES * count_tokens(corpus))
        yield Figure(f"{label}: share of tag_sents' speed", f"{COPIES * in_memory / one:.0%}")
        yield Figure(f"{label}: --workers 2 against 1", f"{one / two:.2f}x")


def tag_file(path: Path, format: str, workers: int) -> None:
    output = path.with_suffix(f".{format}.out")  # a file is replaced only by one of its kind
    if main(["tag", str(path), "--from", format, "-o", str(output), "--workers", str(workers)]):
        raise RuntimeError(f"seqbp tag failed on {path}")


def memory_figures(folder: Path, corpus: Corpus, tokens: int, at_once: int = 3) -> Iterator[Figure]:
    """The peak resident memory of a new process, which repeats or invents words until it has enough."""
    size, lines, rows = count_tokens(corpus), as_tokens(corpus), as_rows(corpus)
    cases: dict[str, tuple[str, Callable[[int], str]]] = {
        "a sentence a line": ("tokens", lambda copy: lines),
        "no blank lines": ("columns", lambda copy: rows),
        "every word new": ("tokens", lambda copy: new_words(copy * size, size)),
    }
    copies = max(round(tokens / size), 1)
    sizes = f"{copies * size / 1e6:.1f} and {COPIES * copies * size / 1e6:.1f} million tokens"

    def measure(label: str) -> Figure:
        (format, make_copy), path, peaks = cases[label], folder / f"{label}.txt", []
        for count in copies, COPIES * copies:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(map(make_copy, range(count)))
            peaks.append(peak_of_command(path, format) / 1e6)
        return Figure(f"seqbp tag, peak memory on {sizes}, {label}", f"{peaks[0]:.0f} and {peaks[1]:.0f} MB")

    with ThreadPoolExecutor(at_once) as pool:  # these are not timings, so they may share the machine
        figures = list(pool.map(measure, cases))
    yield from figures


def peak_of_command(path: Path, format: str) -> int:
    """A child's peak counts its parent's size when it was started, so a small process starts the command."""
    report = path.with_suffix(".peak")
    launcher = (
        "import pathlib, resource, subprocess, sys; subprocess.run(sys.argv[2:], check=True); "
        "pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))"
    )
    command = sys.executable, "-W", "ignore", "-m", "seqbp", "tag", path, "--from", format
    run_python("-c", launcher, report, *command)
    return int(report.read_text()) * 1024


def save(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def count_tokens(sentences: Any) -> int:
    return sum(map(len, sentences))


def as_tokens(corpus: Corpus) -> str:
    return "".join(" ".join(sentence.words) + "\n" for sentence in corpus)


def as_rows(corpus: Corpus) -> str:
    return "".join(f"{word}\t{tag}\n" for sentence in corpus for word, tag in sentence)


def as_trees(corpus: Corpus) -> str:
    escapes = str.maketrans({"(": "-LRB-", ")": "-RRB-", " ": "_", "\xa0": "_"})
    leaves = (" ".join(f"({tag} {word.translate(escapes)})" for word, tag in sentence) for sentence in corpus)
    return "".join(f"(S {each})\n" for each in leaves)


def as_prose(sentences: list[str]) -> str:
    """The treebank's own raw text, in paragraphs of five sentences."""
    lines = re.findall(r"(?m)^# text = (.*)", "".join(sentences))
    return "".join(" ".join(lines[start : start + 5]) + "\n\n" for start in range(0, len(lines), 5))


def new_words(first: int, count: int) -> str:
    return "".join(f"w{number:x}" + (" " if (number + 1) % 16 else "\n") for number in range(first, first + count))
