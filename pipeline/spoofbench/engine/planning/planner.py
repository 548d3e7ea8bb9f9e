"""The whole plan of a config."""

from spoofbench.config.root import Config
from spoofbench.engine.jobs import Plan
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.detectors import DetectorPlanner, Scans
from spoofbench.engine.planning.results import plan_export, plan_leaderboard, plan_results
from spoofbench.engine.planning.scan import scan_benchmark
from spoofbench.engine.planning.sources import plan_banks, plan_sources
from spoofbench.engine.planning.splits import SplitPlanner, plan_lock
from spoofbench.stages.settings.results import ReportSettings
from spoofbench.store import layout


def scan_config(config: Config) -> Scans:
    return {each.name: scan_benchmark(each, config.seed) for each in config.benchmarks}


def make_plan(config: Config, scans: Scans | None = None) -> Plan:
    scans = scans or scan_config(config)
    builder = Builder(config.keep_audio)
    planners: dict[str, dict[str, SplitPlanner]] = {}
    manifests = {}
    for benchmark in config.benchmarks:
        name = benchmark.name
        plan_sources(builder, benchmark, scans[name], config.seed)
        plan_banks(builder, benchmark)
        whole_shards = config.scores_whole_shards(benchmark)
        planners[name] = {
            split: SplitPlanner(builder, benchmark, split, scan, config.seed, whole_shards)
            for split, scan in scans[name].items()
        }
        manifests[name] = [path for planner in planners[name].values() for path in planner.plan()]
        plan_lock(builder, benchmark, manifests[name], config.plugins_of(benchmark))
    detectors = {d.name: DetectorPlanner(builder, config, scans, d) for d in config.detectors}
    reported, every_score = [], []
    for benchmark in config.benchmarks:
        scored = list(manifests[benchmark.name])
        for detector in config.detectors_of(benchmark):
            scored += detectors[detector.name].plan(benchmark)
        results = plan_results(builder, config, benchmark, planners[benchmark.name], scored)
        builder.want("report", *results)
        reported += results
        every_score += scored
        for export in config.exports:
            if export.benchmarks is None or benchmark.name in export.benchmarks:
                plan_export(builder, export, benchmark, scans[benchmark.name])
    splits = {name: list(scanned) for name, scanned in scans.items()}
    leaderboard = plan_leaderboard(builder, config, splits, every_score)
    report = ReportSettings(
        config=config,
        splits=splits,
        detector_files={name: planner.files for name, planner in detectors.items()},
        depends_on=[config.plugins_of(benchmark) for benchmark in config.benchmarks],
    )
    builder.add(report, [layout.REPORT, layout.SUMMARY], [*reported, *leaderboard, *every_score])
    builder.want("report", layout.REPORT, layout.SUMMARY, *leaderboard)
    targets = builder.plan.targets
    targets["features"] += targets["splits"]
    targets["scores"] += [str(layout.lock_checked(name)) for name in scans]
    # Not the downloads: once they are ingested, they may be deleted.
    wanted = (file for name, files in targets.items() if name != "download" for file in files)
    targets["all"] = list(dict.fromkeys(wanted))
    return builder.plan
