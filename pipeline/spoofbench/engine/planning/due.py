"""Which jobs must run.

This is decided here and not left to Snakemake, which cannot say that a file must come first without
its rebuilding rerunning what follows: behind an `ancient` input it also overlooks real changes.
"""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from spoofbench.engine.jobs import Job, Plan


def due_jobs(plan: Plan, wanted: Collection[str], forced: Collection[str] = ()) -> list[Job]:
    """The jobs to run, in order, to bring the `wanted` files up to date. `forced` are job names."""
    needed = plan.needed_for(wanted)
    producers = {output: job for job in needed for output in job.outputs}
    consumers: dict[str, list[Job]] = defaultdict(list)
    for job in needed:
        for file in job.inputs:
            consumers[producers[file].name].append(job)
    recorded = {job.name: job.read_stamp() for job in needed}
    # A missing file that nothing asks for is no reason: downloads and scored shards get deleted.
    missing = {file for file in producers if not Path(file).exists()}

    def is_outdated(job: Job) -> bool:
        stamp = recorded[job.name]
        if stamp is None or stamp.state != job.state() or job.name in forced:
            return True
        earlier = (recorded[producers[file].name] for file in job.inputs)
        return any(other and other.finished > stamp.finished for other in earlier)

    pending = [*filter(is_outdated, needed), *(producers[f] for f in missing.intersection(wanted))]
    due = set()
    while pending:
        job = pending.pop()
        if job.name not in due:
            due.add(job.name)
            pending += consumers[job.name]
            pending += [producers[file] for file in (*job.inputs, *job.settled) if file in missing]
    return [job for job in needed if job.name in due]
