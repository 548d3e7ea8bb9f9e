"""What all conditions of a split share: its clips and their resamples."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import CLEAN
from spoofbench.base.settings import path_of
from spoofbench.clips.membership import PATTERN
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.evaluate import localisation
from spoofbench.scoring.evaluate.answers import Answers, Clips, ModelName, read_answers
from spoofbench.scoring.evaluate.evaluator import Tuning
from spoofbench.scoring.evaluate.sweeps import duration_sweep
from spoofbench.scoring.evaluate.timeline import Tolerance
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.pooling import draw_for
from spoofbench.scoring.read.asv import FILTERED, AsvScores, read_asv_scores
from spoofbench.scoring.read.key_layouts import subsets_in
from spoofbench.scoring.read.members import copies_in, read_columns, read_members
from spoofbench.store import layout, storage
from spoofbench.store.grid import positions_in

AUTOMATIC_SLICES = (PATTERN, "noise_category")


def slice_columns(benchmark: Benchmark) -> list[str]:
    return list(dict.fromkeys([*benchmark.breakdown_columns, *AUTOMATIC_SLICES]))


def check_columns(benchmark: Benchmark, splits: list[str]) -> None:
    """Raise if no manifest has a named column. Some may lack it, as clean ones lack `noise_id`."""
    known = {
        column
        for split in splits
        for condition in benchmark.conditions_of(split)
        for column in storage.column_names(layout.manifest(benchmark.name, split, condition.name))
    } - {"segments"}
    named = {"slices": benchmark.slices, "tasks": [task.column for task in benchmark.tasks]}
    named |= {"groups": benchmark.groups, "cross": benchmark.cross or []}
    for key, columns in named.items():
        if unknown := [column for column in columns if column not in known]:
            raise SpoofbenchError(
                f"Benchmark '{benchmark.name}': '{key}' names the column '{unknown[0]}', which "
                f"no manifest has. {suggest(unknown[0], known)}"
            )


@dataclass(frozen=True)
class SplitScorer:
    benchmark: Benchmark
    split: str
    detectors: list[Detector]
    scoring: Scoring
    ids: pd.Series
    resampling: bootstrap.Resampling
    """All conditions and detectors share these resamples, so that their differences are paired."""
    asv: AsvScores | None = None
    copies: list[list[str]] = field(default_factory=list)
    tunings: Mapping[ModelName, Tuning] = field(default_factory=dict)

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.scoring.frame_tolerance, self.scoring.interval_tolerance_seconds)

    def with_asv(self) -> "SplitScorer":
        if not self.benchmark.asv_scores or self.split != "test":
            return self
        columns = {"subset", "label", *FILTERED}
        clean = read_columns(layout.manifest(self.benchmark.name, self.split, CLEAN), columns)
        path = path_of(self.benchmark.asv_scores)
        asv = read_asv_scores(path, None, subsets_in(clean) if "subset" in clean else ["eval"])
        asv.check_fits(clean, path)
        return replace(self, asv=asv.of_clips(clean))

    def only(self, names: Collection[str]) -> "SplitScorer":
        return replace(self, detectors=[each for each in self.detectors if each.name in names])

    def answers(self, condition: str) -> Iterator[Answers]:
        """The answers of every model. Scores are read one detector at a time."""
        clips = self._clips(condition)
        for detector in self.detectors:
            for answers in read_answers(clips, detector, self.scoring.reliability_threshold):
                # A detector's own threshold serves even if it scored no clean clips.
                own = Tuning(answers.scale.own_point(self.scoring.target))
                yield replace(answers, tuning=self.tunings.get(answers.model, own))

    def _imports_frames(self, detector: Detector, condition: str) -> bool:
        place = self.benchmark.name, detector.name, self.split, condition
        imported = layout.scores(*place, layout.IMPORTED)
        return imported.exists() and not set(storage.column_names(imported)).isdisjoint(
            localisation.COLUMNS
        )

    def _clips(self, condition: str) -> Clips:
        benchmark = self.benchmark
        wanted = {"id", "label", *slice_columns(benchmark)}
        if duration_sweep(benchmark.conditions):
            wanted |= {"num_samples", "sample_rate"}
        if benchmark.held_out:
            wanted.add(benchmark.held_out.column)
        for detector in self.detectors:
            task = benchmark.all_tasks[detector.task]
            wanted |= {task.column, *([task.fold_column] if task.folds else [])}
            if (
                detector.uses("frames")
                or detector.frames
                or self._imports_frames(detector, condition)
            ):
                wanted |= {"num_samples", "sample_rate", "segments"}
        manifest = layout.manifest(benchmark.name, self.split, condition)
        table = read_columns(manifest, wanted)
        in_clean = positions_in(table["id"], self.ids)
        if np.any(in_clean < 0):
            raise SpoofbenchError(
                f"{manifest} lists clips that the clean manifest lacks: "
                f"{examples(table['id'][in_clean < 0])}. Delete both and run again."
            )
        drawn = self.resampling.take(in_clean)
        return Clips(benchmark, self.split, condition, table, in_clean, drawn)


def scorers_by_split(
    benchmark: Benchmark, detectors: list[Detector], splits: list[str], scoring: Scoring, seed: int
) -> dict[str, SplitScorer]:
    """A scorer for each split that some detector scores."""
    scorers = {}
    for split in splits:
        if scored := [detector for detector in detectors if split in detector.splits]:
            clean = read_members(layout.manifest(benchmark.name, split, CLEAN))
            drawn = draw_for(clean, scoring.bootstrap, seed)
            scorers[split] = SplitScorer(
                benchmark, split, scored, scoring, clean["id"], drawn, copies=copies_in(clean)
            )
    return scorers
