"""Running a batch in this process. Each job checks what it reads, and stamps what it wrote."""

import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.progress import duration
from spoofbench.engine.batches import Batch
from spoofbench.engine.jobs import Job
from spoofbench.engine.stamps import Stamp, content_of, read_stamp, write_stamp
from spoofbench.store.contents import seal_of

# Starts the line that a job ends with. The terminal's progress counts them.
FINISHED = "Finished "


def _module(job: Job) -> ModuleType:
    return import_module(f"spoofbench.stages.{job.stage}")


def _stage(job: Job) -> Callable[..., None]:
    return _module(job).run


def settings_of(job: Job) -> Any:
    return get_type_hints(_stage(job))["settings"].model_validate(job.settings)


def run_batch(batch: Batch, threads: int = 1) -> None:
    if run_each := getattr(_module(batch.jobs[0]), "run_each", None):
        _run_together(run_each, batch, threads)
    else:
        _run_singly(batch, threads)
    for file in batch.discarded:
        Path(file).unlink(missing_ok=True)


def _run_together(run_each: Callable[..., Iterator[None]], batch: Batch, threads: int) -> None:
    """For a stage whose jobs share a costly start. Each is stamped as soon as it ends."""
    reads = [(job, _check_reads(job, batch)) for job in batch.jobs]
    if not (due := [(job, read) for job, read in reads if not _skip(job, read, batch)]):
        return
    started = time.monotonic()
    ends = run_each([settings_of(job) for job, _ in due], threads)
    for (job, read), _ in zip(due, ends, strict=True):
        _stamp(job, read, batch)
        notify(f"{FINISHED}{job.name}: {duration(time.monotonic() - started)}")
        started = time.monotonic()


def _run_singly(batch: Batch, threads: int) -> None:
    pending = list(batch.jobs)
    while pending:
        job = pending.pop(0)
        read = _check_reads(job, batch)
        if _skip(job, read, batch):
            continue
        started, stage = time.monotonic(), _stage(job)
        options: dict[str, Any] = {"threads": threads} if "threads" in get_type_hints(stage) else {}
        riders = [other for other in pending if other.inputs == job.outputs[:1]]
        if riders:
            options["feature_sets"] = [settings_of(rider) for rider in riders]
        stage(settings_of(job), **options)
        _stamp(job, read, batch)
        notify(f"{FINISHED}{job.name}: {duration(time.monotonic() - started)}")
        for rider in riders:
            pending.remove(rider)
            _stamp(rider, _check_reads(rider, batch), batch)
            notify(f"{FINISHED}{rider.name}: with its audio")


def _stamp_of(job: Job) -> Stamp:
    return read_stamp(job.name) or Stamp("", {}, {}, {})


def _check_reads(job: Job, batch: Batch) -> dict[str, str | None]:
    """The content digest of each input. Every file that it reads must be the planned one."""
    contents = {}
    for file in job.reads:
        producer, recipe = batch.producers[file]
        stamp = read_stamp(producer)
        if not (stamp and stamp.recipe == recipe and stamp.is_intact(file)):
            raise SpoofbenchError(
                f"{file} is missing, or is not the file that this run planned. Run the workflow "
                "again, with no other run in this folder."
            )
        contents[file] = stamp.wrote[file]
    return {file: contents[file] for file in job.inputs}


def _skip(job: Job, read: dict[str, str | None], batch: Batch) -> bool:
    """A job is due when an input may change. Often it has not, as after a file was only touched."""
    stamp = _stamp_of(job)
    is_same = job.name not in batch.forced and stamp.recipe == job.recipe and stamp.read == read
    if is_unchanged := is_same and all(map(stamp.is_intact, job.outputs)):
        notify(f"{FINISHED}{job.name}: unchanged")
    return is_unchanged


def _stamp(job: Job, read: dict[str, str | None], batch: Batch) -> None:
    before = _stamp_of(job).wrote
    wrote = {file: content_of(file) for file in job.outputs}
    seals = {file: seal_of(Path(file)) for file in job.outputs}
    write_stamp(job.name, Stamp(job.recipe, read, wrote, seals))
    for file in batch.expected_back:
        if file in wrote and before.get(file) not in (None, wrote[file]):
            raise SpoofbenchError(
                f"{file} was rebuilt, and is not what it was: a source was replaced, or a step "
                "varies between CPUs. Run again, to rebuild what was computed from it."
            )
