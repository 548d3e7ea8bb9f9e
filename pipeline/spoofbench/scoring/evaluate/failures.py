"""Which clips a model gets wrong, and which class's scores a condition moves."""

from collections.abc import Iterator, Mapping
from math import inf

import numpy as np
from numpy.typing import NDArray

from spoofbench.base.schema import BONAFIDE, CLEAN, LABELS, SPOOF
from spoofbench.config.conditions import Condition
from spoofbench.degrade.noise import Noise
from spoofbench.scoring.evaluate.answers import Answers, ModelName
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.evaluate.operating_point import TEST_EER
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import combine, mean_of, share_of
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.read.figure_tables import Row
from spoofbench.store import layout, storage

CONFIDENT, FLIPS = "confidently_wrong", "flips_first"
NEVER = np.iinfo(np.int32).max


def mildest_first(conditions: list[Condition], stoi: Mapping[str, float]) -> list[str]:
    """Degraded conditions by falling STOI, then those without one by falling SNR or as listed."""

    def harshness(condition: Condition) -> tuple[float, float]:
        snrs = (step.snr_db for step in condition.chain if isinstance(step, Noise))
        return -stoi.get(condition.name, -inf), -min(snrs, default=inf)

    degraded = (each for each in conditions if each.name != CLEAN and not each.probe)
    return [each.name for each in sorted(degraded, key=harshness)]


def explain(
    scorer: SplitScorer, stoi: Mapping[str, float], most: int
) -> tuple[list[Row], list[Row]]:
    """The `most` worst clips per class and kind, and the shifts. Reads one condition at a time."""
    clips, shifts, models = list[Row](), list[Row](), dict[ModelName, _Model]()
    order = mildest_first(scorer.benchmark.conditions_of(scorer.split), stoi)
    for position, condition in enumerate([CLEAN, *order]):
        for answers in scorer.answers(condition):
            if not (answers.is_of_whole_model and answers.trials and len(answers.rows)):
                continue
            if condition == CLEAN:
                models[answers.model] = _Model(answers)
            if model := models.get(answers.model):
                clips += model.most_wrong(answers, most)
                if condition != CLEAN and not answers.partial:
                    shifts += model.follow(answers, position)
    for model in models.values():
        clips += model.first_to_flip([CLEAN, *order], most)
    manifest = layout.manifest(scorer.benchmark.name, scorer.split, CLEAN)
    rows = np.array([clip.pop("row") for clip in clips], np.intp)
    described = storage.read_table(manifest, ["id", "speaker", "attack"]).take(rows).to_pylist()
    return [clip | more for clip, more in zip(clips, described, strict=True)], shifts


class _Model:
    """One model's failures. Arrays are by row of the clean manifest, with NaN for no score."""

    def __init__(self, clean: Answers) -> None:
        assert clean.trials
        self.sign, size, point = clean.scale.sign, len(clean.clips.table), clean.tuning.point
        self.name = {"detector": clean.detector.name, "trained_on": clean.trained_on}
        self.name["split"] = clean.clips.split
        self.threshold = point.threshold.value if point else clean.trials.ranking().eer_threshold
        self.threshold_from = point.origin if point else TEST_EER
        self.clean, self.is_bonafide = np.full(size, np.nan), np.zeros(size, bool)
        self.clean[clean.rows] = clean.trials.scores
        self.is_bonafide[clean.rows] = clean.trials.is_bonafide
        self.flips_at, self.flipped = np.full(size, NEVER), np.full(size, np.nan)
        self.wrong_in = np.zeros(size, np.int32)

    def _is_wrong(self, scores: Floats, is_bonafide: NDArray[np.bool_]) -> NDArray[np.bool_]:
        if self.threshold is None:
            return np.zeros(len(scores), bool)
        return (scores >= self.threshold) != is_bonafide

    def _listed(self, kind: str, condition: str, rank: int, row: int, score: float) -> Row:
        """One row of the list, with scores as the detector gave them."""
        assert self.threshold is not None
        return {
            **self.name,
            "kind": kind,
            "condition": condition,
            "rank": rank,
            "row": row,
            "score": self.sign * score,
            "clean_score": self.sign * self.clean[row],
            "threshold": self.sign * self.threshold,
            "threshold_from": self.threshold_from,
        }

    def most_wrong(self, answers: Answers, most: int) -> Iterator[Row]:
        assert answers.trials
        scores, is_bonafide = answers.trials.scores, answers.trials.is_bonafide
        wrong = self._is_wrong(scores, is_bonafide)
        # The trials are in rising order of score.
        ends = np.flatnonzero(wrong & is_bonafide), np.flatnonzero(wrong & ~is_bonafide)[::-1]
        for label, worst in zip(LABELS, ends, strict=True):
            for rank, at in enumerate(worst[:most], start=1):
                row = answers.clips.in_clean[answers.rows[at]]
                listed = self._listed(CONFIDENT, answers.clips.condition, rank, row, scores[at])
                yield listed | {"label": label}

    def follow(self, answers: Answers, position: int) -> list[Row]:
        """Note the clips that this condition flips, and give each class's shift."""
        assert answers.trials
        rows, trials, weights = answers.in_clean, answers.trials, answers.drawn.weights
        # A cut can leave a partial fake with no fake part, and so with another label.
        paired = ~np.isnan(self.clean[rows]) & (trials.is_bonafide == self.is_bonafide[rows])
        rows, trials = rows[paired], trials.take(np.flatnonzero(paired))
        scores, is_bonafide = trials.scores, trials.is_bonafide
        was_right = ~self._is_wrong(self.clean[rows], is_bonafide)
        flips = was_right & self._is_wrong(scores, is_bonafide)
        self.wrong_in[rows[flips]] += 1
        first = flips & (self.flips_at[rows] == NEVER)
        self.flips_at[rows[first]], self.flipped[rows[first]] = position, scores[first]
        figures = {}
        for label, side in zip(LABELS, (is_bonafide, ~is_bonafide), strict=True):
            if side.any():
                moved = (scores - self.clean[rows])[side]
                figures[label, "shift"] = mean_of(moved, trials.units[side], weights)
            if self.threshold is not None and len(at := np.flatnonzero(side & was_right)):
                right = trials.take(at)
                figures[label, "flipped"] = share_of(flips[at], right.units, right.origins, weights)
        if (BONAFIDE, "shift") in figures and (SPOOF, "shift") in figures:
            shifts = [figures[label, "shift"] for label in LABELS]
            figures[ALL, "shift_gap"] = combine(shifts, lambda both: abs(both[0]) - abs(both[1]))
        place = {"condition": answers.clips.condition, "resampled": answers.drawn.of_what}
        return [
            {**self.name, **place, "label": label, "metric": metric, **figure.as_columns()}
            for (label, metric), figure in figures.items()
        ]

    def first_to_flip(self, conditions: list[str], most: int) -> Iterator[Row]:
        """The clips that flip in the mildest conditions. Ties go by most flips, then by score."""
        for label, side in zip(LABELS, (self.is_bonafide, ~self.is_bonafide), strict=True):
            rows = np.flatnonzero(side & (self.flips_at != NEVER))
            rightness = self.flipped[rows] * (1 if label == BONAFIDE else -1)
            order = np.lexsort((rightness, -self.wrong_in[rows], self.flips_at[rows]))
            for rank, row in enumerate(rows[order[:most]], start=1):
                condition = conditions[self.flips_at[row]]
                listed = self._listed(FLIPS, condition, rank, row, self.flipped[row])
                yield listed | {"label": label, "wrong_in": self.wrong_in[row]}
