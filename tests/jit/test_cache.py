"""The compiled code's cache, in fresh processes, on a copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest

from seqbp._jit import cache
from tests.samples import ROOT

# The kernel's file imports neither semiring. If they shared a cache file, a max could return a sum.
KERNEL = """
from seqbp._jit.policy import entry
from seqbp.constants import (
    OFFSET,
)

@entry
def combine_under_an_algebra_with_a_long_name(semiring, values):
    return semiring.plus(values[0], values[1]) + OFFSET
"""
PROGRAM = """
import sys, numba, numpy as np
{setup}
from seqbp.engine.semirings import MAX_SUM, SUM_PRODUCT
from seqbp.example import combine_under_an_algebra_with_a_long_name as combine
{later}
print(*(combine(dict(sum=SUM_PRODUCT, max=MAX_SUM)[name], np.array([2.0, 3.0])) for name in sys.argv[1:]))
"""
COLD, WARM = ("5.0", True), ("5.0", False)


class Site:
    def __init__(self, folder):
        self.folder, self.package = folder, folder / "seqbp"
        shutil.copytree(ROOT / "seqbp", self.package, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
        (self.package / "example.py").write_text(KERNEL)
        (self.package / "constants.py").write_text("OFFSET = 0")

    def start(self, *names, setup="", later="", **variables):
        env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(self.folder / "home")) | variables
        command = [sys.executable, "-B", "-c", PROGRAM.format(setup=setup, later=later), *names]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=env, **pipes)

    def run(self, **options):
        return finish(self.start("sum", **options))

    def files(self):
        return sorted(self.folder.rglob("*.nbc"))


def finish(process):
    """The answer, and whether it was compiled."""
    out, err = process.communicate()
    assert process.returncode == 0 and err in ("", "seqbp: compiling for this machine (first use only)\n"), err
    return out.strip(), bool(err)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_cold_processes_at_once_leave_a_cache_that_another_can_trust(site):
    cold = [site.start(name) for name in ("sum", "max", "sum")]
    assert [finish(process)[0] for process in cold] == ["5.0", "3.0", "5.0"]
    assert finish(site.start("max", "sum")) == ("3.0 5.0", False)
    assert max(len(str(file.relative_to(site.folder))) for file in site.files()) + 1 + 139 <= 259


def test_a_damaged_file_is_replaced(site):
    assert site.run() == COLD
    (file,) = site.files()
    whole = file.read_bytes()
    for damaged in b"", whole[:-100], bytes(len(whole)), whole[:2000] + bytes(1000) + whole[3000:]:
        file.write_bytes(damaged)
        assert site.run() == COLD
    assert site.run() == WARM


def test_no_room_for_a_file(site):
    pytest.importorskip("resource")
    assert site.run(setup="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))") == COLD
    assert not site.files() and not list(site.folder.rglob("*.tmp"))


def test_the_users_folder_is_next_and_no_folder_is_needed(site):
    blocker = site.package / "_jit" / "__pycache__"
    blocker.touch()  # a file where a folder would go stops even root
    assert site.run(NUMBA_CACHE_DIR=str(blocker)) == COLD
    assert not site.files()
    assert [site.run(), site.run()] == [COLD, WARM]
    assert site.files()[0].is_relative_to(site.folder / "home")


READ_ONLY = """
import os
def refuse_writing(event, args):
    if event == "os.mkdir" or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse_writing)
"""


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_warm_cache_is_used_where_nothing_can_be_written(site, is_moved):
    variables = {"NUMBA_CACHE_DIR": str(site.folder / "moved")} if is_moved else {}
    assert site.run(**variables) == COLD
    assert site.files()[0].is_relative_to(site.folder / ("moved" if is_moved else "seqbp"))
    for source in site.package.rglob("*.py"):
        os.utime(source, (0, 0))  # as an image's layers may
    assert site.run(setup=READ_ONLY, **variables) == WARM


def test_each_processor_and_numba_has_its_own_file(site):
    machines = [{}, {"NUMBA_CPU_NAME": "generic"}, {"setup": "numba.__version__ += '.post1'"}]
    assert [site.run(**machine) for machine in machines * 2] == [COLD] * 3 + [WARM] * 3


def test_only_an_edit_that_a_kernel_can_see_compiles_it_again(site):
    assert site.run() == COLD
    (site.package / "cli" / "tag.py").write_text("")
    assert site.run() == WARM
    (site.package / "constants.py").write_text("OFFSET = 10")
    assert site.run() == ("15.0", True)
    semirings = site.package / "engine" / "semirings.py"
    semirings.write_text(semirings.read_text().replace("return a + b", "return a - b"))
    assert site.run() == ("9.0", True)


def test_an_upgrade_under_a_running_process_does_not_inherit_its_code(site):
    assert site.run(later="open('seqbp/constants.py', 'w').write('OFFSET = 10')") == COLD
    assert site.run() == ("15.0", True)


def test_it_runs_if_numba_no_longer_saves_or_loads_in_the_same_way(site):
    assert site.run(setup="del numba.core.compiler.CompileResult._reduce") == COLD
    assert site.run() == COLD
    assert site.run(setup="del numba.core.compiler.CompileResult._rebuild") == COLD


def test_the_oldest_files_make_way(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folders", lambda: [tmp_path])
    monkeypatch.setattr(cache, "MOST_FILES", 2)
    for age, name in enumerate(["notes.txt", "b.nbc", "a.nbc"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (age, age))
    cache.save("c.nbc", b"")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.nbc", "c.nbc", "notes.txt"]
