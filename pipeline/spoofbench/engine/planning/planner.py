"""The whole plan of a config."""

import os
from pathlib import Path

from spoofbench import __version__
from spoofbench.base import seeds
from spoofbench.config.root import Config
from spoofbench.engine.jobs import LATEST_PLAN, Plan
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.detectors import DetectorPlanner, Scans
from spoofbench.engine.planning.results import plan_export, plan_results
from spoofbench.engine.planning.scan import scan_benchmark
from spoofbench.engine.planning.sources import plan_banks, plan_sources
from spoofbench.engine.planning.splits import SplitPlanner, plan_lock
from spoofbench.scoring.metrics.table import requested
from spoofbench.store import layout


def scan_config(config: Config) -> Scans:
    return {each.name: scan_benchmark(each, config.seed) for each in config.benchmarks}


def make_plan(config: Config, scans: Scans | None = None) -> Plan:
    requested(config.scoring.metrics)
    scans = scans or scan_config(config)
    builder = Builder(config.keep_audio)
    planners: dict[str, dict[str, SplitPlanner]] = {}
    for benchmark in config.benchmarks:
        plan_sources(builder, benchmark, scans[benchmark.name], config.seed)
        plan_banks(builder, benchmark)
        planners[benchmark.name] = {
            split: SplitPlanner(builder, benchmark, split, scan, config.seed)
            for split, scan in scans[benchmark.name].items()
        }
        manifests = [
            path for planner in planners[benchmark.name].values() for path in planner.plan()
        ]
        plan_lock(builder, benchmark.name, manifests, config.plugins_of(benchmark))
    detectors = {
        each.name: DetectorPlanner(builder, config, scans, each) for each in config.detectors
    }
    reported = []
    for benchmark in config.benchmarks:
        own_detectors = [detectors[detector.name] for detector in config.detectors_of(benchmark)]
        scores = [path for detector in own_detectors for path in detector.plan(benchmark)]
        reported += plan_results(builder, config, benchmark, planners[benchmark.name], scores)
        for export in config.exports:
            if export.benchmarks is None or benchmark.name in export.benchmarks:
                plan_export(builder, export, benchmark, scans[benchmark.name])
    settings = {"config": config, "splits": {name: list(splits) for name, splits in scans.items()}}
    builder.add(
        "report", {}, settings, [layout.REPORT], inputs=reported, depends_on=[settings, __version__]
    )
    builder.want("report", layout.REPORT, *reported)
    targets = builder.plan.targets
    checked = [str(layout.lock_checked(name)) for name in scans]
    targets["features"] += targets["splits"]
    targets["scores"] += checked
    # Not the downloads: once they are ingested, they may be deleted.
    wanted = (file for name, files in targets.items() if name != "download" for file in files)
    targets["all"] = list(dict.fromkeys(wanted))
    sizes = (scan.clips for splits in scans.values() for scan in splits.values())
    builder.plan.largest_split = max(sizes)
    return builder.plan


def save_plan(plan: Plan) -> Path:
    """Named by its content, so that planning another config leaves a running one undisturbed."""
    text = plan.to_json()
    path = layout.STATE / "plans" / f"{seeds.digest(text)[:16]}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(text)
        partial.replace(path)
    LATEST_PLAN.write_text(str(path))
    return path
