"""Checking a finished run's error rates against limits."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, isfinite, log10, nan
from typing import Any

import pandas as pd

from spoofbench.base.schema import BONAFIDE, NO_VALUE, SPOOF
from spoofbench.runs.scored_benchmark import ScoredBenchmark
from spoofbench.scoring.evaluate.condition import OPERATING_POINT
from spoofbench.scoring.evaluate.evaluation import ALL, MEAN, STD
from spoofbench.scoring.evaluate.operating_point import TEST_EER, TEST_RATE
from spoofbench.scoring.metrics.operating import FAKES_PASSED, REAL_FLAGGED
from spoofbench.scoring.metrics.requirement import CANNOT_TELL, HOLDS, Rate
from spoofbench.scoring.read.members import MOST_UNNAMED
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.store import layout, storage

SPLIT = "test"
LABEL_OF = {REAL_FLAGGED: BONAFIDE, FAKES_PASSED: SPOOF}


@dataclass(frozen=True)
class Check:
    """One rate of one model in one condition. A figure that is undefined is NaN."""

    benchmark: str
    detector: str
    condition: str
    metric: str
    limit: float
    trained_on: str = ""
    fold: str = ""
    value: float = nan
    ci_low: float = nan
    ci_high: float = nan
    new_attacks_high: float = nan
    n: int = 0
    unscored: int = 0
    """Clips of the rate's class that were declined, or have no score."""
    excluded: int = 0
    """Test clips of any class that the benchmark left out, so that no detector was given them."""
    speakers: int = 0
    """The known speakers of the rate's class."""
    unnamed: float = 0.0
    """The share of the class's clips that have no speaker."""
    threshold_from_test: bool = False
    verdict: str = CANNOT_TELL
    more_clips: int | None = None
    """About how many more clips of the rate's class would give a verdict; None if unknown."""

    def lacks_speakers(self, these_speakers: bool) -> bool:
        """Whether too many clips are unnamed for the rate to pass."""
        return self.unnamed > MOST_UNNAMED and not these_speakers

    def judged(self, among: int, these_speakers: bool = False) -> "Check":
        rate = Rate(self.value, self.ci_low, self.ci_high)
        verdict = rate.verdict(self.limit, among)
        if self.unscored and self.value < self.limit:
            # Unscored clips count as errors: nothing shows that the detector would get them right.
            share = self.unscored / (self.n + self.unscored)
            ends = (share + (1 - share) * each for each in (self.value, self.ci_low, self.ci_high))
            rate = Rate(*ends)
            if rate.value >= self.limit:
                return self
            verdict = HOLDS if rate.high <= self.limit else CANNOT_TELL
        if verdict == HOLDS and self.lacks_speakers(these_speakers):
            return self
        if verdict != CANNOT_TELL or not isfinite(growth := rate.growth_needed(self.limit, among)):
            return replace(self, verdict=verdict)
        more = max(self.n * (growth - 1), 1)
        step = 10 ** max(floor(log10(more)) - 1, 0)
        return replace(self, more_clips=step * ceil(more / step))


def checks_of(
    runs: Sequence[tuple[ScoredBenchmark, Mapping[str, float]]],
    detectors: Collection[str],
    conditions: Collection[str],
    these_speakers: bool = False,
) -> list[Check]:
    """`runs` pairs each benchmark with its limits. Empty `conditions` means all.

    With `these_speakers`, a rate need hold only for the speakers of the clips.
    """
    checks: list[Check] = []
    classless: dict[tuple[str, str], Check] = {}
    for run, limits in runs:
        name = run.settings.benchmark.name
        chosen = [d for d in run.settings.detectors if d.name in detectors]
        if not chosen:
            continue
        run.check_not_superseded(detectors)
        run.check_file(layout.metrics(name))
        rows = read_metrics(run.root / layout.metrics(name))
        rows = rows[(rows["split"] == SPLIT) & (rows["versus"] == "")]
        for detector in chosen:
            if SPLIT not in detector.splits or SPLIT not in run.settings.splits:
                for metric, limit in limits.items():
                    classless[detector.name, metric] = Check(
                        name, detector.name, ALL, metric, limit
                    )
        for condition in _gated(run, conditions):
            manifest = run.root / layout.manifest(name, SPLIT, condition)
            table = storage.read_table(manifest, ["label", "speaker"]).to_pandas()
            table["speaker"] = table["speaker"].mask(table["speaker"].isin(NO_VALUE))
            excluded = len(storage.read_about(manifest).get("excluded", []))
            for detector in (each for each in chosen if SPLIT in each.splits):
                for metric, limit in limits.items():
                    blank = Check(name, detector.name, condition, metric, limit, excluded=excluded)
                    speakers = table["speaker"][table["label"] == LABEL_OF[metric]]
                    if len(speakers) and (conditions or detector.takes(condition)):
                        checks += list(_of_models(blank, rows, speakers)) or [blank]
                    else:
                        classless.setdefault((detector.name, metric), blank)
    # A benchmark of one class has one rate. But each rate must be measured somewhere.
    measured = {(each.detector, each.metric) for each in checks}
    checks += (blank for key, blank in classless.items() if key not in measured)
    return [each.judged(len(checks), these_speakers) for each in checks]


def _gated(run: ScoredBenchmark, named: Collection[str]) -> list[str]:
    """The conditions to check. A band-removal probe is no real channel, so it must be named."""
    if named:
        return [name for name in run.conditions(SPLIT) if name in named]
    bands = {c.name for c in run.settings.benchmark.conditions if c.probe and c.probe.band}
    return [name for name in run.conditions(SPLIT) if name not in bands]


def _of_models(blank: Check, rows: pd.DataFrame, speakers: pd.Series) -> Iterator[Check]:
    """`speakers` has the speaker of each clip of the rate's class."""
    rows = rows[(rows["detector"] == blank.detector) & (rows["condition"] == blank.condition)]
    origins = rows["slice_value"][rows["slice"] == OPERATING_POINT]
    rows = rows[(rows["slice"] == ALL) & (rows["metric"] == blank.metric)]
    rows = rows[~rows["fold"].isin([MEAN, STD])]
    kept = ("trained_on", "fold", "value", "ci_low", "ci_high", "new_attacks_high")
    for row in rows.to_dict("records"):
        # Each fold of a model scores only a part of the clips.
        scored = int(rows["n"][rows["trained_on"] == row["trained_on"]].sum())
        figures: dict[str, Any] = {column: row[column] for column in kept}
        yield replace(
            blank,
            **figures,
            n=int(row["n"]),
            unscored=max(len(speakers) - scored, 0),
            speakers=speakers.nunique(),
            unnamed=float(speakers.isna().mean()),
            threshold_from_test=bool(origins.isin([TEST_RATE, TEST_EER]).any()),
        )
