"""From score shards to `metrics.csv`."""

from collections.abc import Iterator

from spoofbench.base.settings import path_of
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.split import Split
from spoofbench.jobs.stage import FIGURES_VERSION, Hashes, Stage
from spoofbench.jobs.study import Study
from spoofbench.scoring.evaluate.benchmark import (
    MEMORY_FOR_PROCESSES,
    evaluate_benchmark,
    process_bytes,
)
from spoofbench.scoring.evaluate.slices import check_value_counts
from spoofbench.scoring.metrics.table import requested
from spoofbench.scoring.read.asv import key_beside
from spoofbench.shell.watched import check_files, hash_of
from spoofbench.store import layout, spreadsheet, storage

# Scoring is worth a pool of processes only on a large benchmark.
MANY_SHARDS, THREADS = 40, 6
# Memory for one model's figures in one slice and condition, and for a pair's differences.
SLICE_BYTES, PAIR_BYTES = 20_000, 100_000
# Used where a column's values cannot be counted yet. ASVspoof 2021 DF has 110 attacks.
ASSUMED_VALUES = 200


class Metrics(Stage):
    version = FIGURES_VERSION
    resources = {"runtime": 120}
    targets = ("report",)

    benchmark: Benchmark
    detectors: list[Detector]
    splits: list[str]
    scoring: Scoring
    seed: int
    files: Hashes = {}

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        config = study.config
        requested(config.scoring.metrics)
        for benchmark in config.benchmarks:
            name, asv = benchmark.name, benchmark.asv_scores
            asv_files = filter(None, [asv, key_beside(path_of(asv))] if asv else [])
            stage = cls(
                benchmark=benchmark,
                detectors=config.detectors_of(benchmark),
                splits=study.split_names[name],
                scoring=config.scoring,
                seed=config.seed,
                files={str(file): hash_of(str(file)) for file in asv_files},
                depends_on=config.plugins_of(benchmark),
            )
            inputs = study.outputs("lock quality manifest separation detect import_scores", name)
            threads = THREADS if len(inputs) > MANY_SHARDS else 1
            outputs = [layout.metrics(name), layout.metric_notes(name)]
            scored = {split for each in stage.detectors for split in each.splits}
            splits = [split for split in study.splits[name].values() if split.name in scored]
            for split in splits:
                check_value_counts(split.scan.slice_values, name)
            resources = {"threads": threads, **stage._memory(study, splits, threads)}
            yield stage.job([name], outputs, inputs, resources=resources)

    def _memory(self, study: Study, splits: list[Split], threads: int) -> dict[str, int]:
        """The main process holds every figure, and each worker holds one condition's rows."""
        models, held = costs.model_count(study), 0.0
        for split in splits:
            counts = split.scan.slice_values
            named = self.benchmark.breakdown_columns
            slices = 1 + sum(counts.get(name, ASSUMED_VALUES) for name in named)
            per_model = slices * SLICE_BYTES + len(self.detectors) * PAIR_BYTES
            held += len(split.conditions) * models * per_model
        if threads > 1:
            rows = max((split.rows for split in splits), default=0)
            held += min(threads * process_bytes(rows, self.detectors), MEMORY_FOR_PROCESSES)
        return costs.scores_memory(study, splits, extra_mb=held / 1e6)

    def run(self, threads: int = 1) -> None:
        results = evaluate_benchmark(
            self.benchmark, self.detectors, self.splits, self.scoring, self.seed, threads
        )
        check_files(self.files)
        name = self.benchmark.name
        spreadsheet.write_csv(layout.metrics(name), results.table())
        notes = {"notes": results.merged_notes(), "copies": results.copies}
        storage.write_json(layout.metric_notes(name), notes)
