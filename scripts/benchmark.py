"""Measure seqbp beside its peers in one run, and print the tables of docs/benchmarks.md.

    SEQBP_DATA=... python scripts/benchmark.py [SECTION...] [--write docs/benchmarks.md]

It needs the `peers` extra and a quiet machine. With --write, each section replaces its own part of the page.
"""

import argparse
import importlib
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.timing import Cell, Figure, Row

SECTIONS = ("accuracy", "pipelines", "taggers", "chains", "grid", "networks", "files", "adapters", "scale", "startup")
SECTIONS += ("bundled", "documents", "encoders")
ONE_THREAD = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1"),
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}
_ON_ONE_CORE = (
    "pipelines",
    "taggers",
    "chains",
    "grid",
    "networks",
    "bundled",
)  # JAX starts threads whatever it is told


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--write", type=Path, metavar="PAGE")
    arguments = parser.parse_args()
    if set(arguments.sections) - set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    if "SEQBP_DATA" not in os.environ:
        parser.error("set SEQBP_DATA to the data folder; see corpora/README.md")
    data = Path(os.environ["SEQBP_DATA"]).resolve()
    os.environ.update(ONE_THREAD, NLTK_DATA=str(data / "nltk_data"))
    for name in arguments.sections or SECTIONS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # no section warms another
            text = fresh.submit(run_section, name, data).result()
        print(f"## {name}\n\n{text}\n", flush=True)
        if arguments.write:
            replace_section(arguments.write, name, text)


def run_section(name: str, data: Path) -> str:
    if name in _ON_ONE_CORE and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    sys.path.append(str(data))
    results = []
    for result in importlib.import_module(f"benchmarks.{name}").rows(data, importlib.import_module("baselines")):
        results.append(result)
        print(*progress(result), sep=" | ", file=sys.stderr, flush=True)
    if isinstance(results[0], Cell):
        return grid(results)
    timings = [cells(result) for result in results if isinstance(result, Row)]
    figures = [result for result in results if isinstance(result, Figure)]
    header = "", "seqbp", "M tokens/s", "Peak MB", "Peer", "Peer's time", "Ratio"
    return "\n\n".join(filter(None, [table(header, timings), table(("", "seqbp", "Peer"), figures)]))


def progress(result: Row | Figure | Cell) -> tuple[str, ...]:
    if isinstance(result, Cell):
        return result.label, result.size, result.column, summary(result.row)
    return cells(result) if isinstance(result, Row) else result


def grid(results: list[Cell]) -> str:
    """A table for each size, with a row for each operation."""
    columns = dict.fromkeys(cell.column for cell in results)
    sizes: dict[str, dict[str, list[str]]] = {}
    for cell in results:
        sizes.setdefault(cell.size, {}).setdefault(cell.label, [cell.label]).append(summary(cell.row))
    return "\n\n".join(
        f"### {size.capitalize()}\n\n{table(('', *columns), list(rows.values()))}" for size, rows in sizes.items()
    )


def summary(row: Row | None) -> str:
    if row is None:
        return "not run"
    peer = f", {ratio(row)} {row.peer}" if row.peer else ""
    return f"{duration(row.seconds)}, {(row.peak_bytes or 0) / 1e6:,.0f} MB{peer}"


def cells(row: Row) -> tuple[str, ...]:
    return (
        row.label,
        duration(row.seconds),
        f"{row.tokens / row.seconds / 1e6:.3g}" if row.tokens else "",
        "" if row.peak_bytes is None else f"{row.peak_bytes / 1e6:,.0f}",
        row.peer or "",
        duration(row.peer_seconds) if row.peer_seconds else "",
        ratio(row),
    )


def ratio(row: Row) -> str:
    if not row.peer_seconds:
        return ""
    times = row.peer_seconds / row.seconds
    return f"{times:.1f}x" if times >= 0.995 else f"**{times:.2f}x**"


def duration(seconds: float) -> str:
    factor, unit = (1e6, "µs") if seconds < 0.9995e-3 else (1e3, "ms") if seconds < 0.9995 else (1, "s")
    return f"{seconds * factor:.3g} {unit}"


def table(header: tuple[str, ...], rows: list) -> str:
    """Markdown, without the columns that no row fills."""
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "\n".join("| " + " | ".join(line[column] for column in used) + " |" for line in lines)


def replace_section(page: Path, name: str, text: str) -> None:
    marks = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(marks.sub(lambda _: text + "\n", page.read_text("utf-8"), count=1), "utf-8")


if __name__ == "__main__":
    main()
