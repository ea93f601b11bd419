"""What differs on Windows or in a container, simulated."""

import io
import os
import re
import sys
from types import SimpleNamespace

import pytest

from seqbp._support import parallel
from seqbp.cli import main
from seqbp.cli.tagging import worker_processes
from tests.samples import SAMPLE


def test_wildcards_are_expanded_in_file_arguments_only(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "[x]").mkdir()
    for name in "b.txt", "a.txt", "[x]/c.txt":
        (tmp_path / name).write_text(f"Read {name[-5]} now.\n")
    assert run("tag", "*.txt") == run("tag", "--no-header", "?.txt") == run("tag", "a.txt", "b.txt")
    assert run("tag", "[x]/*.txt") == run("tag", "[x]/c.txt")
    assert run("tag", "--text", "*") == run("tag", "--text=*") and "txt" not in run("tag", "--text", "*")
    assert "*.conllu" in run("tag", "*.conllu", status=1)


@pytest.mark.parametrize("command", [["audit", "--folds", "2"], ["rank"], ["train", "-o", "łódź.seqbp"]])
def test_redirected_output_is_utf_8(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = re.sub(r"(?m)^(\d+\t)", r"\1ł", SAMPLE.read_text(encoding="utf-8"))
    (tmp_path / "corpus.conllu").write_text(text, encoding="utf-8")
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, "cp1252"))
    assert main([*command, "corpus.conllu"]) == 0
    assert "ł" in output.getvalue().decode()


def test_windows_gets_at_most_61_processes(run, monkeypatch):
    counts, pool = [], worker_processes._pool
    monkeypatch.setattr(worker_processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(worker_processes, "_pool", lambda count, renderer: counts.append(count) or pool(1, renderer))
    assert run("tag", SAMPLE, "--workers", 64) == run("tag", SAMPLE)
    assert counts == [61]


@pytest.mark.parametrize(("quota", "cores"), [(None, 3), ("max 100000", 3), ("150000 100000", 2), ("800 100", 3)])
def test_every_core_means_the_usable_ones(quota, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 6}, raising=False)
    monkeypatch.setattr(parallel, "CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        parallel.CPU_QUOTA.write_text(quota)
    assert parallel.worker_count(-1) == cores
