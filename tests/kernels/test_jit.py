"""The compiled code's cache, in fresh processes."""

import os
import subprocess
import sys

import numpy as np

from seqbp._kernels.elementary import exp, log1p
from seqbp._kernels.jit import plain_entry
from tests.samples import ROOT, run_python

# One entry point under two algebras. If they shared a cache file, a max could return a sum.
PROGRAM = """
import sys
import numpy as np
from seqbp._kernels.algebras import MAX_SUM, SUM_PRODUCT
from seqbp._kernels.jit import entry

@entry
def combine(algebra, values):
    return algebra.plus(values[0], values[1])

print(*(combine({"sum": SUM_PRODUCT, "max": MAX_SUM}[name], np.array([2.0, 3.0])) for name in sys.argv[1:]))
"""


def test_two_cold_processes_leave_a_cache_that_a_third_can_trust(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    cold = [subprocess.Popen([sys.executable, program, name], **options) for name in ("sum", "max")]
    for process, expected in zip(cold, ("5.0\n", "3.0\n")):
        out, err = process.communicate()
        assert out == expected and err.count("compiling") == 1
    warm = run_python(program, "max", "sum")
    assert (warm.stdout, warm.stderr) == ("3.0 5.0\n", "")


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    program, blocker = tmp_path / "program.py", tmp_path / "__pycache__"
    program.write_text(PROGRAM)
    blocker.touch()  # a file where each folder would go stops even root
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker))
    assert run_python(program, "sum", env=os.environ | nowhere).stdout == "5.0\n"
    assert not list(tmp_path.rglob("*.nbi"))


def test_import_is_light():
    loaded = run_python("-c", "import seqbp, sys; print(*sys.modules)").stdout.split()
    assert "seqbp" in loaded and not {"numba", "nltk", "scipy", "numpy"} & set(loaded)


@plain_entry
def elementary(values, exponentials, logs):
    for at in range(len(values)):
        exponentials[at] = exp(values[at])
        logs[at] = log1p(exponentials[at])


def test_exp_and_log1p_are_accurate():
    values = np.concatenate([-np.geomspace(1e-9, 707, 5000), [0, -800, -np.inf]])
    exponentials, logs = np.empty((2, len(values)))
    elementary(values, exponentials, logs)
    np.testing.assert_allclose(exponentials, np.exp(values), rtol=1e-15)
    np.testing.assert_allclose(logs, np.log1p(exponentials), rtol=2e-15)
