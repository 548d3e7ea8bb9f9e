"""Every figure of one split and condition."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from spoofbench.base.schema import BONAFIDE, CLEAN, SNR_CLASSES, UNKNOWN
from spoofbench.clips import membership
from spoofbench.config.tasks import SNR_TASK
from spoofbench.scoring.evaluate.answers import Answers, ModelName
from spoofbench.scoring.evaluate.breakdowns import CROSS, GAP, WORST, crossed_eers
from spoofbench.scoring.evaluate.evaluation import (
    ALL,
    DECLINED_COUNTS,
    HELD_OUT,
    OWN_CONDITIONS,
    Evaluation,
    Figures,
    Place,
)
from spoofbench.scoring.evaluate.evaluator import Evaluator
from spoofbench.scoring.evaluate.folds import over_folds
from spoofbench.scoring.evaluate.notes import notes_on
from spoofbench.scoring.evaluate.slices import Rows, Slicing
from spoofbench.scoring.evaluate.split_scorer import SplitScorer, slice_columns
from spoofbench.scoring.evaluate.sweeps import duration_sweep
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.calibration import reliability
from spoofbench.scoring.metrics.table import EER_VARIANTS, requested

# Values of `slice`.
OPERATING_POINT, CALIBRATION, RELIABILITY = "operating_point", "calibration", "reliability"
OUR_SLICES = (ALL, WORST, GAP, CROSS, OPERATING_POINT, CALIBRATION, RELIABILITY, OWN_CONDITIONS)
Slices = Iterator[tuple[tuple[str, str], Figures]]
"""Figures with their `slice` and `slice_value`."""


def score_condition(scorer: SplitScorer, condition: str) -> Evaluation:
    results, scoring = Evaluation(), scorer.scoring
    variants = EER_VARIANTS if scoring.eer_variants else ()
    further = requested([*variants, *scoring.metrics])
    for name, models in groupby(scorer.answers(condition), lambda each: each.detector.name):
        figures: dict[Place, Figures] = {}
        clean: dict[ModelName, Answers] = {}
        for answers in models:
            if not clean and _lacks_clean_classes(answers):
                clean = {each.model: each for each in scorer.only([name]).answers(CLEAN)}
            drawn, of_clean = answers.drawn, clean.get(answers.model)
            evaluator = Evaluator(
                answers,
                drawn.weights,
                further,
                scorer.asv,
                drawn.attack_weights,
                answers.tuning,
                clean=(of_clean, answers.positions_among(of_clean)) if of_clean else None,
                every_confusion=False,
            )
            of_model = dict(_Model(scorer, answers, evaluator).all_figures())
            results.notes += notes_on(answers, of_model, scoring.collapse_share)
            figures |= of_model
        results.add(figures | over_folds(figures))
    return results


def _lacks_clean_classes(answers: Answers) -> bool:
    """Whether the task is the four-class one, and the condition has only its two noisy classes."""
    if answers.detector.task != SNR_TASK.name or answers.clips.condition == CLEAN:
        return False
    return not answers.clips.table[SNR_TASK.column].isin(SNR_CLASSES[::2]).any()


@dataclass(frozen=True)
class _Model:
    """Chooses the folds, groups and slices of one model's clips, and asks the evaluator."""

    scorer: SplitScorer
    answers: Answers
    evaluator: Evaluator

    def all_figures(self) -> Iterator[tuple[Place, Figures]]:
        held_out, slicings = self.scorer.benchmark.held_out, dict(self._slicings())
        groups = {name: self.answers.in_group(name) for name in held_out.groups} if held_out else {}
        if not len(self.answers.rows) and len(self.answers.declined):
            yield self.answers.place(self.answers.fold), self._of_clips(self.answers.rows)
        for place, rows in self.answers.folds():
            figures = self.evaluator.figures(rows, rows, {})
            yield place, figures | self._located(rows) | self._of_clips(rows)
            parts = chain(
                self._tuned(rows), self._held_out(groups, rows), self._sliced(slicings, rows)
            )
            for (name, value), figures in parts:
                yield place._replace(slice=name, slice_value=value), figures

    def _of_clips(self, rows: Rows) -> Figures:
        """How many clips were declined, and where lengths are compared, how long the rest are."""
        answers, figures = self.answers, Figures()
        table = answers.clips.table
        if len(answers.declined):
            real = int((table["label"].iloc[answers.declined.index] == BONAFIDE).sum())
            counts = zip(DECLINED_COUNTS, (real, len(answers.declined) - real), strict=True)
            figures = {name: Figure(count, len(table)) for name, count in counts}
        if (
            len(rows)
            and "num_samples" in table
            and duration_sweep(self.scorer.benchmark.conditions)
        ):
            seconds = (table["num_samples"] / table["sample_rate"]).iloc[answers.rows[rows]]
            figures["mean_seconds"] = Figure(float(seconds.mean()), len(rows))
        return figures

    def _tuned(self, rows: Rows) -> Slices:
        """The threshold and the calibration, on the detector's own scale."""
        point, calibration = self.answers.tuning.point, self.answers.tuning.calibration
        sign, trials = self.answers.scale.sign, self.answers.trials
        if point:
            raw = Figure(sign * point.threshold.value, len(rows))
            yield (OPERATING_POINT, point.origin), {"threshold": raw}
        if calibration and trials:
            line = {"slope": sign * calibration.slope, "offset": calibration.offset}
            yield (CALIBRATION, "dev"), {name: Figure(v, len(rows)) for name, v in line.items()}
            for name, figures in reliability(calibration.applied(trials.take(rows))).items():
                yield (RELIABILITY, name), figures

    def _held_out(self, groups: Mapping[str, np.ndarray], rows: Rows) -> Slices:
        for group, chosen in groups.items():
            if len(members := rows[chosen[rows]]):
                figures = self.evaluator.figures(members, self._own(members, chosen), None)
                yield (HELD_OUT, group), figures | self._located(members)

    def _sliced(self, slicings: Mapping[str, Slicing], rows: Rows) -> Slices:
        benchmark, trials = self.scorer.benchmark, self.answers.trials
        for column, slicing in slicings.items():
            found = self.evaluator.break_down(slicing, rows, column in benchmark.groups)
            # Rename a corpus's column if its name clashes with one of our own values of `slice`.
            is_ours = column in OUR_SLICES or (column == HELD_OUT and benchmark.held_out)
            name = f"corpus_{column}" if is_ours else column
            yield from (((name, value), figures) for value, figures in found.slices.items())
            yield (WORST, name), found.worst
            yield (GAP, name), found.gap
        if trials and benchmark.cross and all(column in slicings for column in benchmark.cross):
            sources, attacks = (slicings[column].take(rows) for column in benchmark.cross)
            resampled = bool(len(self.evaluator.weights))
            cells, overall = crossed_eers(trials.take(rows), sources, attacks, resampled)
            for (source, attack), eer in cells.items():
                yield (f"{CROSS}:{source}", attack), {"eer": eer}
            yield (CROSS, ALL), overall

    def _own(self, group: Rows, chosen: np.ndarray) -> Rows:
        """The group's clips, without the bona fide clips that all groups of attacks share."""
        held_out, is_bonafide = self.scorer.benchmark.held_out, self.answers.is_bonafide
        if held_out is None or is_bonafide is None or is_bonafide[group].all():
            return group
        are_shared = membership.describes_spoofs_only(self.answers.clips.table, held_out.column)
        return group[~is_bonafide[group]] if are_shared and chosen[is_bonafide].all() else group

    def _slicings(self) -> Iterator[tuple[str, Slicing]]:
        table, rows = self.answers.clips.table, self.answers.rows
        if (is_bonafide := self.answers.is_bonafide) is None:
            is_bonafide = np.zeros(len(rows), dtype=bool)
        benchmark = self.scorer.benchmark
        for column in slice_columns(benchmark):
            if column in table:
                named_by = benchmark.name if column in benchmark.slices else ""
                slicing = Slicing.of(table[[column]].iloc[rows], column, is_bonafide, named_by)
                if slicing.values != [UNKNOWN] or column in (benchmark.cross or []):
                    yield column, slicing

    def _located(self, rows: Rows) -> Figures:
        if (located := self.answers.located(rows, self.scorer.tolerance)) is None:
            return {}
        threshold, decisions = self.answers.scale.accepts_from, self.answers.decisions
        return located.figures(
            self.evaluator.weights,
            self.scorer.scoring.segment_ms,
            self.answers.tuning.frame_threshold if threshold is None else threshold,
            decisions.is_bonafide_class[decisions.predicted[rows]] if decisions else None,
        )
