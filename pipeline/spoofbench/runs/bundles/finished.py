"""A run that may be bundled: its report is there, and all that it was made from is unchanged."""

from collections.abc import Collection
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from spoofbench.api import locate
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLEAN
from spoofbench.config.root import Config
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.saved_plans import latest_plan
from spoofbench.jobs.job import Plan
from spoofbench.runs.bundles.description import Description, public_config
from spoofbench.runs.bundles.public import public_detector, public_files
from spoofbench.shell.watched import check_files
from spoofbench.store import layout


@dataclass(frozen=True)
class FinishedRun:
    root: Path
    config: Config
    """As it was run, with its commands and paths."""
    description: Description
    measured: frozenset[Path]
    """The tables of STOI per clip that `quality.csv` is made from."""


def finished_run(
    root: Path, detectors: Collection[str], conditions: Collection[str]
) -> FinishedRun:
    """The run, narrowed to these detectors and conditions. An empty collection means all."""
    plan = _plan_of_report(root)
    config = _narrowed(Config.model_validate(plan.config), detectors, conditions)
    with chdir(root):
        blocks = list(map(public_detector, config.detectors))
        for job in plan.of_stage("metrics"):
            check_files(job.settings["files"])
    public = public_config(config.as_json() | {"detectors": blocks})
    files = {each.name: public_files(plan.detector_files[each.name]) for each in config.detectors}
    description = Description(public, plan.splits, files)
    for detector, part in description.scored():
        folder = layout.scores_folder(part[0], detector.name, *part[1:])
        for shard in (folder / each.name for each in layout.shards_in(root / folder)):
            if str(shard) not in plan.producers:
                raise SpoofbenchError(f"{root / shard} is no file of this run. Delete it.")
    measured = frozenset(Path(file) for job in plan.of_stage("quality") for file in job.inputs)
    return FinishedRun(root, config, description, measured)


def _plan_of_report(root: Path) -> Plan:
    """The plan that wrote the folder's report. A folder may serve several configs."""
    reason = "this release of spoofbench has no run on record there"
    for benchmark in locate.benchmarks_in(root):
        if not (plan := latest_plan(benchmark, root)):
            continue
        status, report = PlanStatus(plan, root=root), plan.jobs["report"]
        missing = [file for file in report.inputs if not status.exists(file)]
        if outdated := status.why_outdated(report):
            reason = f"{layout.REPORT} is out of date: {outdated}"
        elif missing:
            reason = f"{missing[0]} is missing"
        else:
            return plan
    raise SpoofbenchError(f"{root} holds no finished run: {reason}. Run the workflow there.")


def _narrowed(config: Config, detectors: Collection[str], conditions: Collection[str]) -> Config:
    block = config.as_json()
    for name in detectors:
        locate.require(name, (each.name for each in config.detectors), "The run has no detector")
    for name in conditions:
        known = (each.name for benchmark in config.benchmarks for each in benchmark.conditions)
        locate.require(name, known, "The run has no condition")
    if detectors:
        block["detectors"] = [each for each in block["detectors"] if each["name"] in detectors]
    if conditions:
        kept = {CLEAN, *conditions}
        for each in block["benchmarks"]:
            each["conditions"] = [at for at in each["conditions"] if at["name"] in kept]
        for each in (each for each in block["detectors"] if each["conditions"]):
            each["conditions"] = [name for name in each["conditions"] if name in kept]
            if not each["conditions"]:
                raise SpoofbenchError(
                    f"Detector '{each['name']}' scored none of these conditions. Add one of its "
                    "own, or choose the others with --detector."
                )
    return Config.model_validate(block)
