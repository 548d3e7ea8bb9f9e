"""Jobs from scores and manifests to metrics, the audit, the report and exports."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.exports import Export
from spoofbench.config.root import Config
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.scan import SplitScan, file_fingerprint
from spoofbench.engine.planning.splits import SplitPlanner
from spoofbench.store import layout

# Scoring is worth a pool of processes only on a large benchmark.
MANY_SHARDS = 40
METRICS_THREADS = 6


def plan_results(
    builder: Builder,
    config: Config,
    benchmark: Benchmark,
    planners: dict[str, SplitPlanner],
    scores: list[Path],
) -> list[Path]:
    """Returns what the report reads."""
    name = benchmark.name
    key, checked = {"benchmark": name}, layout.lock_checked(name)
    shared = {"benchmark": benchmark, "splits": list(planners)}
    detectors = config.detectors_of(benchmark)
    settings = {**shared, "detectors": detectors, "scoring": config.scoring, "seed": config.seed}
    asv_scores = benchmark.asv_scores and file_fingerprint(benchmark.asv_scores)
    builder.add(
        "metrics",
        key,
        settings,
        [layout.metrics(name), layout.metric_notes(name)],
        inputs=[checked, *scores],
        depends_on=[settings, asv_scores],
        resources={"threads": METRICS_THREADS if len(scores) > MANY_SHARDS else 1},
    )
    measurements = []
    for split, planner in planners.items():
        for shard in planner.scan.shards:
            place = {**key, "split": split, "shard": shard}
            measurements.append(layout.measurements(**place))
            audio = layout.audio(condition=CLEAN, **place)
            builder.add("measure", place, place, measurements[-1:], inputs=[audio])
    banks = [layout.bank(name, bank) for bank in benchmark.banks]
    builder.add("audit", key, shared, [layout.audit(name)], inputs=[checked, *measurements, *banks])
    files = [layout.metrics(name), layout.metric_notes(name), layout.audit(name)]
    if config.report.audio_examples:
        files.append(_plan_examples(builder, list(planners.values())[-1], config))
    return files


def _plan_examples(builder: Builder, planner: SplitPlanner, config: Config) -> Path:
    name, conditions = planner.name, planner.benchmark.conditions_of(planner.split)
    stores = layout.with_samples(*planner.stores.values())
    resources = [path for condition in conditions for path in planner.resources_of(condition)]
    builder.add(
        "examples",
        {"benchmark": name},
        {
            "benchmark": name,
            "renderers": [planner.renderer(condition) for condition in conditions],
            "shards": planner.scan.shards,
            "count": config.report.audio_examples,
        },
        [layout.examples(name)],
        inputs=dict.fromkeys([layout.manifest(name, planner.split, CLEAN), *stores, *resources]),
    )
    return layout.examples(name)


def plan_export(
    builder: Builder, export: Export, benchmark: Benchmark, scans: dict[str, SplitScan]
) -> None:
    name = benchmark.name
    chosen = [
        (split, condition.name)
        for split in export.splits
        if split in scans
        for condition in benchmark.conditions_of(split)
        if export.conditions is None or condition.name in export.conditions
    ]
    absent: list[str] = [split for split in export.splits if split not in scans]
    absent += sorted(set(export.conditions or []) - {condition for _, condition in chosen})
    if absent:
        raise SpoofbenchError(
            f"The '{export.format}' export names {examples(absent)}, which benchmark '{name}' does "
            "not build. Change the export's 'splits', 'conditions' or 'benchmarks'."
        )
    for split, condition in chosen:
        key = {"benchmark": name, "split": split, "condition": condition}
        folder = layout.export(export_format=export.folder_name, **key)
        audio = [layout.audio(**key, shard=shard) for shard in scans[split].shards]
        builder.add(
            "export",
            {**key, "format": export.folder_name},
            {**key, "export": export},
            [folder],
            inputs=[layout.manifest(**key), *audio],
            after=[layout.lock_checked(name)],
            depends_on=export.model_dump(exclude={"benchmarks", "splits", "conditions"}),
        )
        builder.want("export", folder)
