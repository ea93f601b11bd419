"""Calling kernels, and what that leaves of the process."""

import os
import weakref
from typing import NamedTuple

import numba
import numpy as np
import pytest

import seqbp
from seqbp._jit.elementary import exp, log1p
from seqbp._jit.policy import entry, plain_entry
from seqbp._jit.rows import Ragged
from tests.samples import run_python


class Table(NamedTuple):
    rows: Ragged
    scale: int


@entry
def scaled_sum(table):
    return table.rows.values.sum() * table.scale


def table_of(values, scale=1):
    return Table(Ragged(values, np.zeros(1, np.int64)), scale)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.arange(6), 1),
        (np.arange(6, dtype=np.float32), 1),
        (np.arange(6.0).reshape(2, 3), 1),
        (np.frombuffer(np.arange(6.0).tobytes()), 1),
        (np.arange(6.0), 0.5),
    ],
)
def test_a_kernel_never_reads_one_type_as_another(values, scale):
    assert scaled_sum(table_of(np.ones(3))) == 3
    assert scaled_sum(table_of(values, scale)) == 15 * scale


@pytest.mark.parametrize(
    "values", [np.ones((2, 3), order="F"), np.ones((2, 6))[:, ::2], np.ones((2, 3), np.dtype(float).newbyteorder())]
)
def test_a_kernel_refuses_another_layout(values):
    assert scaled_sum(table_of(np.ones((2, 3)))) == 6
    with pytest.raises(TypeError, match="C order"):
        scaled_sum(table_of(values))


@pytest.mark.parametrize("table", [table_of(None), Table(None, 1), Table((np.ones(3),), 1)])
def test_a_kernel_refuses_what_is_not_an_array(table):
    assert scaled_sum(table_of(np.ones(3))) == 3
    with pytest.raises(numba.TypingError):
        scaled_sum(table)


def test_a_change_of_type_keeps_no_array_alive():
    scaled_sum(table_of(np.ones(3)))
    values = np.ones(3)
    reference = weakref.ref(values)
    scaled_sum(table_of(values, 0.5))
    del values
    assert reference() is None


def test_other_named_tuples_keep_their_fields():
    seqbp.chain(np.zeros((2, 2)), np.zeros((2, 2))).best()

    class Mixed(NamedTuple):
        state: int
        label: float

    class Uniform(NamedTuple):
        total: float
        load: float

    assert numba.njit(lambda a, b: a.state + a.label + b.total + b.load)(Mixed(1, 2.0), Uniform(3.0, 4.0)) == 10


UNTOUCHED = """
import gc, logging, os, random, re, signal, sys, warnings
import numba, numpy as np, scipy.optimize, scipy.sparse, scipy.special

def state():
    signals = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    settings = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    return repr([
        gc.isenabled(), gc.get_threshold(), logging.root.handlers, logging.root.level, os.environ, random.getstate(),
        np.random.get_state(), np.geterr(), warnings.filters, sys.getrecursionlimit(), sys.path, signals, settings,
    ])

def machine_code():
    function = numba.njit(lambda values: (values * values + 1).sum())
    function(np.ones(3))
    return re.findall(r"(?m)^\\t([a-z]\\w*)", function.inspect_asm(function.signatures[0]))

code, before = machine_code(), state()
import seqbp
seqbp.chain(np.zeros((2, 2)), np.zeros((2, 2))).sample(2)
print(state() == before, machine_code() == code != [])
"""


def test_compiling_and_running_leave_the_process_as_it_was(tmp_path):
    done = run_python("-c", UNTOUCHED, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert done.stdout == "True True\n", done.stderr


LATER = """
import numba, numpy as np, sys
numba.version_info = numba.version_info._replace(short=(1, 0))
import seqbp
log_z = seqbp.chain(np.zeros((2, 2)), np.zeros((2, 2))).log_partition().item()
print(round(log_z, 4), "seqbp._jit.compiler" in sys.modules)
"""


def test_a_later_numba_compiles_in_its_own_way_and_is_cached(tmp_path):
    cold, warm = (run_python("-c", LATER, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) for _ in range(2))
    assert cold.stdout == warm.stdout == "1.3863 False\n"
    assert "compiling" in cold.stderr and not warm.stderr


def test_a_disabled_compiler_is_one_line():
    done = run_python("-m", "seqbp", "tag", "--text", "Hello", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode == 1
    assert done.stderr == "seqbp: error: seqbp runs only as compiled code; unset NUMBA_DISABLE_JIT\n"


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
