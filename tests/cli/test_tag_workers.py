"""`seqbp tag --workers`: the same bytes, errors and notices as one process, and a quiet end."""

import os
import signal
import subprocess
import sys

import pytest

import seqbp
from seqbp.cli import main
from seqbp.cli.tagging import worker_processes
from seqbp.corpus.writing import Output, write_corpus
from tests.samples import ROOT, SAMPLE

CONLLU = SAMPLE.read_text(encoding="utf-8")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends signals to a process group")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model, and the sample corpus in every format."""
    folder, corpus = tmp_path_factory.mktemp("workers"), seqbp.read_corpus(SAMPLE)
    seqbp.train(corpus, kind="hmm").save(folder / "model")
    for suffix in "conllu", "tsv", "csv", "jsonl", "slash":
        write_corpus(corpus, folder / f"a.{suffix}")
    lines = [" ".join(sentence.words) for sentence in corpus]
    prose = [line.replace(" .", ".").replace(" ,", ",") for line in lines]
    texts = {
        "crlf.conllu": CONLLU.replace("\n", "\r\n"),
        "unended.conllu": CONLLU.rstrip("\n"),
        "comments.conllu": "# a remark\n\n" * 400 + CONLLU + "# another\n\n" * 400,
        "tokens.txt": "\n".join([*lines, " ".join(lines), *lines]),
        "paragraphs.txt": "\n\n".join(prose),
        "unbroken.txt": "\n".join(prose * 2),
        "a.mrg": "(S (NP (NOUN Owls)) (VP (VERB hoot)))\n" * 200,
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.fixture
def tag(folder, capsysbinary, monkeypatch):
    """The status, output and messages, which must not depend on the workers. Small files have many parts."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 700)

    def tag(*arguments):
        one, two = (
            (main(["tag", "-m", "model", "--workers", count, *map(str, arguments)]), *capsysbinary.readouterr())
            for count in "12"
        )
        assert one == two
        return one[0], one[1].decode(), one[2].decode()

    return tag


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"a.{suffix}" for suffix in ("conllu", "tsv", "csv", "jsonl", "slash", "mrg")),
        *(f"a.conllu --to {format}" for format in ("tsv", "csv", "jsonl")),
        "crlf.conllu unended.conllu comments.conllu a.conllu --confidence",
        "comments.conllu --to tsv --marginals",
        "a.jsonl a.conllu a.slash --to conllu",
        "tokens.txt --from tokens",
        "paragraphs.txt unbroken.txt --from text --to jsonl",
    ],
)
def test_workers_write_the_same_bytes(arguments, tag):
    status, output, messages = tag(*arguments.split())
    assert (status, messages) == (0, "")
    assert len(output) > 5000


def test_the_workers_do_the_work(tag, monkeypatch):
    counts, pass_over = [], Output.pass_over
    monkeypatch.setattr(Output, "pass_over", lambda *arguments: counts.append(arguments[2]) or pass_over(*arguments))
    tag("a.conllu")
    assert sum(counts) > 180


def test_workers_can_be_spawned(tag, monkeypatch):
    monkeypatch.setattr(worker_processes, "START_METHOD", "spawn")
    assert tag("a.conllu", "a.jsonl", "a.slash", "paragraphs.txt", "--to", "jsonl")[0] == 0


def test_the_first_fault_is_reported_and_the_file_is_kept(tag, tmp_path):
    text = f"{CONLLU}1\tshort\n\n{CONLLU[:4000]}\0"
    path = tmp_path / "a.conllu"
    path.write_bytes(text.encode())
    status, _, message = tag(path, "-o", path)
    assert status == 1
    assert f"line {CONLLU.count(chr(10)) + 1}: a CoNLL-U line has 10" in message
    assert path.read_bytes() == text.encode()
    assert list(tmp_path.iterdir()) == [path]


def test_an_error_keeps_its_sentence_number(tag, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes((CONLLU + "1\tOwls\t_\tNOVEL" + "\t_" * 6 + "\n\n" + CONLLU).encode())
    assert "sentence 201" in tag(path, "--keep-tags")[2]


def test_a_notice_from_the_workers_is_given_once(tag, tmp_path, monkeypatch):
    monkeypatch.setattr("seqbp.corpus.formats.inline.MAX_RUN_LENGTH", 20)
    path = tmp_path / "a.txt"
    path.write_bytes(b"Owls hoot .\n" * 500 + (b"Owls hoot . " * 10 + b"\n") * 100)
    assert tag(path, "--from", "tokens")[2].count("no sentence breaks") == 1


@pytest.mark.parametrize(("name", "text"), [("a.conllu", "# one\r\n\r\n# two"), ("a.conll", "%% one\n-DOCSTART-\n")])
@pytest.mark.parametrize("repeats", [1, 500])
def test_a_file_of_comments_survives(name, text, repeats, tag, tmp_path):
    path = tmp_path / name
    path.write_bytes(text.encode() * repeats)
    assert tag(path, "-o", path) == (0, "", "")
    assert path.read_bytes() == text.encode() * repeats
    assert tag(path, "--to", "jsonl") == (0, "", "")


def test_naming_the_encoding_keeps_a_byte_order_mark(tag, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(CONLLU.encode("utf-8-sig"))
    tag(path, "-o", path, "--encoding", "utf-8-sig")
    assert path.read_bytes() == tag(SAMPLE)[1].encode("utf-8-sig")


@posix_only
@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("close", 141), ("kill", -9)])
def test_an_early_end_is_quiet_and_leaves_no_worker(ending, status, folder):
    path = folder / "long.conllu"
    path.write_bytes(CONLLU.encode() * 60)
    command = [sys.executable, "-m", "seqbp", "tag", path, "-m", folder / "model", "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **pipes) as process:
        process.stdout.read(1_000_000)  # past the first part
        if ending == "interrupt":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "close":
            process.stdout.close()
        else:
            process.kill()
        # The pipes end only when every process that holds them has gone.
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == status


def test_the_sentences_before_a_fault_are_written(folder, tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text('{"tokens": ["Owls"]}\n' * 50 + '{"tokens": ["two words"]}\n')
    assert main(["tag", str(tmp_path / "in.jsonl"), "-m", str(folder / "model"), "--to", "slash"]) == 1
    assert capsys.readouterr().out.count("Owls/") == 50
