"""The plans that releases 1 and 2 saved. Reading them changes nothing."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spoofbench.engine.due import PlanStatus
from spoofbench.engine.stamps import Stamp, read_stamp
from spoofbench.jobs.job import Job, Plan
from spoofbench.store import layout
from spoofbench.store.contents import seal_of
from spoofbench.store.lock_format import upgraded_blocks

PLANS = layout.STATE / "plans"
LATEST_OF_1, STAMPS_OF_1 = layout.STATE / "latest_plan", layout.STATE / "done"
LATEST_OF_2 = layout.STATE / "latest"


@dataclass(frozen=True)
class OldPlan:
    release: int
    jobs: dict[str, dict[str, Any]]
    """The jobs by name, as that release wrote them."""
    latest_for: list[str]
    """The benchmarks whose latest run this was."""

    @property
    def report(self) -> dict[str, Any]:
        return self.jobs["report"]["settings"]

    @property
    def config(self) -> dict[str, Any]:
        """The config in today's keys, with values that keep its old meaning."""
        config = self.report["config"]
        detectors = [
            {**each, "corpus_ids": True} if each["command"] else each
            for each in config["detectors"]
        ]
        benchmarks = list(map(_upgraded_benchmark, config["benchmarks"]))
        return {**config, "benchmarks": benchmarks, "detectors": detectors}

    @property
    def plugins(self) -> dict[str, dict[str, str]]:
        names = list(self.report["splits"])
        return dict(zip(names, self.report.get("depends_on") or [{}] * len(names), strict=True))

    def status(self, root: Path) -> PlanStatus:
        """The plan's status, for reading its results without upgrading the folder."""
        jobs = {
            name: Job(
                name, {}, job["recipe"], job["outputs"], job["inputs"] if self.release == 2 else []
            )
            for name, job in self.jobs.items()
        }
        files = self.report.get("detector_files", {})
        plan = Plan(self.config, self.report["splits"], self.plugins, files, jobs)

        def taken_as_it_is(name: str, root: Path) -> Stamp:
            """A stamp from the files on disk, since release 1's stamps hold no content digests."""
            seals = {file: seal_of(root / file) for file in jobs[name].outputs}
            return Stamp(jobs[name].recipe, {}, seals, seals)

        return PlanStatus(plan, (), root, read_stamp if self.release == 2 else taken_as_it_is)


def _upgraded_benchmark(benchmark: dict[str, Any]) -> dict[str, Any]:
    upgraded = upgraded_blocks({**benchmark, "prepare": benchmark.get("prepare") or "none"})
    if benchmark["hybrids"] and (benchmark.get("prepare") or {}).get("recipe"):
        upgraded["hybrids"] |= {"ends": "speech", "whole_level": True}
    return upgraded


def _read(path: Path, root: Path) -> OldPlan:
    jobs = json.loads(path.read_text())["jobs"]
    pointers = {each.name: each.read_text() for each in (root / LATEST_OF_2).glob("[!.]*")}
    if path.suffix == ".plan":
        latest_for = [name for name in pointers if pointers[name] == path.name]
        return OldPlan(2, {job["name"]: job for job in jobs}, latest_for)
    is_latest = (root / LATEST_OF_1).exists() and (root / LATEST_OF_1).read_text().endswith(
        path.name
    )
    names = jobs["report"]["settings"]["splits"] if is_latest else []
    return OldPlan(1, jobs, [name for name in names if name not in pointers])


def read_all(root: Path = Path()) -> list[OldPlan]:
    return [_read(path, root) for path in sorted((root / PLANS).glob("[!.]*"))]


def latest_status(benchmark: str, root: Path) -> PlanStatus | None:
    return next((old.status(root) for old in read_all(root) if benchmark in old.latest_for), None)
