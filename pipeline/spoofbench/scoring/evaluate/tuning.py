"""Thresholds and calibration, which are set on clean clips and held fixed in every condition."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.answers import Answers, ModelName
from spoofbench.scoring.evaluate.evaluation import Note
from spoofbench.scoring.evaluate.evaluator import Tuning
from spoofbench.scoring.evaluate.operating_point import SET_ON_TEST, OperatingPoint, Target
from spoofbench.scoring.evaluate.slices import Rows
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.evaluate.timeline import Tolerance
from spoofbench.scoring.metrics.calibration import Calibration
from spoofbench.scoring.metrics.operating import at_eer


def tuned(scorers: Mapping[str, SplitScorer], with_frames: bool = True) -> dict[str, SplitScorer]:
    """The same scorers, whose answers now come with their model's tuning.

    Models are tuned on dev. One that gets no operating point there gets it from the test clips.
    """
    found: dict[ModelName, Tuning] = {}
    if dev := scorers.get("dev"):
        for answers in dev.answers(CLEAN):
            tuning = _on_dev(answers, dev.scoring.target)
            threshold = _frame_threshold(answers, dev.tolerance) if with_frames else None
            found[answers.model] = replace(tuning, frame_threshold=threshold)
    if test := scorers.get("test"):
        lacking = {model[0] for model, tuning in found.items() if not tuning.point}
        lacking |= {each.name for each in test.detectors} - {model[0] for model in found}
        for answers in test.only(lacking).answers(CLEAN):
            if not (tuning := found.get(answers.model, Tuning())).point:
                found[answers.model] = replace(tuning, point=_point(answers, test.scoring.target))
    return {split: replace(scorer, tunings=found) for split, scorer in scorers.items()}


def _own_rows(answers: Answers) -> Rows:
    """The rows to tune on. A model trained on one group is tuned on that group alone."""
    source, _, group = answers.trained_on.partition(":")
    if answers.clips.benchmark.held_out and group and source == answers.clips.benchmark.name:
        return np.flatnonzero(answers.in_group(group))
    return np.arange(len(answers.rows))


def _point(answers: Answers, target: Target | None) -> OperatingPoint | None:
    if answers.trials is None:
        return None
    trials, is_dev = answers.trials.take(_own_rows(answers)), answers.clips.split == "dev"
    own = answers.scale.own_point(target)
    return own or OperatingPoint.set_on(trials, answers.drawn.weights, target, is_dev)


def _on_dev(answers: Answers, target: Target | None) -> Tuning:
    if answers.trials is None:
        return Tuning()
    trials = answers.trials.take(_own_rows(answers))
    eer = at_eer(trials, answers.drawn.weights)
    return Tuning(_point(answers, target), Calibration.fit(trials), eer)


def _frame_threshold(answers: Answers, tolerance: Tolerance) -> float | None:
    located = answers.located(_own_rows(answers), tolerance)
    return located.ranking().eer_threshold if located and "frame_scores" in located.clips else None


def notes_on_tuning(tunings: Mapping[ModelName, Tuning]) -> Iterator[Note]:
    for (detector, trained_on, fold), tuning in tunings.items():
        # All folds set their thresholds in the same way.
        if fold not in ("", "0") or not (point := tuning.point):
            continue
        where = f"the model trained on {trained_on}" if ":" in trained_on else ""
        yield Note(detector, "info", f"Real flagged and fakes passed are at {point.described()}.")
        if point.is_set_on_test:
            text = f"{SET_ON_TEST} Score a dev split, or give the detector a 'threshold'."
            yield Note(detector, "warning" if point.target else "info", text, topic="set_on_test")
        yield from (Note(detector, "warning", text, where, "small_dev") for text in point.doubts())
