"""Annotating each input file into a file of its own. Whoever annotates a file also reads and writes it.

An output appears only when it is whole, so one that exists is finished, and a rerun does only the others.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from seqbp._support.extras import needs_extra
from seqbp._support.files import DRAFTS, text_output
from seqbp._support.parallel import spread
from seqbp._support.progress import counting
from seqbp.cli.common import note
from seqbp.cli.tagging.annotating import write_annotation
from seqbp.cli.tagging.documents import Input
from seqbp.cli.tagging.request import Request
from seqbp.cli.tagging.worker_processes import map_in_processes
from seqbp.corpus.raw_documents import OnError
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import list_files
from seqbp.errors import SeqbpError
from seqbp.tagging.pipeline import Pipeline

MANIFEST = ".seqbp-annotate.json"  # what the folder's files were made with
_SETTINGS = ("to", "confidence", "entities", "lines", "text_column", "id_column")
_TASK_BYTES, _FILE_BYTES = 2**19, 2**12  # of input in a task; what a file costs besides its size


class Job(NamedTuple):
    name: str  # of the input, as the user gave it
    source: Path
    target: Path
    size: int

    @property
    def marker(self) -> Path:
        """It is there while the output lacks some bad documents."""
        return self.target.with_name(f".{self.target.name}.unfinished")

    def is_finished(self) -> bool:
        is_current = self.target.is_file() and self.target.stat().st_mtime_ns >= self.source.stat().st_mtime_ns
        return is_current and not self.marker.exists()


class FileAnnotator(NamedTuple):
    """What a worker is given once."""

    nlp: Pipeline
    request: Request
    options: Options

    def run(self, jobs: list[Job]) -> list[str]:
        """Returns the errors."""
        errors: list[str] = []
        for job in jobs:
            try:
                self._annotate(job, errors)
            except (SeqbpError, OSError, UnicodeError) as error:
                errors.append(str(error) if job.source.name in str(error) else f"{job.name}: {error}")
        return errors

    def _annotate(self, job: Job, errors: list[str]) -> None:
        def report(error: SeqbpError) -> None:
            job.marker.touch()
            errors.append(str(error))

        count, request = len(errors), replace(self.request, output=str(job.target), workers=1)
        parts = Input(request, replace(self.options, on_cut=len), report).parts([(job.name, str(job.source))])
        job.target.parent.mkdir(parents=True, exist_ok=True)
        write_annotation(self.nlp, request, parts)
        if len(errors) == count:
            job.marker.unlink(missing_ok=True)


def annotate_files(nlp: Pipeline, request: Request, options: Options, scheduler: str | None, on_error: OnError) -> None:
    folder = Path(request.output).resolve()
    jobs, work = _jobs(request, folder), FileAnnotator(nlp, request, options)
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if scheduler else None
        _claim(folder, work)
        tasks = list(_tasks([job for job in jobs if not job.is_finished()]))
        if finished := len(jobs) - sum(map(len, tasks)):
            note(f"seqbp: {finished:,} of the {len(jobs):,} files are finished already")
        results: Any = (
            spread(FileAnnotator.run, work, tasks, client)
            if client and tasks
            else map_in_processes(work.run, tasks, request.workers)
        )
        advance = stack.enter_context(counting(len(jobs) - finished, "annotating", True, "file"))
        for task, errors in zip(tasks, stack.enter_context(closing(results))):
            advance(len(task))
            for error in errors:
                on_error(SeqbpError(error))
    for draft in folder.rglob(DRAFTS):  # of a worker that was killed
        draft.unlink(missing_ok=True)


def _connect(address: str) -> Any:
    with needs_extra("dask"):
        from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise SeqbpError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    if not client.nthreads():
        note(f"seqbp: waiting for a worker to join the scheduler at {address}")
    return client


def _jobs(request: Request, folder: Path) -> list[Job]:
    """An output has its input's path within the folder that was named, and one more suffix."""
    if not request.files or "-" in request.files:
        raise SeqbpError("a folder of outputs needs files or folders as its input")
    jobs = []
    for given in map(Path, request.files):
        if not given.exists() or given.resolve().is_relative_to(folder):
            raise SeqbpError(f"{given} is {'in the folder of outputs' if given.exists() else 'not a file or folder'}")
        root = given if given.is_dir() and (len(request.files) == 1 or given.name in ("", "..")) else given.parent
        for path in (Path(name) for name in list_files(given, with_notice=True)):
            if not path.resolve().is_relative_to(folder):
                target = folder / f"{path.relative_to(root)}.{request.to}"
                jobs.append(Job(str(path), path.absolute(), target, path.stat().st_size))
    for target, count in Counter(job.target for job in jobs).most_common(1):
        if count > 1:
            raise SeqbpError(f"{count} inputs would be written to {target}; name the folder that holds them all")
    return jobs


def _claim(folder: Path, work: FileAnnotator) -> None:
    """The folder is new, or empty, or from a run with the same settings."""
    settings = {name: getattr(work.request, name) for name in _SETTINGS} | {"model": work.nlp._digest.hex()}
    settings |= {name: getattr(work.options, name) for name in ("format", "encoding", "multiwords")}
    manifest, text = folder / MANIFEST, json.dumps(settings, indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    if not any(each.name != MANIFEST for each in folder.iterdir()):
        with text_output(manifest) as file:
            file.write(text)
    elif not manifest.exists():
        raise SeqbpError(f"{work.request.output} holds other files; choose a new or an empty folder for the outputs")
    elif changed := sorted(set(text.splitlines()) - set(manifest.read_text("utf-8").splitlines())):
        name = changed[0].split('"')[1].replace("_", " ")
        raise SeqbpError(f"{work.request.output} was made with other settings ({name}); choose another folder")


def _tasks(jobs: list[Job]) -> Iterator[list[Job]]:
    """The largest files go first, so that the workers finish together, and small ones go in groups."""
    task, size = [], 0
    for job in sorted(jobs, key=lambda job: -job.size):
        task.append(job)
        if (size := size + job.size + _FILE_BYTES) >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task
