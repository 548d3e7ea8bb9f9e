"""Running a batch in this process. Each job checks what it reads, and stamps what it wrote."""

import re
import time
from itertools import groupby
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.progress import duration
from spoofbench.engine.batches import Batch
from spoofbench.engine.gpus import own_gpus
from spoofbench.engine.packing import joined_calls
from spoofbench.engine.saved_plans import publish
from spoofbench.engine.stamps import Stamp, content_of, read_stamp, write_stamp
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import settings_of
from spoofbench.shell.loaded import keeping_loaded
from spoofbench.store.contents import seal_of

# A job's last line starts with this. The terminal's progress line counts these lines.
FINISHED = "Finished "
# It captures the job's stage. A line of an error message may start with the same word.
FINISHED_JOB = re.compile(rf"^{FINISHED}(\w+)\S*: ", re.MULTILINE)
SECONDS_BETWEEN_LOOKS = 0.5
Contents = dict[str, str | None]


def run_batch(batch: Batch, threads: int = 1) -> None:
    with own_gpus(batch.gpu_slots, batch.resource("gpus") or 0):
        calls = joined_calls(batch.jobs)
        for _, alike in groupby(calls, lambda jobs: jobs[0].model):
            with keeping_loaded():
                for jobs in alike:
                    _run_call(jobs, batch, threads)
    for file in batch.discarded:
        Path(file).unlink(missing_ok=True)


def _run_call(jobs: list[Job], batch: Batch, threads: int) -> None:
    due: list[tuple[Job, Contents | None]] = []
    written: set[str] = set()
    for job in jobs:
        # An input that this same call writes can be checked only afterwards.
        read = _check_reads(job, batch) if written.isdisjoint(job.inputs) else None
        if read is not None and _is_unchanged(job, read, batch):
            _finish(job, batch, "unchanged")
        else:
            due.append((job, read))
            written.update(job.outputs)
    if not due:
        return
    started, stages = time.monotonic(), [settings_of(job) for job, _ in due]
    for (job, _), stage in zip(due, stages, strict=True):
        if job.name in batch.forced:
            stage.forget(batch.run)
    for (job, read), _ in zip(due, stages[0].run_together(stages, threads), strict=True):
        _stamp(job, _check_reads(job, batch) if read is None else read, batch)
        _finish(job, batch, duration(time.monotonic() - started))
        started = time.monotonic()


def _finish(job: Job, batch: Batch, remark: str) -> None:
    if job.is_result and batch.plan_name:
        publish(batch.plan_name, batch.benchmarks)
    notify(f"{FINISHED}{job.name}: {remark}")


def _stamp_of(job: Job) -> Stamp:
    return read_stamp(job.name) or Stamp("", {}, {}, {})


def _planned_stamp(producer: str, recipe: str, file: str) -> Stamp | None:
    stamp = read_stamp(producer)
    return stamp if stamp and stamp.recipe == recipe and stamp.is_intact(file) else None


def _check_reads(job: Job, batch: Batch) -> Contents:
    """The content digest of each input. Stops unless each file that the job reads is as planned."""
    contents, deadline = {}, time.monotonic() + batch.latency_seconds
    for file in job.reads:
        producer, recipe = batch.producers[file]
        while not (stamp := _planned_stamp(producer, recipe, file)):
            if time.monotonic() >= deadline:
                raise SpoofbenchError(
                    f"{file} is missing, or is not the file that this run planned. Run the "
                    "workflow again, with no other run in this folder."
                )
            time.sleep(SECONDS_BETWEEN_LOOKS)
        contents[file] = stamp.wrote[file]
    return {file: contents[file] for file in job.inputs}


def _is_unchanged(job: Job, read: Contents, batch: Batch) -> bool:
    """Whether the job can be skipped: it was due, but its inputs came out unchanged."""
    stamp = _stamp_of(job)
    is_same = job.name not in batch.forced and stamp.recipe == job.recipe and stamp.read == read
    return is_same and all(map(stamp.is_intact, job.outputs))


def _stamp(job: Job, read: Contents, batch: Batch) -> None:
    before = _stamp_of(job).wrote
    wrote = {file: content_of(file) for file in job.outputs}
    seals = {file: seal_of(Path(file)) for file in job.outputs}
    write_stamp(job.name, Stamp(job.recipe, read, wrote, seals))
    restored = (file for file in job.outputs if file in batch.only_missing)
    if changed := [file for file in restored if before.get(file) not in (None, wrote[file])]:
        raise SpoofbenchError(
            f"{changed[0]} was rebuilt, and is not what it was: a source was replaced, or a step "
            "varies between CPUs. Run again, to rebuild what was computed from it."
        )
