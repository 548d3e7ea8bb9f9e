"""One benchmark's `metrics.csv`, arranged for looking figures up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from math import nan
from typing import Any, NamedTuple

import pandas as pd

from spoofbench.base.redaction import shown_notes
from spoofbench.base.schema import CLEAN, SPOOF
from spoofbench.base.settings import SPLITS
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.report.blocks import Number, Record, Unit, known
from spoofbench.report.colours import error_shade
from spoofbench.report.paper import condition_label
from spoofbench.scoring.evaluate.condition import OPERATING_POINT
from spoofbench.scoring.evaluate.evaluation import (
    ALL,
    CLIPS_RESAMPLED,
    MEAN,
    OWN_CONDITIONS,
    STD,
    MergedNote,
)
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.table import metric_named
from spoofbench.scoring.read.figure_tables import read_rows
from spoofbench.scoring.read.stored import read_metrics
from spoofbench.store import layout, storage

Kinds = dict[str, dict[int, str]]
"""A suite's conditions, by kind and severity."""
Means = dict[str, dict[str, Figure]]
"""A quality measure's means, by split and condition."""
Audit = Mapping[str, Any]
"""The content of `audit.json`, or a part of it."""
STOI = "stoi"
UNSCORED = ("missing", "declined")
"""The topics of the notes on clips that a detector gave no score."""
LOCATING = ("range_eer", "segment_f1")
"""The metric of localisation to quote: the second serves for intervals without scores."""


def error_of(metric: str, value: float) -> float:
    """The value of an error rate, or the complement of an accuracy."""
    return 1 - value if metric_named(metric).better == "higher" else value


class Lookup(NamedTuple):
    condition: str
    slice: str = ALL
    slice_value: str = ALL
    versus: str = ""
    fold: str = ""


class Row(NamedTuple):
    value: float
    low: float
    high: float
    n: float
    which: str
    """For a worst figure or a gap, the name of its condition, slice or pair."""
    new_attacks_low: float
    new_attacks_high: float


@dataclass
class System:
    """One detector, trained on one thing, scored on one split."""

    detector: Detector
    trained_on: str
    split: str
    label: str
    rows: dict[Lookup, dict[str, Row]] = field(default_factory=lambda: defaultdict(dict))
    conditions: list[str] = field(default_factory=list)

    def at(self, place: Lookup) -> dict[str, Row]:
        """The figures by metric; with folds, their mean."""
        return {**self.rows.get(place._replace(fold=MEAN), {}), **self.rows.get(place, {})}

    def number(self, place: Lookup, metric: str, shaded: bool = False) -> Number:
        unit: Unit = metric_named(metric).unit
        if place.versus and unit == "percent":
            unit = "points"
        row = self.at(place).get(metric)
        if row is None or not known(row.value):
            return Number(None, unit)
        std = None if place.fold else self.rows.get(place._replace(fold=STD), {}).get(metric)
        # Error rates are darkest at 50 %. Accuracies are at 0, as chance varies with the classes.
        error = (1 - row.value) / 2 if metric_named(metric).better == "higher" else row.value
        shade = error_shade(error) if shaded else None
        better = None if place.versus else metric_named(metric).better
        spread = std.value if std else None
        low, high = self._ends(place, metric, row)
        on = self.split, self.detector.task if metric_named(metric).source == "decisions" else ""
        return Number(row.value, unit, low, high, spread, shade, better=better, measured_on=on)

    def figures(self, place: Lookup) -> dict[str, Figure]:
        return {metric: self.figure(place, metric) for metric in self.at(place)}

    def figure(self, place: Lookup, metric: str) -> Figure:
        row = self.at(place).get(metric)
        return Figure(row.value, int(row.n), ends=(row.low, row.high)) if row else Figure(nan, 0)

    def numbers(self, place: Lookup, metrics: Iterable[str], shaded: bool = False) -> Record:
        return {metric_named(name).heading: self.number(place, name, shaded) for name in metrics}

    def _ends(self, place: Lookup, metric: str, row: Row) -> tuple[float, float]:
        """The interval. The worst condition gets a wider one, to allow for picking the worst."""
        if place == Lookup(place.condition) and place.condition != CLEAN:
            worst = self.at(self.overall).get(f"worst_{metric}")
            row = worst if worst and worst.which == place.condition else row
        return row.low, row.high

    def for_new_attacks(self, place: Lookup, metric: str) -> Number:
        """The same figure, with the interval that resamples the attacks too."""
        number, row = self.number(place, metric), self.at(place).get(metric)
        if row is None or not (known(row.new_attacks_low) or known(row.new_attacks_high)):
            return Number(None, number.unit)
        return replace(number, low=row.new_attacks_low, high=row.new_attacks_high, std=None)

    def worst_of(self, conditions: Iterable[str], metric: str) -> str:
        """The first condition with the worst figure. Empty if none of them has a figure."""
        values = {name: self.number(Lookup(name), metric).value for name in conditions}
        errors = {name: error_of(metric, at) for name, at in values.items() if at is not None}
        return max(errors, key=errors.__getitem__, default="")

    def which(self, place: Lookup, metric: str) -> str:
        row = self.at(place).get(metric)
        return row.which if row else ""

    def trials(self, place: Lookup, metric: str) -> float | None:
        row = self.at(place).get(metric)
        return row.n if row else None

    def metrics(self, slice_name: str = ALL) -> list[str]:
        """The metrics that have a value in some condition."""
        found = {
            metric: None
            for place, figures in self.rows.items()
            if place.slice == slice_name and not place.versus and place.condition in self.conditions
            for metric, row in figures.items()
            if known(row.value)
        }
        return list(found)

    def has_metric(self, metric: str) -> bool:
        return any(metric in figures for figures in self.rows.values())

    def slice_values(self, slice_name: str) -> list[str]:
        return sorted({place.slice_value for place in self.rows if place.slice == slice_name})

    @property
    def classes(self) -> dict[str, Row]:
        """The F1 of each class that occurs among the clean clips."""
        rows = self.at(Lookup(CLEAN)).items()
        return {name[3:]: row for name, row in rows if name.startswith("f1:") and row.n}

    def chance(self, metric: str) -> float | None:
        """What a guess gets on clean speech. None if that depends on the classes' shares."""
        if metric == "balanced_accuracy":
            return 1 / max(len(self.classes), 2)
        return 0.5 if metric.endswith("eer") else None

    @property
    def overall(self) -> Lookup:
        """The lookup of the figures over all of this system's conditions, shared or not."""
        return own if self.at(own := Lookup(ALL, OWN_CONDITIONS)) else Lookup(ALL)

    @property
    def threshold_origin(self) -> str:
        """How its threshold was set. Empty if it has none."""
        return next(iter(self.slice_values(OPERATING_POINT)), "")

    @property
    def classifies(self) -> bool:
        return self.detector.task != "spoof"

    @property
    def headline(self) -> str:
        """The metric to quote first."""
        defined = self.metrics()
        order = ["accuracy", "eer"] if self.classifies else ["eer", "balanced_accuracy"]
        return next((metric for metric in [*order, *LOCATING] if metric in defined), order[0])

    @property
    def compared_by(self) -> str:
        """A detector that gives only labels has no EER. One with no threshold has no accuracy."""
        headline = self.headline
        return headline if headline in ("accuracy", "balanced_accuracy") else "eer"


@dataclass(frozen=True)
class BenchmarkResults:
    benchmark: Benchmark
    systems: list[System]
    """The systems on the test split, or else on the last split that the detector scored."""
    on_other_splits: list[System]
    notes: list[MergedNote]
    quality: dict[str, Means]
    """The means of each quality measure, by its name."""
    audit: Audit
    lock_warnings: list[str]
    """Warnings that the samples differ from the lock's, in a step that varies between CPUs."""

    @property
    def stoi(self) -> Means:
        return self.quality[STOI]

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each condition in words, by its name."""
        return {each.name: condition_label(each) for each in self.benchmark.conditions}

    @property
    def is_synthetic(self) -> bool:
        return any(corpus.about.synthetic for corpus in self.benchmark.corpora)

    @property
    def holds_speakers_fixed(self) -> bool:
        """Whether clips were resampled, so that a difference may not hold for other speakers."""
        noted = (note["places"] for note in self.notes if note["topic"] == CLIPS_RESAMPLED)
        return not {system.split for system in self.systems}.isdisjoint(chain(*noted))

    @property
    def shortcut_baseline(self) -> Audit | None:
        """The test split's shortcut baseline with the lower EER: with or without trait cues."""
        entries = self.audit["splits"].get("test", {}).get("baselines", [])
        own = [entry for entry in entries if entry["target"] == SPOOF]
        both = [*own, *(entry | entry["without_traits"] for entry in own)]
        return min(both, key=lambda entry: entry["eer"], default=None)

    @property
    def suites(self) -> dict[str, Kinds]:
        found: dict[str, Kinds] = {}
        for condition in self.benchmark.conditions:
            if (grade := condition.grade) and not condition.probe:
                kinds = found.setdefault(grade.suite, {})
                kinds.setdefault(grade.kind, {})[grade.severity] = condition.name
        return found

    def with_metric(self, metric: str) -> list[System]:
        return [system for system in self.systems if metric in system.metrics()]

    def shared_conditions(self, split: str) -> set[str]:
        """The conditions of a split that all of its detectors scored."""
        systems = (s for s in (*self.systems, *self.on_other_splits) if s.split == split)
        return set.intersection(*(set(system.conditions) for system in systems))

    def conditions_of(self, systems: list[System]) -> list[str]:
        scored = {condition for system in systems for condition in system.conditions}
        return [each.name for each in self.benchmark.conditions if each.name in scored]


def load_results(
    benchmark: Benchmark, detectors: list[Detector], splits: list[str]
) -> BenchmarkResults:
    quality = _read_quality(benchmark.name)
    audit = storage.read_json(layout.audit(benchmark.name))
    lock_warnings = storage.read_json(layout.lock_checked(benchmark.name)).get("warnings", [])
    if not detectors:
        return BenchmarkResults(benchmark, [], [], [], quality, audit, lock_warnings)
    metrics = read_metrics(layout.metrics(benchmark.name))
    systems: list[System] = []
    others: list[System] = []
    for detector in detectors:
        rows = metrics[metrics["detector"] == detector.name]
        scored = [split for split in SPLITS if split in splits and (rows["split"] == split).any()]
        for split in scored:
            found = _systems(benchmark, detector, rows[rows["split"] == split])
            (systems if split == scored[-1] else others).extend(found)
    notes = shown_notes(storage.read_json(layout.metric_notes(benchmark.name))["notes"])
    return BenchmarkResults(benchmark, systems, others, notes, quality, audit, lock_warnings)


def _read_quality(benchmark: str) -> dict[str, Means]:
    found: dict[str, Means] = defaultdict(lambda: defaultdict(dict))
    for row in read_rows(layout.quality(benchmark)):
        if row["value"] is not None:
            low, high = (nan if row[end] is None else row[end] for end in ("ci_low", "ci_high"))
            mean = Figure(row["value"], row["n"], ends=(low, high))
            found[row["metric"]][row["split"]][row["condition"]] = mean
    return found


def _systems(benchmark: Benchmark, detector: Detector, rows: pd.DataFrame) -> list[System]:
    split = rows["split"].iloc[0]
    systems = []
    for trained_on in sorted(
        rows["trained_on"].unique(), key=lambda on: (on != benchmark.name, on)
    ):
        trained_here = trained_on in ("", benchmark.name)
        label = detector.name if trained_here else f"{detector.name}, trained on {trained_on}"
        label += "" if split == "test" else f" ({split})"
        system = System(detector, trained_on, split, label)
        columns = [*Lookup._fields, "metric", "value", "ci_low", "ci_high", "n", *Row._fields[4:]]
        model_rows = rows[rows["trained_on"] == trained_on]
        for values in zip(*(model_rows[column].tolist() for column in columns), strict=True):
            system.rows[Lookup(*values[:5])][values[5]] = Row(*values[6:])
        scored = {place.condition for place in system.rows}
        # Probes have a section of their own.
        channels = (each.name for each in benchmark.conditions if not each.probe)
        system.conditions = [name for name in channels if name in scored]
        systems.append(system)
    return systems
