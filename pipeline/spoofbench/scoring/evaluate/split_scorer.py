"""What all conditions of a split share: its clips and their resamples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, CLEAN, RESAMPLING_UNIT
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.evaluate import localisation
from spoofbench.scoring.evaluate.answers import Clips, positions_in
from spoofbench.scoring.evaluate.slices import PATTERN
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.table import EER_VARIANTS, Metric, requested
from spoofbench.scoring.read.asv import AsvScores, read_asv_scores
from spoofbench.scoring.read.key_layouts import subset_name
from spoofbench.scoring.read.members import speakers_of
from spoofbench.store import layout, storage

AUTOMATIC_SLICES = (PATTERN, "noise_category")


def slice_columns(benchmark: Benchmark) -> list[str]:
    return list(dict.fromkeys([*benchmark.slices, *AUTOMATIC_SLICES]))


def columns_of(manifest: Path) -> list[str]:
    with storage.open_parquet(manifest) as file:
        return file.schema_arrow.names


def check_columns(benchmark: Benchmark, splits: list[str]) -> None:
    """A column may be absent from some manifests, as `noise_id` is from the clean ones."""
    known = {
        column
        for split in splits
        for condition in benchmark.conditions_of(split)
        for column in columns_of(layout.manifest(benchmark.name, split, condition.name))
    } - {"segments"}
    named = {"slices": benchmark.slices, "tasks": [task.column for task in benchmark.tasks]}
    for key, columns in named.items():
        for column in (column for column in columns if column not in known):
            raise SpoofbenchError(
                f"Benchmark '{benchmark.name}': '{key}' names the column '{column}', which no "
                f"manifest has. {suggest(column, known)}"
            )


def _read(manifest: Path, wanted: set[str]) -> pd.DataFrame:
    columns = [column for column in columns_of(manifest) if column in wanted]
    return storage.read_table(manifest, columns).to_pandas(use_threads=False)


@dataclass(frozen=True)
class SplitScorer:
    benchmark: Benchmark
    split: str
    detectors: list[Detector]
    scoring: Scoring
    ids: pd.Series
    resampling: bootstrap.Resampling
    """One for every condition and detector, which is what pairs their differences."""
    asv: AsvScores | None

    @classmethod
    def of(
        cls,
        benchmark: Benchmark,
        split: str,
        detectors: list[Detector],
        scoring: Scoring,
        seed: int,
    ) -> "SplitScorer":
        manifest = layout.manifest(benchmark.name, split, CLEAN)
        clean = _read(manifest, {"id", "label", "speaker", RESAMPLING_UNIT, "subset"})
        is_bonafide = (clean["label"] == BONAFIDE).to_numpy(dtype=bool)
        resampling = bootstrap.draw(speakers_of(clean), is_bonafide, scoring.bootstrap, seed)
        asv = None
        if benchmark.asv_scores and split == "test":
            subsets = clean["subset"].dropna().unique() if "subset" in clean else ["eval"]
            path = Path(benchmark.asv_scores).expanduser()
            asv = read_asv_scores(path, None, [subset_name(name) for name in subsets])
        return cls(benchmark, split, detectors, scoring, clean["id"], resampling, asv)

    @property
    def further_metrics(self) -> list[Metric]:
        return requested([*EER_VARIANTS * self.scoring.eer_variants, *self.scoring.metrics])

    def _sent_frames(self, detector: Detector, condition: str) -> bool:
        """Whether it imports score shards that localise."""
        place = self.benchmark.name, detector.name, self.split, condition
        imported = layout.scores(*place, layout.IMPORTED)
        return imported.exists() and not set(columns_of(imported)).isdisjoint(localisation.COLUMNS)

    def clips(self, condition: str) -> Clips:
        benchmark = self.benchmark
        wanted = {"id", "label", *slice_columns(benchmark)}
        if benchmark.held_out:
            wanted.add(benchmark.held_out.column)
        for detector in self.detectors:
            task = benchmark.all_tasks[detector.task]
            wanted |= {task.column, *([task.fold_column] if task.folds else [])}
            if detector.uses("frames") or detector.frames or self._sent_frames(detector, condition):
                wanted |= {"num_samples", "sample_rate", "segments"}
        manifest = layout.manifest(benchmark.name, self.split, condition)
        table = _read(manifest, wanted)
        in_clean = positions_in(table["id"], self.ids)
        if np.any(in_clean < 0):
            raise SpoofbenchError(
                f"{manifest} lists clips that the clean manifest lacks: "
                f"{examples(table['id'][in_clean < 0])}. Delete both and run again."
            )
        units = self.resampling.units[in_clean]
        return Clips(benchmark, self.split, condition, table, in_clean, units)
