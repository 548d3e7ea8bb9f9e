"""Warnings of errors at the threshold that a modest EER would hide."""

from collections.abc import Iterator, Mapping
from math import isfinite

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.operating_point import OperatingPoint, in_words, percent
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.operating import FAKES_PASSED, RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.ranks import rises


def with_interval(figure: Figure) -> str:
    low, high = figure.interval()
    ends = f" ({100 * low:.3g} to {100 * high:.3g})" if isfinite(low + high) else ""
    return percent(figure.value) + ends


def _at(point: OperatingPoint | None) -> str:
    return f"At {point.described()}" if point else "By the detector's decisions"


def of_conditions(
    conditions: Mapping[str, Figures], point: OperatingPoint | None, rise: float
) -> Iterator[str]:
    """For each rate, a warning about the worst condition that is shown to raise it."""
    clean = conditions.get(CLEAN, {})
    for rate in (rate for rate in RATES if rate in clean):
        risen = {
            name: figures
            for name, figures in conditions.items()
            if rate in figures and rises(figures[rate], clean[rate], rise)
        }
        if risen:
            name = max(risen, key=lambda each: risen[each][rate].value)
            text = (
                f"{_at(point)}, '{name}' raises {in_words(rate)} from {percent(clean[rate].value)} "
                f"to {with_interval(risen[name][rate])}."
            )
            if (eer := risen[name].get("eer")) and isfinite(eer.value):
                text += f" The EER there is {percent(eer.value)}."
            if len(risen) > 1:
                text += f" {len(risen)} conditions raise it by {100 * rise:g} points or more."
            yield text


def of_laundering(
    laundered: Figures, clean: Figures, point: OperatingPoint | None, rise: float
) -> Iterator[str]:
    after, before = laundered.get("laundered_fakes_passed"), clean.get(FAKES_PASSED)
    if after and before and rises(after, before, rise):
        yield (
            f"{_at(point)}, an attacker who degrades only the fakes raises fakes passed from "
            f"{percent(before.value)} to {with_interval(after)}."
        )


def of_threshold(clean: Figures, point: OperatingPoint | None, rise: float) -> Iterator[str]:
    """Warn if the threshold misses its target, or is far from the EER, on these clean clips."""
    if point is None:
        return
    if point.target:
        name, aim = point.target
        if name in clean and clean[name].interval()[0] > aim:
            yield (
                f"{_at(point)}, {in_words(name)} is {with_interval(clean[name])} on the test "
                "clips. The clips that set it differ from them, or were too few."
            )
        return
    for rate in (rate for rate in RATES if rate in clean and "eer" in clean):
        if _is_above(clean[rate], clean["eer"], rise):
            yield (
                f"{_at(point)}, {in_words(rate)} is {with_interval(clean[rate])} on clean clips, "
                f"though the EER is {percent(clean['eer'].value)}. Unless scores tie, another "
                "threshold would balance the two errors."
            )


def of_slices(column: str, found: Figures, whole: Figures, rise: float) -> Iterator[str]:
    """Warn of a gap between groups or a bad slice. `found` has a column's worst slice and gap."""
    worst, gap = found.get(f"worst_{REAL_FLAGGED}"), found.get("real_flagged_gap")
    if gap and gap.interval()[0] > 0:
        yield (
            f"Real flagged differs by '{column}': {gap.which} is "
            f"{with_interval(gap).replace('%', 'points')}."
        )
    elif worst and _is_above(worst, whole[REAL_FLAGGED], rise):
        yield (
            f"Real flagged is {with_interval(worst)} where '{column}' is {worst.which}, against "
            f"{percent(whole[REAL_FLAGGED].value)} over all clips."
        )


def _is_above(figure: Figure, other: Figure, rise: float) -> bool:
    return figure.value >= other.value + rise and not figure.interval()[0] <= other.value
