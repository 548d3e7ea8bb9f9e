"""A batch is the jobs that one process runs, and what Snakemake schedules."""

import json
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any

from spoofbench.engine.due import PlanStatus
from spoofbench.jobs.job import Job
from spoofbench.store.storage import write_state

# A job that shares a process gets at most this many times its estimated running time.
TIME_MARGIN = 100


def _minutes_for(job: Job) -> float:
    """A stage's `runtime` suits a full shard. Summed over many small ones, it would be days."""
    declared: int = job.resources["runtime"]
    return min(declared, TIME_MARGIN * job.seconds / 60) if job.seconds else declared


@dataclass
class Batch:
    """It holds all that its process needs, so that editing the config does not disturb a run."""

    jobs: list[Job]
    producers: dict[str, tuple[str, str]]
    """For each file that the jobs read, the name and recipe of the job that writes it."""
    forced: list[str]
    only_missing: list[str]
    """Outputs of jobs that run only to restore a missing file. Nothing after them is scheduled."""
    plan_name: str
    benchmarks: list[str]
    """The benchmarks whose latest plan becomes `plan_name` once a result is written."""
    run: str
    """A random id of this run."""
    latency_seconds: float = 0
    """How long a file that another node wrote may take to appear."""
    gpu_slots: dict[str, str] = field(default_factory=dict)
    """On one machine: a file to lock for each GPU that the run may use, and that GPU."""
    discarded: list[str] = field(default_factory=list)
    """Temporary outputs that nothing else will read."""

    @classmethod
    def of(cls, jobs: list[Job], status: PlanStatus, plan_name: str = "") -> "Batch":
        plan, current = status.plan, [job for job in jobs if not status.why_outdated(job)]
        producers = {file: plan.producers[file] for job in jobs for file in job.reads}
        return cls(
            jobs,
            {file: (job.name, job.recipe) for file, job in producers.items()},
            [job.name for job in jobs if job.name in status.forced],
            [file for job in current for file in job.outputs if file not in job.users_files],
            plan_name,
            list(plan.splits),
            status.run,
        )

    @property
    def name(self) -> str:
        return self.jobs[0].name

    def resource(self, name: str) -> Any:
        """The largest request of any job, or None. Runtimes add up, unless a model is loaded."""
        asked = [value for job in self.jobs if (value := job.resources.get(name))]
        if name == "runtime" and not self.jobs[0].loads_model:
            asked.append(ceil(sum(map(_minutes_for, self.jobs))))
        return max(asked, default=None)

    def save(self, path: Path) -> None:
        write_state(path, json.dumps({**vars(self), "jobs": list(map(vars, self.jobs))}))

    @classmethod
    def load(cls, path: Path) -> "Batch":
        content = json.loads(path.read_text())
        return cls(**{**content, "jobs": [Job(**job) for job in content["jobs"]]})
