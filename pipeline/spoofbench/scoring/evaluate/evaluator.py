"""The one evaluator, which serves `spoofbench score`, `score_arrays` and the workflow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spoofbench.base.schema import LABELS, SPOOF
from spoofbench.clips.membership import PATTERN
from spoofbench.config.tasks import SNR_TASK
from spoofbench.scoring.evaluate.breakdowns import compare_groups, worst_rates
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.operating_point import DEV_EER, OperatingPoint, Target, percent
from spoofbench.scoring.evaluate.slices import Rows, Slicing
from spoofbench.scoring.metrics.bootstrap import Figure, widest
from spoofbench.scoring.metrics.calibration import Calibration, min_cllr
from spoofbench.scoring.metrics.classification import Decisions
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.new_attacks import curves_of, eer_of
from spoofbench.scoring.metrics.operating import RATES, Threshold, bpcers, rates_at
from spoofbench.scoring.metrics.table import Metric
from spoofbench.scoring.metrics.tandem import DCF
from spoofbench.scoring.metrics.trials import Trials, class_counts
from spoofbench.scoring.read.asv import AsvScores, Asvspoof5Rates

NO_ERRORS = (
    "No clip is wrong at the EER's threshold, but these clips cannot show that the EER is 0."
)
AT_CHANCE = "The detector is not shown to beat chance: the EER's 95 % interval holds 50 %."
# An EER of 0 gets a warning if its upper bound is this high or higher.
NOTABLE_EER = 0.01
AT_DEV = ("miss_at_dev", "false_accept_at_dev")
# From this share of tied clips on, the figures describe the rounding as much as the detector.
SATURATED_SHARE = 0.2


def _saturated_share(trials: Trials) -> float:
    """The share of clips at an end of the scale, where that end holds both classes."""
    ends = np.unique(np.r_[trials.scores[:1], trials.scores[-1:]])
    tied = (trials.is_bonafide[trials.scores == end] for end in ends)
    return sum(len(each) for each in tied if each.any() != each.all()) / max(len(trials.scores), 1)


@dataclass(frozen=True)
class Scale:
    """What the user says that a detector's raw scores mean."""

    higher_is: str | None
    threshold: float | None = None
    output: str = "score"
    per_class: bool = field(default=False, kw_only=True)
    """Whether there is one value per class. The scores are then log odds, whatever `output` is."""

    @property
    def sign(self) -> int:
        """Raw scores times this are higher for bona fide."""
        return -1 if self.higher_is == SPOOF else 1

    @property
    def raw_threshold(self) -> float | None:
        if self.threshold is None and self.output in ("probability", "reliability"):
            return 0.5
        return self.threshold

    @property
    def accepts_from(self) -> float | None:
        """The threshold on the scale on which higher is bona fide."""
        if self.raw_threshold is None or self.higher_is is None:
            return None
        return self.sign * self.raw_threshold

    def own_point(self, target: Target | None) -> OperatingPoint | None:
        """The detector's own threshold: a declared one, else a probability's 0.5 if no target."""
        if self.output == "reliability" or self.accepts_from is None:
            return None
        if self.threshold is None and (target or self.per_class):
            return None
        return OperatingPoint(Threshold(self.accepts_from))

    def decide(self, trials: Trials) -> Decisions | None:
        if self.accepts_from is None:
            return None
        accepted = trials.scores >= self.accepts_from
        return Decisions.binary(trials.is_bonafide, accepted, trials.units, trials.origins)


@dataclass(frozen=True)
class Tuning:
    """The values that are set on one model's clean clips, and held fixed in every condition."""

    point: OperatingPoint | None = None
    calibration: Calibration | None = None
    dev_eer: Threshold | None = None
    frame_threshold: float | None = None
    """The threshold of the range EER on dev. Higher is bona fide."""


class Caution(NamedTuple):
    text: str
    detail: str = ""


@dataclass(frozen=True)
class ScoredClips:
    """One model's answers for a set of clips, in rising order of score if it gives scores."""

    scale: Scale
    is_bonafide: NDArray[np.bool_] | None
    """None for a task that is not about bona fide and spoof."""
    trials: Trials | None
    decisions: Decisions | None

    def cautions(self, collapse_share: float) -> Iterator[Caution]:
        if self.is_bonafide is not None and self.is_bonafide.all() == self.is_bonafide.any():
            label = LABELS[0 if self.is_bonafide[0] else 1]
            yield Caution(f"Every clip is {label}, so there is no EER or ROC-AUC over clips.")
        if self.trials and (share := _saturated_share(self.trials)) >= SATURATED_SHARE:
            yield Caution(
                "Clips of both classes tie at the highest or lowest score, as when a probability "
                "rounds to 1. The EER cannot order them: give logits, or every class's value.",
                f"{share * 100:.0f} % of clips",
            )
        if collapse := self.decisions and self.decisions.collapsed_onto(collapse_share):
            yield Caution(
                f"The model collapses onto the class '{collapse[0]}', so its accuracy mostly shows "
                "the class balance.",
                f"{collapse[1] * 100:.1f} % of answers",
            )

    def polarity_warning(self, eer: Figure) -> str | None:
        if not _ends(eer)[0] > 0.5:
            return None
        return (
            f"The EER is {eer.value * 100:.2f} %, worse than chance, with higher scores taken as "
            f"{self.scale.higher_is}. Check the polarity and the labels; nothing was flipped."
        )


def _ends(eer: Figure) -> tuple[float, float]:
    """The interval, or the bound alone if there are no resamples: a warning needs one."""
    return eer.evidence.ends() if eer.evidence and eer.resamples is None else eer.interval()


def at_chance(eer: Figure) -> Caution | None:
    low, high = _ends(eer)
    if not (eer.value > 0 and low <= 0.5 <= high):
        return None
    return Caution(
        AT_CHANCE, f"an EER of {percent(eer.value)}, from {100 * low:.3g} to {100 * high:.3g}"
    )


def without_errors(eer: Figure) -> Caution | None:
    if eer.value != 0 or not (high := _ends(eer)[1]) >= NOTABLE_EER:
        return None
    return Caution(NO_ERRORS, f"an upper bound of {percent(high)}")


class Breakdown(NamedTuple):
    """The figures of each value of one column, their worst rates, and the gap between groups."""

    slices: dict[str, Figures]
    worst: Figures
    gap: Figures


@dataclass(frozen=True)
class Evaluator:
    clips: ScoredClips
    weights: Floats
    further: Sequence[Metric] = ()
    asv: AsvScores | Asvspoof5Rates | None = None
    attack_weights: Floats | None = None
    tuning: Tuning = Tuning()
    clean: tuple[ScoredClips, Rows] | None = None
    """For the four-class task: the clean clips, and each clip's position among them, or -1."""
    every_confusion: bool = True
    """If False, only the slices by hybrid pattern get confusion counts."""

    def break_down(self, slicing: Slicing, rows: Rows, are_groups: bool) -> Breakdown:
        """The figures of each slice of the clips `rows`. `are_groups` adds the largest gap."""
        slices = {
            value: self.figures(rows[ranked], rows[own], {slicing.column: value})
            for value, own, ranked in slicing.take(rows).slices()
        }
        return Breakdown(slices, worst_rates(slices), compare_groups(slices) if are_groups else {})

    def figures(self, ranked: Rows, decided: Rows, where: Mapping[str, str] | None) -> Figures:
        """The figures of scores over the clips `ranked`, and of decisions over those `decided`.

        `where` gives the columns and values that chose the clips. It is empty for all clips, and
        None for a group of clips that the ASV trials cannot be matched to.
        """
        clips, clean, figures = self.clips, self.clean and self.clean[0], Figures()
        if clips.trials:
            figures |= self._of_scores(clips.trials.take(ranked), where)
            figures |= self._at_thresholds(clips.trials.take(decided), where == {})
        if clips.is_bonafide is not None:
            figures |= class_counts(clips.is_bonafide[ranked])
        if clips.decisions and len(decided):
            decisions = alone = clips.decisions.take(decided)
            if clean and clean.decisions and clean.decisions.classes == SNR_TASK.classes:
                decisions = decisions.joined(clean.decisions.take(self._in_clean(decided)))
            figures |= decisions.figures(self.weights)
            if self.every_confusion or not where or PATTERN in where:
                figures |= decisions.confusion()
            if not clips.trials:
                # A detector that gives only labels works at an operating point of its own.
                found = figures if decisions is alone else alone.figures(self.weights)
                own = zip(RATES, map(found.get, ("fpr", "fnr")), strict=True)
                figures |= {name: rate for name, rate in own if rate and rate.n}
        if clips.trials and clean and clean.trials and not where:
            both = clips.trials.take(ranked), clean.trials.take(self._in_clean(ranked))
            figures["eer_with_clean"] = Trials.merged(*both).eer(self.weights)
        return figures

    def _in_clean(self, rows: Rows) -> Rows:
        assert self.clean
        positions = self.clean[1][rows]
        return np.sort(positions[positions >= 0])

    def _of_scores(self, trials: Trials, where: Mapping[str, str] | None) -> Figures:
        costs = {
            "min_dcf": DCF,
            **(self.asv.costs(where) if self.asv and where is not None else {}),
        }
        # Intervals of ROC-AUC and the minimum costs take most of the time, so slices get none.
        curve_weights = self.weights[:0] if where else self.weights
        attack_weights = None if where else self.attack_weights
        eer = eer_of(trials, self.weights, attack_weights)
        figures = {"eer": eer}
        figures |= {each.name: trials.computed(each, curve_weights, eer) for each in self.further}
        figures |= curves_of(trials, costs, curve_weights, attack_weights, eer)
        figures["min_cllr"] = Figure(min_cllr(trials.ranking()), eer.n)
        if not where:
            figures |= bpcers(trials, self.weights)
        # Any score gives a number here, but only for log-likelihood ratios does it mean anything.
        if self.clips.scale.output == "llr":
            figures |= trials.calibration(self.weights, eer)
        if self.tuning.calibration and not where:
            fitted = self.tuning.calibration.applied(trials).calibration(self.weights, eer)
            figures |= {f"{name}_calibrated": figure for name, figure in fitted.items()}
        # No threshold costs less than the best one, whose interval is the more cautious.
        best = nan, figures["min_dcf"].interval()[1]
        for name in figures.keys() & {"act_dcf", "act_dcf_calibrated"}:
            figures[name] = replace(figures[name], ends=widest(figures[name].ends, best))
        return figures

    def _at_thresholds(self, trials: Trials, is_whole: bool) -> Figures:
        figures, point, dev_eer = Figures(), self.tuning.point, self.tuning.dev_eer
        if point:
            attack_weights = self.attack_weights if is_whole else None
            figures = rates_at(trials, point.threshold, self.weights, attack_weights)
        if dev_eer:
            is_same = point and point.origin == DEV_EER
            rates = figures if is_same else rates_at(trials, dev_eer, self.weights)
            names = dict(zip(RATES, AT_DEV, strict=True))
            figures = figures | {names[rate]: figure for rate, figure in rates.items()}
        return figures
