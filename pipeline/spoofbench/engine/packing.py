"""Which jobs share a process. Starting a process costs more than most jobs of a small run do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain
from math import ceil

from spoofbench.jobs.job import Job, Plan

Jobs = list[Job]
# Starting a process takes about a second.
LEAST_SECONDS = 3
# With more work than this per core, a core gets several batches in turn, so that the other cores
# do not wait long for the last batch.
SECONDS_PER_TURN, MOST_TURNS = 60, 4
# A shard's conditions share one load of a model, unless cores would idle for longer than a load
# takes. Even then they are divided only up to `MOST_LOADS`, the shard count of a full-size run.
LEAST_SECONDS_PER_LOAD, MOST_LOADS = 10, 64
# Up to this many rows, the jobs that read no audio take a few seconds in all.
MOST_ROWS_OF_A_SMALL_RUN = 100_000
# Snakemake takes 3 ms to plan a batch.
MOST_BATCHES_OF_MODELS = 1024
# Each joined call holds a row group in memory, and all of them are lost if the process is killed.
MOST_CALLS_JOINED = 5


def _seconds(jobs: Jobs) -> float:
    return sum(job.seconds for job in jobs)


def _seconds_by_stage(batches: list[Jobs]) -> Counter[str]:
    totals = Counter[str]()
    for jobs in batches:
        totals.update({jobs[0].stage: _seconds(jobs)})
    return totals


def _grouped(jobs: Jobs, key: str) -> list[Jobs]:
    groups: dict[str, Jobs] = {}
    for job in jobs:
        groups.setdefault(getattr(job, key) or job.name, []).append(job)
    return list(groups.values())


def calls(jobs: Jobs) -> list[Jobs]:
    """The jobs of one batch, in the groups that `Stage.run_together` takes."""
    return _grouped(jobs, "one_call")


def joined_calls(jobs: Jobs) -> list[Jobs]:
    """Like `calls`, but a sweep's calls are joined. This is done after the batches are balanced."""
    joined: dict[object, Jobs] = {}
    counts = Counter[str]()
    for call in calls(jobs):
        sweep = call[0].sweep or call[0].name
        joined.setdefault((sweep, counts[sweep] // MOST_CALLS_JOINED), []).extend(call)
        counts[sweep] += 1
    return list(joined.values())


def divide(due: Jobs, cores: int) -> Iterator[Jobs]:
    """Divide each stage's jobs into the fewest batches that keep every core busy."""
    groups = _grouped(due, "together")
    totals = _seconds_by_stage(groups)
    loads = sum(jobs[0].loads_model for jobs in groups)
    for jobs in groups:
        if jobs[0].loads_model:
            at_once = min(cores // jobs[0].resources["threads"], MOST_LOADS)
            count = min(at_once // loads, int(_seconds(jobs) / LEAST_SECONDS_PER_LOAD))
            parts = [[job] for job in jobs]
        else:
            per_core = totals[jobs[0].stage] / cores
            turns = min(max(per_core // SECONDS_PER_TURN, 1), MOST_TURNS)
            count = round(_seconds(jobs) / max(per_core / turns, LEAST_SECONDS))
            parts = calls(jobs)
        batches: list[Jobs] = [[] for _ in range(max(count, 1))]
        for part in sorted(parts, key=_seconds, reverse=True):
            min(batches, key=_seconds).extend(part)
        yield from filter(None, batches)


def needs(batches: list[Jobs]) -> dict[int, set[int]]:
    """For each batch's position, the positions of the batches that it reads from."""
    writer = {file: at for at, jobs in enumerate(batches) for job in jobs for file in job.outputs}
    return {
        at: {writer.get(file, at) for job in jobs for file in job.reads} - {at}
        for at, jobs in enumerate(batches)
    }


def _on_threads(jobs: Jobs, threads: int) -> Jobs:
    return [replace(job, resources=job.resources | {"threads": threads}) for job in jobs]


def join_many_loads(batches: list[Jobs], plan: Plan) -> list[Jobs]:
    """If thousands of batches each load a model, join some that score the same shard.

    They must read the same temporary files, or more such files would be on disk at once.
    """
    loads = [jobs for jobs in batches if jobs[0].loads_model]
    size = ceil(len(loads) / MOST_BATCHES_OF_MODELS)
    joined = [jobs for jobs in batches if not jobs[0].loads_model]
    alike: dict[object, list[Jobs]] = {}
    for jobs in loads:
        temporary = frozenset(file for job in jobs for file in job.reads if file in plan.temporary)
        shard = jobs[0].name.rpartition("/")[2]
        alike.setdefault((shard, str(jobs[0].resources), temporary), []).append(jobs)
    for group in alike.values():
        joined += (list(chain(*group[at : at + size])) for at in range(0, len(group), size))
    return joined


def with_idle_cores(batches: list[Jobs], cores: int) -> list[Jobs]:
    """If fewer batches load a model than there are cores, give them the idle cores as threads."""
    share = cores // max(sum(jobs[0].loads_model for jobs in batches), 1)

    def takes_more(job: Job) -> bool:
        return job.takes_idle_cores and job.resources["threads"] < share

    return [_on_threads(jobs, share) if all(map(takes_more, jobs)) else jobs for jobs in batches]


def _has_known_cost(job: Job) -> bool:
    """A download, a model or a user's command may take any time."""
    return job.repeatable and not {"downloads", "gpus"} & job.resources.keys()


def _depths(before: dict[int, set[int]], joinable: list[bool]) -> dict[int, int]:
    """For each batch, in running order: the length of the longest unjoinable chain before it."""
    depth: dict[int, int] = {}
    for at in TopologicalSorter(before).static_order():
        depth[at] = max((depth[each] + (not joinable[each]) for each in before[at]), default=0)
    return depth


def join_small(batches: list[Jobs], plan: Plan, cores: int) -> list[Jobs]:
    """In a small run, the short stages between two longer ones become one batch.

    A longer batch joins them if no other could run at the same time. The batches that load a model
    are joined until all of them can run at once.
    """
    if plan.rows > MOST_ROWS_OF_A_SMALL_RUN or plan.temporary:
        return batches
    totals, before = _seconds_by_stage(batches), needs(batches)
    known = [all(map(_has_known_cost, jobs)) for jobs in batches]
    short = [
        known[at] and all(totals[job.stage] < LEAST_SECONDS for job in jobs)
        for at, jobs in enumerate(batches)
    ]
    depth = _depths(before, short)
    longer = Counter(depth[at] for at in depth if not short[at])
    joinable = [short[at] or (known[at] and longer[depth[at]] == 1) for at in range(len(batches))]
    joined: dict[object, Jobs] = {}
    dealt = Counter[object]()
    for at, level in _depths(before, joinable).items():
        jobs, key = batches[at], object()
        if joinable[at]:
            jobs, key = _on_threads(jobs, 1) if short[at] else jobs, level
        elif jobs[0].loads_model:
            alike = level, jobs[0].stage, str(jobs[0].resources)
            key = alike, dealt[alike] % max(cores // jobs[0].resources["threads"], 1)
            dealt[alike] += 1
        joined.setdefault(key, []).extend(jobs)
    return list(joined.values())
