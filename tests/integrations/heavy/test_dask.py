"""One cluster of two processes, which start with no compiled kernels."""

import itertools
import os
import uuid
from pathlib import Path

import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import seqbp
from seqbp._support.parallel import place, spread
from seqbp.models.hmm import baum_welch


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("kernels")


@pytest.fixture(scope="module")
def client(cache):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "env": {"NUMBA_CACHE_DIR": str(cache)}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def text(sample):
    return [list(sentence.words) for sentence in sample] * 40


class Witness:
    """Gets a new identity whenever it is unpickled."""

    def __init__(self):
        self.identity = uuid.uuid4()

    def __reduce__(self):
        return Witness, ()


def who_works(witness, item):
    return item, os.getpid(), witness.identity


def are_ordinary(shared, item):
    return all(array.flags.writeable and array.flags.aligned for array in (*shared, *item))


def jobs_held(dask_worker):
    return [name for name in dask_worker.plugins if name.startswith("seqbp")]


def test_tagging(client, cache, text):
    tagger = seqbp.load("en")
    assert tagger.tag_sents(iter(text), workers=client) == tagger.tag_sents(text)
    assert list(cache.rglob("*.nbc")), "the workers did not compile for themselves"
    found = tagger.marginals_sents(text, workers=client)
    assert np.array_equal(np.vstack(found), np.vstack(tagger.marginals_sents(text)))
    assert found[0].flags.writeable


def test_evaluation(client, sample, sample_taggers):
    found, expected = (seqbp.evaluate(sample_taggers["crf"], sample, workers=workers) for workers in (client, 1))
    assert (found.accuracy, found.log_loss, found.ece) == (expected.accuracy, expected.log_loss, expected.ece)


def test_cross_validation(client, sample):
    found, expected = (seqbp.cross_validate(sample, 2, workers=workers).folds for workers in (client, 1))
    assert [(fold.accuracy, fold.log_loss) for fold in found] == [(fold.accuracy, fold.log_loss) for fold in expected]


def test_baum_welch(client, text, sample_taggers, monkeypatch):
    monkeypatch.setattr(baum_welch, "_CHUNK", 2000)
    base = sample_taggers["hmm1"]
    found, expected = (seqbp.baum_welch(text[:800], base, iterations=2, workers=workers) for workers in (client, 1))
    assert found == expected


def test_each_worker_gets_the_model_once_and_then_lets_it_go(client):
    items, processes, copies = zip(*spread(who_works, Witness(), iter(range(500)), client))
    assert items == tuple(range(500))
    assert len(set(processes)) == len(set(copies)) == 2
    assert not any(client.run(jobs_held).values())


def test_arrays_arrive_writable_and_aligned(client):
    arrays = np.frombuffer(bytes(80_001), offset=1), np.ones(3, np.int8), np.ones(100_000)
    assert all(spread(are_ordinary, arrays, [arrays, *place([arrays] * 2, client)], client))


def test_an_error_names_its_sentence(client, text):
    with pytest.raises(seqbp.SeqbpError, match="sentence 501: word 1 is None"):
        seqbp.load("en").tag_sents([*text[:500], [None]], workers=client)
    assert not any(client.run(jobs_held).values())


def test_a_closed_client_is_refused(client):
    closed = Client(client.scheduler.address, set_as_default=False)
    closed.close()
    with pytest.raises(seqbp.SeqbpError, match="must be open"):
        seqbp.load("en").tag_sents([["Hi"]], workers=closed)


def test_tables_of_partitions(client, sample):
    nlp, texts = seqbp.pipeline(seqbp.train(sample, "hmm")), pd.Series([each.text for each in sample[:30]] + [None])
    expected = nlp.table(texts)
    found = nlp.table(dd.from_pandas(texts, npartitions=3))
    assert found.npartitions == 3
    pd.testing.assert_frame_equal(found.compute().reset_index(drop=True), expected, check_dtype=False)
    unnumbered = nlp.table(dask.bag.from_sequence(["Hi", "Yes", None, "Bye"], npartitions=2)).compute()
    assert list(zip(unnumbered.doc, unnumbered.word)) == [("0:0", "Hi"), ("0:1", "Yes"), ("1:1", "Bye")]
    with pytest.warns(UserWarning, match="document 'b' is not a string"):
        found = nlp.table(dask.bag.from_sequence([("a", "Hi"), ("b", 5), ("c", "Bye")], npartitions=1)).compute()
    assert list(found.doc) == ["a", "c"]


def die_at_the_third_output(dask_worker):
    """With its draft written, and not yet renamed."""
    calls, fsync = itertools.count(1), os.fsync
    os.fsync = lambda file: os._exit(1) if next(calls) == 3 else fsync(file)


def test_workers_annotate_a_folder_though_one_is_killed(client, sample, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seqbp.cli.tagging.folders._TASK_BYTES", 1)
    seqbp.train(sample, "hmm").save("model")
    Path("texts").mkdir()
    for number in range(40):
        Path(f"texts/{number}.txt").write_text(" ".join(each.text for each in sample[number:]), "utf-8")
    run("annotate", "texts", "-m", "model", "-o", "here/")
    before = client.run(os.getpid)
    client.run(die_at_the_third_output, workers=[min(before)])
    monkeypatch.delattr("seqbp.cli.tagging.folders.write_annotation")  # this process may annotate nothing
    run("annotate", "texts", "-m", "model", "-o", "there/", "--scheduler", client.scheduler.address)
    client.wait_for_workers(2)
    assert len(set(before.values()) & set(client.run(os.getpid).values())) == 1
    here, there = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in ("here", "there"))
    assert here == there and len(here) == 41
    Path("texts/bad.txt").write_bytes(b"\xff")
    message = run("annotate", "texts", "-m", "model", "-o", "there/", "--scheduler", client.scheduler.address, status=1)
    assert "40 of the 41 files are finished" in message and "bad.txt: not utf-8" in message
