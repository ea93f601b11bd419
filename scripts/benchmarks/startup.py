"""Whole commands, from start to exit: with the compiled code cached, and on first use."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from benchmarks.timing import Figure, Row, run_python

SAMPLE = Path(__file__).parents[2] / "corpora" / "sample.conllu"
RUNS = 7
TEXT = "Time flies. Doesn't it?"


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    with TemporaryDirectory() as folder:
        commands = {
            "--help": (["--help"], "numpy"),
            "tag sample.conllu": (["tag", SAMPLE], "nltk"),
            "tag --text ... --marginals": (["tag", "--text", TEXT, "--marginals"], "nltk"),
            "annotate --text ...": (["annotate", "--text", TEXT], None),
            "evaluate sample.conllu": (["evaluate", SAMPLE], None),
            "train sample.conllu": (["train", SAMPLE, "-o", Path(folder, "model")], None),
            "infer alarm.bif": (["infer", data / "networks/bif/alarm.bif"], None),
        }
        for number, (label, (arguments, library)) in enumerate(commands.items()):
            runs, imports = [], []
            for _ in range(RUNS):  # in turn, so that both meet the same load on the machine
                runs.append(run_python("-m", "seqbp", *arguments))
                imports += [run_python("-c", f"import {library}")[0]] if library else []
            seconds, peak = min(runs)
            yield Row(f"`seqbp {label}`", seconds, peak_bytes=peak)
            if library:
                yield Figure(f"`seqbp {label}`, as a multiple of `import {library}`", f"{seconds / min(imports):.2f}")
            if label.split()[0] in ("tag", "annotate", "train", "infer"):
                cold = run_python("-m", "seqbp", *arguments, NUMBA_CACHE_DIR=f"{folder}/{number}")
                yield Row("the same on first use, compiling", cold[0], peak_bytes=cold[1])
