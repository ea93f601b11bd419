"""`ud:NAME`, against a server on the loopback interface. Nothing here reaches any other host."""

import errno
import gzip
import io
import json
import logging
import os
import pickle
import socket
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import seqbp
from seqbp.cli import main
from seqbp.corpus import open_input
from seqbp.corpus.ud import cache
from seqbp.errors import SeqbpError, TooLargeError
from tests.samples import ROOT

README = "# Summary\n\nLicense: see below\n\n=== Machine-readable metadata ===\r\nLicense: {}\r\nIncludes text: {}\r\n"
TOY = {"name": "UD_Toy-One", "release": "2.17", "split": "train", "licence": "CC BY-SA 4.0"}


def conllu(noun, count=1, verb="dort"):
    rows = f"1\t{noun}\t{noun}\tNOUN\tN\t_\t2\tnsubj\t_\t_\n2\t{verb}\t{verb}\tVERB\tV\t_\t0\troot\t_\t_\n"
    return "".join(f"# sent_id = {number}\n{rows}\n" for number in range(count))


FILES = {
    "README.md": README.format("CC BY-SA 4.0", "yes"),
    "LICENSE.txt": "The annotation is free.\nThe text is for academic use.\n",
    "xx_one-ud-train.conllu": "".join(conllu(f"été{number}") for number in range(12)),
    "xx_one-ud-dev.conllu": conllu("dev", 5),
    "xx_one-ud-test.conllu": conllu("test", 3),
    "not-to-release/xx_one-ud-train.conllu": conllu("draft"),
    "stats.xml": "<treebank/>",
}


def archive(files, *links):
    """As GitHub's: one top folder, and a global header with the commit."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", pax_headers={"comment": "0" * 40}) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name if name.startswith(("/", "..")) else f"UD_Top-r2.17/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
        for link in links:
            tar.addfile(link)
    return data.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/moved/"):  # GitHub redirects too
            self.send_response(302)
            self.send_header("Location", f"/moved{self.path}")
            return self.end_headers()
        path = self.path.removeprefix("/moved")
        self.server.asked.append(path)
        self.server.before_answer()
        body, status, length = self.server.answers.get(path, (b"Not Found", 404, None))
        self.send_response(status)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.asked, self.before_answer = {}, [], lambda: None

    def offer(self, name, body, release="2.17", status=200, length=None):
        body = archive(body) if isinstance(body, dict) else body
        self.answers[f"/UD_{name}/archive/refs/tags/r{release}.tar.gz"] = body, status, length

    def handle_error(self, *_):
        pass  # a client that has left


@pytest.fixture
def store(tmp_path):
    return tmp_path / "cache" / "ud"


@pytest.fixture(autouse=True)
def server(store, tmp_path, monkeypatch):
    with Server() as server:
        monkeypatch.setenv("SEQBP_UD_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("SEQBP_UD_CACHE", str(store))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        server.offer("Toy-One", FILES)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def offline(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        monkeypatch.setenv("SEQBP_UD_URL", url := f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield url


def names_in(folder):
    return [each.name for each in folder.iterdir()]


def nouns(source):
    return [sentence.words[0] for sentence in seqbp.read_corpus(source)]


def python(code):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    return subprocess.Popen([sys.executable, "-c", code], **options)


def test_one_download_serves_every_split(server, store):
    corpus = seqbp.read_corpus("ud:Toy-One")
    assert (len(corpus), corpus.column, corpus.format) == (12, "upos", "conllu")
    assert [each._asdict() for each in corpus.treebanks] == [TOY]
    assert nouns("ud:Toy-One/dev") == ["dev"] * 5
    assert nouns("ud:UD_Toy-One/test@r2.17") == ["test"] * 3
    assert server.asked == ["/UD_Toy-One/archive/refs/tags/r2.17.tar.gz"]
    assert names_in(store) == ["UD_Toy-One-r2.17"]
    assert set(names_in(store / "UD_Toy-One-r2.17")) == set(list(FILES)[:5])


def test_releases_are_kept_apart(server):
    server.offer("Toy-One", {"xx-ud-dev.conllu": conllu("old")}, "2.16")
    assert nouns(["ud:Toy-One/dev@2.16", "ud:Toy-One/dev"]) == ["old"] + ["dev"] * 5


def test_reading_options_and_streaming():
    assert seqbp.read_corpus("ud:Toy-One", "xpos", format="tsv", encoding="latin-1")[0][0] == ("été0", "N")
    assert seqbp.read_corpus("ud:Toy-One", tagset="universal").treebanks
    assert [record.format for record in open_input("ud:Toy-One/test")] == ["conllu"] * 3


def test_a_split_in_several_files(server):
    parts = ["b-1", "a-2", "ab", "a-1"]
    server.offer("Toy-Big", {f"xx_big-ud-train-{part}.conllu": conllu(part) for part in parts})
    assert nouns("ud:Toy-Big") == sorted(parts)
    assert nouns("ud:Toy-Big/train-a") == ["a-1", "a-2"]
    assert len(seqbp.read_corpus("ud:Toy-Big").treebanks) == 1


def test_no_split_stands_in_for_a_missing_one(server):
    server.offer("Toy-PUD", {"xx_pud-ud-test.conllu": conllu("test", 3)}, "2.16")
    server.offer("Toy-Train", {"xx-ud-train.conllu": conllu("train")})
    with pytest.raises(SeqbpError, match=r"no train split; name one that it has: ud:Toy-PUD/test@2\.16$"):
        seqbp.train("ud:Toy-PUD@2.16")
    tagger = seqbp.train("ud:Toy-PUD/test@2.16", "hmm")
    with pytest.raises(SeqbpError, match="no test split"):
        seqbp.evaluate(tagger, "ud:Toy-Train")


def test_a_treebank_without_its_words_is_refused_until_they_are_restored(server, store):
    files = {"README.md": README.format("CC BY 4.0", "no"), "xx-ud-train.conllu": conllu("_", 9, "_") + conllu("a")}
    server.offer("Toy-Blank", files)
    for read in seqbp.read_corpus, lambda source: next(open_input(source)):
        with pytest.raises(SeqbpError, match=r"ships without its words.*UD_Toy-Blank-r2\.17"):
            read("ud:Toy-Blank")
    (store / "UD_Toy-Blank-r2.17/xx-ud-train.conllu").write_text(conllu("_") + conllu("back"))
    assert nouns("ud:Toy-Blank") == ["_", "back"]


@pytest.mark.parametrize(
    ("files", "licence"),
    [
        ({"README.txt": README.format("LGPL-LR", "yes"), "LICENSE.txt": "Other"}, "LGPL-LR"),
        ({"README.md": "License:\nGenre: news", "LICENSE.txt": "Free\n  to \x1b use.\n"}, "Free to use."),
        ({"LICENSE.txt": "\ufeffLicense: CC BY-NC-SA 4.0\nThis work is..."}, "CC BY-NC-SA 4.0"),
        ({"LICENSE.txt": "x" * 999}, "x" * 300 + "..."),
        ({}, "not stated"),
    ],
    ids=range(5),
)
def test_where_the_licence_comes_from(server, files, licence):
    server.offer("Toy-Two", {"xx-ud-train.conllu": conllu("a"), **files})
    assert seqbp.read_corpus("ud:Toy-Two").treebanks[0].licence == licence


def test_a_corpus_keeps_its_treebanks():
    train, dev = map(seqbp.read_corpus, ["ud:Toy-One", "ud:Toy-One/dev"])
    grown = seqbp.Corpus()
    grown += train[:2]
    grown.extend(dev)
    for both in train + dev + train, grown, seqbp.Corpus(grown), pickle.loads(pickle.dumps(grown)):
        assert [each.split for each in both.treebanks] == ["train", "dev"]
    assert len(train) == 12 and len(train.treebanks) == 1


def test_a_tagger_records_every_licence(server, tmp_path):
    server.offer("Toy-Two", FILES | {"README.md": README.format("CC BY-NC 4.0", "yes")})
    two = TOY | {"name": "UD_Toy-Two", "licence": "CC BY-NC 4.0"}
    (own := tmp_path / "own.conllu").write_text(conllu("own"))
    assert not {"treebanks", "licence"} & seqbp.train(own, "hmm").about.keys()
    assert seqbp.train([str(own), "ud:Toy-One", "ud:Toy-Two"], "hmm").about["treebanks"] == [TOY, two]
    tagger = seqbp.train(own, "hmm").noting(licence="MIT")
    for more in "ud:Toy-One", ["ud:Toy-Two", "ud:Toy-One"], own:
        seqbp.train(more, base=tagger).save("my.seqbp")
        tagger = seqbp.load("my.seqbp")
    assert tagger.about["treebanks"] == [TOY, two]
    assert tagger.about["licence"] == "MIT; UD_Toy-One 2.17: CC BY-SA 4.0; UD_Toy-Two 2.17: CC BY-NC 4.0"


def splits_read(caplog):
    splits = [record.args[2] for record in caplog.records if "Licence" in record.msg]
    caplog.clear()
    return splits


def test_the_split_follows_from_the_use(caplog):
    caplog.set_level(logging.INFO, "seqbp")
    tagger = seqbp.train("ud:Toy-One", dev="ud:Toy-One")
    assert splits_read(caplog) == ["train", "dev"]
    seqbp.train_pipeline("ud:Toy-One", dev=["ud:Toy-One@2.17"], columns=["upos"]).save("nlp.seqbp")
    assert splits_read(caplog) == ["train", "dev"]
    (nlp := seqbp.pipeline("nlp.seqbp")).about["treebanks"].clear()
    assert nlp.about["treebanks"] == [TOY]
    for model in tagger, nlp:
        seqbp.evaluate(model, "ud:Toy-One")
        assert "ud:Toy-One names no split, so its test split is used" in caplog.messages
        assert splits_read(caplog) == ["test"]
    seqbp.evaluate(tagger, ("ud:Toy-One/train", "ud:Toy-One"))
    assert splits_read(caplog) == ["train", "test"]
    seqbp.tag_sets(tagger, "ud:Toy-One", 0.5)
    seqbp.confidence_threshold(tagger, "ud:Toy-One", 0.1)
    assert splits_read(caplog) == ["dev", "dev"]
    seqbp.cross_validate("ud:Toy-One", 2, dev="ud:Toy-One")
    assert splits_read(caplog) == ["train", "dev"]


@pytest.mark.parametrize(
    ("command", "splits"),
    [
        ("train ud:Toy-One --dev ud:Toy-One -o new.seqbp", ["train", "dev"]),
        ("train ud:Toy-One --dev ud:Toy-One --pipeline --columns upos -o new.seqbp", ["train", "dev"]),
        ("train ud:Toy-One --continue my.seqbp --raw ud:Toy-One/dev -o new.seqbp", ["train", "dev"]),
        ("evaluate ud:Toy-One -m my.seqbp --json", ["test"]),
        ("evaluate ud:Toy-One --folds 2 --kind hmm --json", ["train"]),
        ("audit ud:Toy-One --folds 2 --kind hmm --json", ["train"]),
        ("rank ud:Toy-One/dev -m my.seqbp --json", ["dev"]),
        ("tag ud:Toy-One/test -m my.seqbp --sets ud:Toy-One --coverage 0.5", ["dev", "test"]),
        ("tag ud:Toy-One/test -m my.seqbp --lexicon ud:Toy-One -o out.conllu", ["train", "test"]),
        ("annotate ud:Toy-One/test -m my.seqbp", ["test"]),
    ],
)
def test_every_command_shows_the_licence_on_stderr(command, splits, capsys):
    seqbp.train("ud:Toy-One", "hmm").save("my.seqbp")
    capsys.readouterr()
    assert main(command.split()) == 0
    out, err = capsys.readouterr()
    shown = [line.partition(" (see ")[0] for line in err.splitlines() if "Licence" in line]
    assert shown == [f"seqbp: UD_Toy-One 2.17, {split} split. Licence: CC BY-SA 4.0" for split in splits]
    assert "Licence" not in out
    if "--json" in command:
        json.loads(out)
    if "new.seqbp" in command:
        assert seqbp.pipeline("new.seqbp").about["treebanks"] == [TOY]
    assert (logging.getLogger("seqbp").handlers, logging.getLogger("seqbp").level) == ([], logging.NOTSET)


def test_a_report_names_the_split(run, tmp_path):
    seqbp.train("ud:Toy-One", "hmm").save("my.seqbp")
    run("evaluate", "ud:Toy-One", "-m", "my.seqbp", "--report", "report.html")
    assert "Evaluation on ud:Toy-One/test" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    ["", "..", "../Toy", "/Toy", "Toy\\..", "Toy/..", "Toy@../x", "Toy@", "Toy/all", "Toy?x", "Toy\n", "x" * 300],
)
def test_a_malformed_name_touches_nothing(name, server, store):
    with pytest.raises(SeqbpError, match="does not name a treebank; write ud:NAME"):
        seqbp.read_corpus(f"ud:{name}")
    assert not server.asked and not store.parent.exists()


def test_the_paths_and_links_of_an_archive_are_not_followed(server, store, tmp_path):
    (tmp_path / "private.txt").write_text("License: private")
    link = tarfile.TarInfo("UD_Top-r2.17/README.md")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.txt")
    strays = ["../../../a-ud-train.conllu", f"{tmp_path}/b-ud-train.conllu", "c/../../../d-ud-train.conllu"]
    server.offer("Toy-Odd", archive({"xx-ud-train.conllu": conllu("a")} | dict.fromkeys(strays, conllu("b")), link))
    assert seqbp.read_corpus("ud:Toy-Odd").treebanks[0].licence == "not stated"
    assert list(tmp_path.rglob("*.conllu")) == [store / "UD_Toy-Odd-r2.17/xx-ud-train.conllu"]


WHOLE = archive(FILES)
FAULTS = {
    "404": ({"body": b"Not Found", "status": 404}, r"there is no UD_Toy-One 2\.17 at http.*Check the name"),
    "503": ({"body": b"Busy", "status": 503}, "cannot download.*503.*by hand"),
    "cut": ({"body": WHOLE[:200], "length": len(WHOLE)}, "cannot download.*by hand"),
    "cut, with no length": ({"body": WHOLE[:200]}, "not a whole tar.gz.*by hand"),
    "cut in the trailer": ({"body": WHOLE[:-3]}, "not a whole tar.gz"),
    "wrong checksum": ({"body": WHOLE[:-8] + bytes(4) + WHOLE[-4:]}, "not a whole tar.gz"),
    "a web page": ({"body": b"<html>Sign in</html>"}, "not a whole tar.gz"),
    "empty": ({"body": b""}, "not a whole tar.gz"),
    "gzip but not tar": ({"body": gzip.compress(b"words " * 999)}, "not a whole tar.gz"),
    "no data": ({"body": {"README.md": "Soon."}}, "has no files such as"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_leaves_nothing(fault, server, store):
    answer, message = FAULTS[fault]
    server.offer("Toy-One", **answer)
    with pytest.raises(SeqbpError, match=message):
        seqbp.read_corpus("ud:Toy-One")
    assert not names_in(store)
    server.offer("Toy-One", WHOLE, length=len(WHOLE))
    assert len(nouns("ud:Toy-One")) == 12


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(cache, "TIMEOUT", 0.2)
    server.before_answer = (done := threading.Event()).wait
    try:
        with pytest.raises(SeqbpError, match=r"timed out.*by hand"):
            seqbp.read_corpus("ud:Toy-One")
    finally:
        done.set()


def test_an_archive_has_a_size_limit(store, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 500)
    with pytest.raises(TooLargeError, match="unpacks to over"):
        seqbp.read_corpus("ud:Toy-One")
    assert not names_in(store)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [(KeyboardInterrupt(), 130, ""), (OSError(errno.ENOSPC, "No space left"), 1, "No space left; set SEQBP_UD_CACHE")],
)
def test_ctrl_c_or_a_full_disk_leaves_nothing(error, status, message, run, store, monkeypatch):
    def fail(_):
        raise error

    monkeypatch.setattr(os, "fsync", fail)
    assert message in run("audit", "ud:Toy-One", status=status)
    assert not names_in(store)


def test_a_killed_download_does_no_harm(server, store):
    with python("import seqbp; seqbp.read_corpus('ud:Toy-One')") as process:
        server.before_answer = lambda: (process.kill(), process.wait())
        process.communicate(timeout=120)
    server.before_answer = lambda: None
    assert server.asked and not (store / "UD_Toy-One-r2.17").exists()
    assert len(nouns("ud:Toy-One")) == 12


def test_two_processes_at_once(server, store):
    server.before_answer = threading.Barrier(2, timeout=120).wait
    processes = [python("import seqbp; print(len(seqbp.read_corpus('ud:Toy-One')))") for _ in range(2)]
    for out, err in [process.communicate(timeout=180) for process in processes]:
        downloading, licence = err.splitlines()
        assert out == "12\n" and downloading.startswith("downloading http") and "CC BY-SA 4.0" in licence
    assert len(server.asked) == 2 and names_in(store) == ["UD_Toy-One-r2.17"]


def test_a_cache_that_cannot_be_written(server, store):
    store.parent.write_text("a file")
    with pytest.raises(SeqbpError, match=r"cannot write to the treebank cache.*SEQBP_UD_CACHE"):
        seqbp.read_corpus("ud:Toy-One")
    assert not server.asked


def test_a_folder_in_the_way_is_left_alone(store):
    (folder := store / "UD_Toy-One-r2.17").mkdir(parents=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(SeqbpError, match="is in the way"):
        seqbp.read_corpus("ud:Toy-One")
    assert names_in(folder) == ["notes.txt"]


def test_without_a_network_the_error_gives_a_manual_way_that_works(offline, store):
    with pytest.raises(SeqbpError, match="refused") as caught:
        seqbp.read_corpus("ud:Toy-One")
    by_hand = store / "UD_Toy-One-r2.17.tar.gz"
    assert f"fetch {offline}/UD_Toy-One/archive/refs/tags/r2.17.tar.gz and save it as {by_hand};" in str(caught.value)
    by_hand.write_bytes(WHOLE[:200])
    with pytest.raises(SeqbpError, match="Remove or replace it"):
        seqbp.read_corpus("ud:Toy-One")
    by_hand.write_bytes(WHOLE)
    assert seqbp.read_corpus("ud:Toy-One").treebanks[0]._asdict() == TOY
    by_hand.unlink()
    assert nouns("ud:Toy-One/test") == ["test"] * 3


def test_progress_is_shown_only_on_a_terminal(server, capsys, monkeypatch):
    seqbp.read_corpus("ud:Toy-One")
    assert "B/s" not in capsys.readouterr().err
    server.offer("Toy-Two", FILES)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert len(nouns("ud:Toy-Two")) == 12
    assert "UD_Toy-Two 2.17: 0.00B" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_the_default_cache_is_the_users(tmp_path, monkeypatch):
    monkeypatch.delenv("SEQBP_UD_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache.folder_of("UD_Toy-One", "2.17") == tmp_path / "seqbp/ud/UD_Toy-One-r2.17"


def test_pooch_is_imported_only_when_needed():
    process = python("import sys, seqbp.cli; print({'pooch', 'requests'} & set(sys.modules))")
    assert process.communicate(timeout=120)[0] == "set()\n"
