"""The plans of a folder's runs, kept for the commands that work without a config."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.jobs.job import Job, Plan
from spoofbench.store.planned import LATEST, PLANS, STARTED, read_planned
from spoofbench.store.storage import write_state

# No benchmark's name starts with a dot.
OF_ANY_BENCHMARK = ".any"


def save_plan(plan: Plan) -> str:
    """Save the plan, and return its name for `publish`."""
    content = {each.name: getattr(plan, each.name) for each in fields(plan)}
    text = json.dumps({**content, "jobs": [vars(job) for job in plan.jobs.values()]})
    name = f"{seeds.digest(text)[:16]}.plan"
    for benchmark in (OF_ANY_BENCHMARK, *plan.splits):
        write_state(STARTED / benchmark, name)
    if not (PLANS / name).exists():
        write_state(PLANS / name, text)
    in_use = {path.read_text() for path in PLANS.glob("*/*")}
    for path in PLANS.glob("*.plan"):
        if path.name not in in_use:
            path.unlink(missing_ok=True)
    return name


def publish(name: str, benchmarks: Iterable[str]) -> None:
    """Make the saved plan of this name the latest one of these benchmarks."""
    for path in (LATEST / benchmark for benchmark in benchmarks):
        if not (path.exists() and path.read_text() == name):
            write_state(path, name)


def _read(pointer: Path) -> Plan | None:
    if not (content := read_planned(pointer)):
        return None
    return Plan(**{**content, "jobs": {job["name"]: Job(**job) for job in content["jobs"]}})


def latest_plan(benchmark: str, root: Path = Path()) -> Plan | None:
    return _read(root / LATEST / benchmark)


def last_started_plan(benchmark: str = OF_ANY_BENCHMARK, root: Path = Path()) -> Plan | None:
    """The plan of the last run that started. That run may have stopped before any result."""
    return _read(root / STARTED / benchmark)


def stopped_before_results(benchmark: str, root: Path) -> bool:
    """Whether the last run had another plan than the results, and ended before it wrote one."""
    pointers = root / STARTED / benchmark, root / LATEST / benchmark
    return len({path.read_text() for path in pointers if path.exists()}) > 1


def started_plan() -> Plan:
    if plan := last_started_plan():
        return plan
    raise SpoofbenchError(f"{Path.cwd()} has no planned run. Run the workflow here first.")
