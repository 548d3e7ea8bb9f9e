"""`spoofbench lock [--update | --against FOLDER]`."""

import argparse
import os
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import path_of
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.saved_plans import last_started_plan
from spoofbench.jobs.job import Job
from spoofbench.jobs.moved_defaults import accept_moved_defaults
from spoofbench.runs.last_run import LastRun
from spoofbench.stages.lock import check_lock, save_lock
from spoofbench.store import layout
from spoofbench.store.lock import Comparison
from spoofbench.store.lock_sources import accept_in_next_run
from spoofbench.store.manifest_differences import differences
from spoofbench.store.verification import stored_manifests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), help="a run's folder")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--update", action="store_true", help="accept what differs from the lock")
    action.add_argument(
        "--against",
        type=Path,
        metavar="FOLDER",
        help="name the clips that differ from those of another run's folder, or its manifests/",
    )


def _name_differences(other: Path) -> int:
    root = other / layout.MANIFESTS if (other / layout.MANIFESTS).is_dir() else other
    ours, theirs = (
        {path.relative_to(folder) for path in folder.glob("*/*/[!.]*.parquet")}
        for folder in (layout.MANIFESTS, root)
    )
    if not ours & theirs:
        raise SpoofbenchError(
            f"{root} has no manifest that {Path.cwd()} has too. Name a folder that holds "
            "<benchmark>/<split>/<condition>.parquet."
        )
    found = {name: [f"is only {'here' if name in ours else 'there'}"] for name in ours ^ theirs}
    found |= {name: differences(layout.MANIFESTS / name, root / name) for name in ours & theirs}
    for name, lines in sorted(found.items()):
        print(f"{layout.MANIFESTS / name}:", *lines or ["the same clips"], sep="\n  ")
    return int(any(found.values()))


def run(arguments: argparse.Namespace) -> int | None:
    other = arguments.against and path_of(arguments.against).resolve()
    os.chdir(arguments.directory)
    if other:
        return _name_differences(other)
    locked = [path.name.removesuffix(".lock.json") for path in layout.MANIFESTS.glob("*.lock.json")]
    if not (benchmarks := sorted({*locked, *stored_manifests()})):
        raise SpoofbenchError(f"{Path.cwd()} has no lock. Run the workflow here first.")
    if arguments.update:
        for name in benchmarks:
            _update(name)
    elif not [name for name in benchmarks if _check(name)]:
        raise SpoofbenchError(f"{Path.cwd()} has no manifests. Run the 'splits' target first.")
    return None


def _last_run(benchmark: str) -> PlanStatus | None:
    """The status of the last run that started, even if the lock stopped it before any result."""
    plan = last_started_plan(benchmark)
    return PlanStatus(plan) if plan else LastRun.of(benchmark).status


def _manifest_jobs(status: PlanStatus, benchmark: str) -> list[Job]:
    prefix = f"manifest/{benchmark}/"
    return [job for name, job in status.plan.jobs.items() if name.startswith(prefix)]


def _compare(status: PlanStatus, benchmark: str, accept: bool) -> Comparison:
    manifests = [Path(job.outputs[0]) for job in _manifest_jobs(status, benchmark)]
    return check_lock(benchmark, manifests, status.plan.plugins[benchmark], accept)


def _update(benchmark: str) -> None:
    lock, status = layout.lock(benchmark), _last_run(benchmark)
    has_moved = accept_moved_defaults(benchmark)
    if status and not any(map(status.why_outdated, _manifest_jobs(status, benchmark))):
        save_lock(benchmark, _compare(status, benchmark, accept=True))
        print(f"{lock} matches the manifests.")
        if layout.lock_checked(benchmark).exists():
            if has_moved:
                print(f"{lock}: the next run replaces the entries whose defaults have moved.")
            return
    accept_in_next_run(benchmark)
    print(f"{lock}: the next run replaces the entries that differ.")


def _check(benchmark: str) -> bool:
    """Returns whether the benchmark has manifests to check."""
    if not (status := _last_run(benchmark)):
        return False
    if outdated := next(filter(status.why_outdated, _manifest_jobs(status, benchmark)), None):
        raise SpoofbenchError(
            f"{outdated.outputs[0]} is out of date. Run the 'splits' target first."
        )
    result = _compare(status, benchmark, accept=False)
    if result.has_new_entries:
        raise SpoofbenchError(
            f"{layout.lock(benchmark)} lacks a manifest's entry, or has other settings. Restore "
            "it, or run the workflow."
        )
    if not result.warnings:
        print(f"{layout.lock(benchmark)} matches the manifests.")
    return True
