"""Figures as the plain values that JSON can hold."""

from collections import defaultdict
from collections.abc import Mapping
from math import isfinite, nan
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.scoring.evaluate.breakdowns import crossed_eers, members_of
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.evaluator import Breakdown
from spoofbench.scoring.evaluate.labelled import Ranked
from spoofbench.scoring.evaluate.operating_point import OperatingPoint
from spoofbench.scoring.evaluate.slices import Slicing
from spoofbench.scoring.metrics.bootstrap import Figure, Resampling
from spoofbench.scoring.metrics.calibration import Calibration, reliability
from spoofbench.scoring.metrics.extremes import worst_of
from spoofbench.scoring.metrics.operating import RATES, REAL_FLAGGED, error_rate
from spoofbench.scoring.metrics.trials import Trials

NEW_ATTACKS = "intervals_new_attacks"


def finite(value: float) -> float | None:
    return value if isfinite(value) else None


def _ends(interval: tuple[float, float]) -> list[float] | None:
    return list(interval) if isfinite(sum(interval)) else None


def as_values(figures: Mapping[str, Figure]) -> dict[str, Any]:
    values: dict[str, Any] = {name: finite(figure.value) for name, figure in figures.items()}
    for key, find in (("intervals", Figure.interval), (NEW_ATTACKS, Figure.new_attacks_interval)):
        intervals = {name: ends for name, each in figures.items() if (ends := _ends(find(each)))}
        if intervals or key == "intervals":
            values[key] = intervals
    return values


def operating_point_values(
    ranked: Ranked, point: OperatingPoint, sign: int, whole: Figures, found: Mapping[str, Breakdown]
) -> dict[str, Any]:
    figures = {name: whole.get(name, Figure(nan, 0)) for name in RATES}
    worst = Figure(nan, 0)
    if ranked.attacks is not None:
        by_attack = ranked._replace(columns=ranked.attacks.to_frame("attack")).slicing("attack")
        rates = {
            name: error_rate(ranked.trials.take(rows), point.threshold, ranked.drawn.weights)
            for name, rows in members_of(by_attack, ~ranked.trials.is_bonafide).items()
        }
        worst = worst_of(rates)
    return {
        "threshold": finite(sign * point.threshold.value),
        "threshold_from": point.origin,
        "target": dict([point.target]) if point.target else None,
        "worst_attack": worst.which or None,
        **as_values(figures | {"worst_attack_passed": worst}),
        "counts": {
            name: {"errors": of.errors, "n": each.n, "n_effective": of.effective_clips}
            for name, each in figures.items()
            if (of := each.evidence)
        },
        "worst": {
            column: {name.removeprefix("worst_"): _named(rate) for name, rate in each.worst.items()}
            for column, each in found.items()
        },
    }


def _named(figure: Figure) -> dict[str, Any]:
    return {
        "which": figure.which,
        "value": finite(figure.value),
        "interval": _ends(figure.interval()),
    }


def groups_values(found: Breakdown) -> dict[str, Any]:
    groups = {
        name: {"n": each["too_small"].n, "too_small": bool(each["too_small"].value)}
        | as_values({REAL_FLAGGED: each[REAL_FLAGGED]})
        for name, each in found.slices.items()
        if "too_small" in each
    }
    gap = found.gap.get("real_flagged_gap")
    return {"groups": groups, "largest_gap": gap and _named(gap)}


def cross_values(
    trials: Trials, sources: Slicing, attacks: Slicing, drawn: Resampling
) -> dict[str, Any]:
    eers, overall = crossed_eers(trials, sources, attacks, bool(len(drawn.weights)))
    if not eers:
        raise SpoofbenchError("Crossing needs both bona fide clips and spoofs. Leave it out.")
    cells: dict[str, dict[str, float]] = defaultdict(dict)
    for (source, attack), eer in eers.items():
        cells[source][attack] = eer.value
    worst = max(eers, key=lambda cell: eers[cell].value)
    names = {"rows": sources.column, "columns": attacks.column, "worst_cell": list(worst)}
    return names | {"cells": dict(cells)} | as_values(overall)


def calibration_values(calibration: Calibration, trials: Trials, sign: int) -> dict[str, Any]:
    bins = [
        {"bin": name, "n": each["stated_real"].n} | {key: one.value for key, one in each.items()}
        for name, each in reliability(calibration.applied(trials)).items()
    ]
    return {"slope": sign * calibration.slope, "offset": calibration.offset, "reliability": bins}
