"""From each sampled clip's quality measures to `quality.csv`."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from spoofbench.base.registry import MEASURES
from spoofbench.base.schema import QUALITY_COLUMNS
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import FIGURES_VERSION, Stage
from spoofbench.jobs.study import Study
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.store import layout, spreadsheet, storage


class Quality(Stage):
    version = FIGURES_VERSION
    targets = ("report",)

    benchmark: str
    parts: list[tuple[str, str]]
    """Pairs of split and condition."""
    bootstrap: int
    seed: int

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        scoring = study.config.scoring
        for name, splits in study.splits.items():
            parts = [
                (split.name, condition.name)
                for split in splits.values()
                if len(split.conditions) > 1 and scoring.quality_clips
                for condition in split.conditions
            ]
            stage = cls(
                benchmark=name, parts=parts, bootstrap=scoring.bootstrap, seed=study.config.seed
            )
            measured = [layout.sample(name, *part, "quality") for part in parts]
            yield stage.job([name], [layout.quality(name)], measured)

    def run(self, threads: int = 1) -> None:
        rows = []
        for part, measure in product(self.parts, MEASURES):
            clips = storage.read_table(layout.sample(self.benchmark, *part, "quality")).to_pandas()
            mean = self._mean(clips, measure)
            rows.append(
                (*part, measure, mean.value, *mean.interval(), mean.n, storage.FORMAT_VERSION)
            )
        table = pd.DataFrame(rows, columns=QUALITY_COLUMNS)
        spreadsheet.write_csv(layout.quality(self.benchmark), table)

    def _mean(self, clips: pd.DataFrame, measure: str) -> Figure:
        if clips.empty:
            return Figure(np.nan, 0)
        clips = clips.dropna(subset=measure)
        one_class = np.ones(len(clips), bool)
        drawn = bootstrap.draw(clips["speaker"], one_class, self.bootstrap, self.seed)
        return bootstrap.mean_of(clips[measure].to_numpy(), drawn.units, drawn.weights)
