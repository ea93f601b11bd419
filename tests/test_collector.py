"""seqbp leaves the cycle collector as it found it."""

import gc

import seqbp
from seqbp._support.collector import collector_paused


def test_overlapping_pauses_leave_it_on():
    first, second = collector_paused(), collector_paused()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.isenabled()


def test_it_runs_during_a_users_generator():
    assert seqbp.train(([("a", str(gc.isenabled()))] for _ in range(2)), "hmm").tags == ("True",)
