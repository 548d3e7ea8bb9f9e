"""A job: one call of a stage. Plans of jobs are saved, so that every node runs the same one."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import layout

PLAN_VARIABLE = "SPOOFBENCH_PLAN"
LATEST_PLAN = layout.STATE / "latest_plan"
WILDCARD_ORDER = [
    "resource",
    "benchmark",
    "detector",
    "model",
    "feature",
    "format",
    "bank",
    "split",
    "condition",
    "shard",
]


def job_name(stage: str, wildcards: Mapping[str, str]) -> str:
    return "/".join([stage, *(wildcards[name] for name in WILDCARD_ORDER if name in wildcards)])


@dataclass(frozen=True)
class Stamp:
    """Written when a job ends. Unlike `.snakemake/` and file times, it survives being copied."""

    state: str
    finished: int


@dataclass
class Job:
    name: str
    settings: dict[str, Any]
    """The arguments of the stage's `run`."""
    recipe: str
    """A digest of all that the outputs depend on, through all the jobs before it."""
    outputs: list[str]
    inputs: list[str]
    """Files whose rebuilding reruns this job."""
    settled: list[str]
    """Files that must be there first, but that may be rebuilt without rerunning this job."""
    watched: list[str] = field(default_factory=list)
    """Files that the job may write and the user may too. A change by the user reruns it."""
    resources: dict[str, Any] = field(default_factory=dict)

    @property
    def stage(self) -> str:
        return self.name.split("/")[0]

    @property
    def stamp_path(self) -> Path:
        return layout.STATE / "done" / f"{self.name}.txt"

    def state(self) -> str:
        files = [Path(name) for name in self.watched]
        contents = [hashlib.sha256(f.read_bytes()).hexdigest() for f in files if f.exists()]
        return "+".join([self.recipe, *contents])

    def write_stamp(self) -> None:
        self.stamp_path.parent.mkdir(parents=True, exist_ok=True)
        self.stamp_path.write_text(f"{self.state()} {time.time_ns()}\n")

    def read_stamp(self) -> Stamp | None:
        try:
            state, finished = self.stamp_path.read_text().split()
            return Stamp(state, int(finished))
        except (FileNotFoundError, ValueError):
            return None

    def is_current(self) -> bool:
        stamp = self.read_stamp()
        return stamp is not None and stamp.state == self.state()


@dataclass
class Plan:
    jobs: dict[str, Job]
    """In an order in which they can run."""
    targets: dict[str, list[str]]
    keep_audio: bool
    largest_split: int = 0
    """In clips."""

    def to_json(self) -> str:
        jobs = {name: vars(job) for name, job in self.jobs.items()}
        return json.dumps({**vars(self), "jobs": jobs, "format_version": 1}, default=str)

    def needed_for(self, files: Iterable[str]) -> list[Job]:
        producers = {output: job for job in self.jobs.values() for output in job.outputs}
        needed, pending = set(), list(files)
        while pending:
            job = producers[pending.pop()]
            if job.name not in needed:
                needed.add(job.name)
                pending += job.inputs + job.settled
        return [job for job in self.jobs.values() if job.name in needed]


def load_plan() -> Plan:
    """The plan of the run that started this process, or else of the latest run in this folder."""
    try:
        content = json.loads(
            Path(os.environ.get(PLAN_VARIABLE) or LATEST_PLAN.read_text()).read_text()
        )
    except FileNotFoundError:
        raise SpoofbenchError(
            f"{Path.cwd()} has no planned run. Run the workflow here first; '--dry-run' is enough."
        ) from None
    jobs = {name: Job(**job) for name, job in content["jobs"].items()}
    return Plan(jobs, content["targets"], content["keep_audio"], content["largest_split"])
