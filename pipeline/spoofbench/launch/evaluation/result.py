"""What `evaluate` returns."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spoofbench.base.settings import SPLITS
from spoofbench.runs.scored_benchmark import ScoredBenchmark, load_scores
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.store import layout

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class EvaluationResult:
    """The results of a call. A later call in the folder replaces the report, not these frames."""

    folder: Path
    benchmark: str
    split: str
    """The last split that was scored: `test`, if there is one."""
    conditions: list[str]
    metrics: pd.DataFrame
    """The rows of `metrics.csv`."""
    scores: pd.DataFrame
    """What `load_scores` gives for `split`."""
    summary: str
    """What `spoofbench run` prints at its end."""

    @classmethod
    def read(cls, folder: Path, benchmark: str) -> "EvaluationResult":
        metrics = read_metrics(folder / layout.metrics(benchmark))
        split = max(metrics["split"], key=SPLITS.index, default="test")
        scores = load_scores(benchmark, split, root=folder)
        conditions = ScoredBenchmark.all_in(folder)[benchmark].conditions(split)
        summary = (folder / layout.SUMMARY).read_text(encoding="utf-8").rstrip()
        return cls(folder, benchmark, split, conditions, metrics, scores, summary)

    @property
    def report(self) -> Path:
        return self.folder / layout.REPORT

    @property
    def eer(self) -> pd.DataFrame:
        """The rows of `metrics` that hold a detector's EER on all clips of a condition."""
        wanted = {"metric": "eer", "split": self.split, "slice": ALL, "versus": "", "fold": ""}
        rows = self.metrics[(self.metrics[list(wanted)] == pd.Series(wanted)).all(axis=1)]
        rows = rows[rows["condition"].isin(self.conditions) & rows["value"].notna()]
        rows = rows.sort_values(
            "condition", key=lambda c: c.map(self.conditions.index), kind="stable"
        )
        return rows.drop_duplicates(["detector", "condition"]).reset_index(drop=True)

    def plot(self) -> "Figure":
        """The EER of each detector in each condition, with its 95 % interval."""
        from spoofbench.report.eer_figure import eer_figure

        return eer_figure(self.eer)

    def __repr__(self) -> str:
        return f"{self.summary}\n\nReport: {self.report}"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
