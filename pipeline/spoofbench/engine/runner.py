"""Running a batch in this process. Each job checks what it reads, and stamps what it wrote."""

import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.progress import duration
from spoofbench.engine.batches import Batch
from spoofbench.engine.jobs import Job
from spoofbench.engine.stamps import Stamp, content_of, read_stamp, write_stamp
from spoofbench.store.contents import seal_of

# Starts the line that a job ends with. The terminal's progress counts them.
FINISHED = "Finished "


def _stage(job: Job) -> Callable[..., None]:
    return import_module(f"spoofbench.stages.{job.stage}").run


def settings_of(job: Job) -> Any:
    return get_type_hints(_stage(job))["settings"].model_validate(job.settings)


def run_batch(batch: Batch, threads: int = 1) -> None:
    pending = list(batch.jobs)
    while pending:
        job = pending.pop(0)
        read = _check_reads(job, batch)
        if _is_unchanged(job, read, batch) and all(map(_stamp_of(job).is_intact, job.outputs)):
            notify(f"{FINISHED}{job.name}: unchanged")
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
    for file in batch.discarded:
        Path(file).unlink(missing_ok=True)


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


def _is_unchanged(job: Job, read: dict[str, str | None], batch: Batch) -> bool:
    """A job is due when an input may change. Often it has not, as after a file was only touched."""
    stamp = _stamp_of(job)
    return job.name not in batch.forced and stamp.recipe == job.recipe and stamp.read == read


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
