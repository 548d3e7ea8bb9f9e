"""Warnings of errors at the threshold that a modest EER would hide.

The report's first page has its own wording for them, and uses the same tests.
"""

from collections.abc import Iterator, Mapping
from math import isfinite

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.evaluator import Breakdown
from spoofbench.scoring.evaluate.operating_point import OperatingPoint, in_words, percent
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.operating import RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.ranks import is_at_least, rises


def with_interval(figure: Figure) -> str:
    low, high = figure.interval()
    ends = f" ({100 * low:.3g} to {100 * high:.3g})" if isfinite(low + high) else ""
    return percent(figure.value) + ends


def stands_out(figure: Figure, other: Figure, rise: float) -> bool:
    """Whether the figure is `rise` or more above the other, and its interval is above it too."""
    is_large = is_at_least(figure.value - other.value, rise)
    return is_large and not figure.interval()[0] <= other.value


def surest(slices: Mapping[str, Figure]) -> str:
    """The slice whose interval starts highest. The highest rate may be that of a few clips."""
    return max(slices, key=lambda name: (max(0, slices[name].interval()[0]), slices[name].value))


def outlier(slices: Mapping[str, Figure], worst: Figure, whole: Figure, rise: float) -> str:
    """The slice that stands out from all clips, or "". The interval of `worst` must show it."""
    name = surest(slices)
    figure = Figure(slices[name].value, worst.n, ends=worst.interval())
    return name if stands_out(figure, whole, rise) else ""


def of_conditions(
    conditions: Mapping[str, Figures], point: OperatingPoint, rise: float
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
                f"At {point.described()}, '{name}' raises {in_words(rate)} from "
                f"{percent(clean[rate].value)} to {with_interval(risen[name][rate])}."
            )
            if (eer := risen[name].get("eer")) and isfinite(eer.value):
                text += f" The EER there is {percent(eer.value)}."
            if len(risen) > 1:
                text += f" {len(risen)} conditions raise it by {100 * rise:g} points or more."
            yield text


def of_target(clean: Figures, point: OperatingPoint) -> Iterator[str]:
    """Warn if the threshold misses its target on these clean clips."""
    if point.target:
        name, aim = point.target
        if name in clean and clean[name].interval()[0] > aim:
            yield (
                f"At {point.described()}, {in_words(name)} is {with_interval(clean[name])} on the "
                "test clips. The clips that set it differ from them, or were too few."
            )


def of_balance(clean: Figures, point: OperatingPoint, rise: float) -> Iterator[str]:
    """Warn if a threshold that has no target is far from the EER on these clean clips."""
    for rate in (rate for rate in RATES if rate in clean and not point.target):
        if stands_out(clean[rate], clean["eer"], rise):
            yield (
                f"At {point.described()}, {in_words(rate)} is {with_interval(clean[rate])} on "
                f"clean clips, though the EER is {percent(clean['eer'].value)}. Unless scores tie, "
                "another threshold would balance the two errors."
            )


def of_slices(column: str, found: Breakdown, whole: Figures, rise: float) -> Iterator[str]:
    """Warn of a gap between groups, and of a slice with far more errors than the rest."""
    gap = found.gap.get("real_flagged_gap")
    for rate in RATES:
        slices = {name: each[rate] for name, each in found.slices.items() if rate in each}
        if rate == REAL_FLAGGED and gap and gap.interval()[0] > 0:
            yield (
                f"Real flagged differs by '{column}': {gap.which} is "
                f"{with_interval(gap).replace('%', 'points')}."
            )
        elif slices and (name := outlier(slices, found.worst[f"worst_{rate}"], whole[rate], rise)):
            yield (
                f"{in_words(rate).capitalize()} is {with_interval(slices[name])} where '{column}' "
                f"is {name}, against {percent(whole[rate].value)} over all clips."
            )
