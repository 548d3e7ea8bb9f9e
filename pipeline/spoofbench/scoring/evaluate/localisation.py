"""How well a detector finds the fake parts of clips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.schema import BONAFIDE
from spoofbench.config.detectors import Detector
from spoofbench.scoring.evaluate.timeline import OUTSIDE, UNSCORED, Timeline, Tolerance, timeline_of
from spoofbench.scoring.metrics.bootstrap import (
    Figure,
    Units,
    effective_units,
    mean_of,
    ratio,
    share_of,
    with_sample,
)
from spoofbench.scoring.metrics.bounds import Evidence, Origins, Tally
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.f1_bounds import ClassErrors
from spoofbench.scoring.metrics.ranking import Ranking

COLUMNS = ("frame_scores", "intervals")
# Bounds the memory of temporaries that have one entry per frame.
CLIPS_AT_ONCE = 2000
SENTENCE_SHARE = 0.3


@dataclass(frozen=True)
class Localisation:
    clips: pd.DataFrame
    """Manifest rows with `frame_scores` or `intervals`."""
    units: Units
    detector: Detector
    tolerance: Tolerance
    origins: Origins

    @cached_property
    def _timelines(self) -> list[Timeline]:
        return [
            timeline_of(self.clips[start : start + CLIPS_AT_ONCE], self.detector, self.tolerance)
            for start in range(0, len(self.clips), CLIPS_AT_ONCE)
        ]

    @property
    def has_scores(self) -> bool:
        """False for intervals without scores: they are decisions, and have no EER."""
        return not any(UNSCORED in timeline.scores for timeline in self._timelines)

    def _stretches(self, milliseconds: int | None) -> Iterator[tuple[np.ndarray, ...]]:
        """Scores, amounts of each class, and units. Amounts count frames, or samples if None."""
        for number, timeline in enumerate(self._timelines):
            edges, scores = timeline.edges, timeline.scores
            if milliseconds:
                edges, scores = timeline.frames(milliseconds)
            fake = timeline.fake_between(edges)
            amounts = (fake == 0, fake > 0) if milliseconds else (np.diff(edges) - fake, fake)
            clips = timeline.clips_at(edges)
            # Frames finer than the detector's repeat its scores, and are summed.
            runs = np.flatnonzero(
                np.append(True, (scores[1:] != scores[:-1]) | (np.diff(clips) > 0))
            )
            sums = (np.add.reduceat(amount, runs, dtype=np.int32) for amount in amounts)
            yield scores[runs], *sums, self.units[number * CLIPS_AT_ONCE + clips[runs]]

    def ranking(self, milliseconds: int | None = None) -> Ranking:
        columns = [
            np.concatenate(parts) for parts in zip(*self._stretches(milliseconds), strict=True)
        ]
        order = np.argsort(columns[0])
        for position in range(len(columns)):
            columns[position] = columns[position][order]
        return Ranking(*columns)

    def figures(
        self,
        weights: Floats,
        segment_ms: list[int],
        threshold: float | None,
        called_bonafide: NDArray[np.bool_] | None,
    ) -> dict[str, Figure]:
        """Time that scores below `threshold` is called fake; without one, time in an interval.

        `called_bonafide` is the detector's decision on each whole clip. Without it, a clip is
        called fake if any of its time is.
        """
        figures = self._eers(weights, segment_ms) if self.has_scores else {}
        if threshold is None and "intervals" in self.clips:
            threshold = OUTSIDE
        if threshold is not None:
            figures |= self._decision_figures(weights, threshold, called_bonafide)
        return figures

    def _eers(self, weights: Floats, segment_ms: list[int]) -> dict[str, Figure]:
        eers = {}
        for milliseconds in segment_ms:
            ranking = self.ranking(milliseconds)
            frames = int(np.sum(ranking.bonafide) + np.sum(ranking.spoof))
            eers[f"segment_eer_{milliseconds}ms"] = ranking.eer(weights, frames)
            del ranking
        ranking = self.ranking()
        eers["range_eer"] = ranking.eer(weights, len(self.clips))
        if ranking.eer_threshold is None or not len(weights):
            return eers
        missed, claimed = self._error_rates(self._samples_by_clip(ranking.eer_threshold), weights)
        assert missed.evidence and claimed.evidence
        tallies = missed.evidence.tallies + claimed.evidence.tallies
        for name, eer in eers.items():
            if np.isfinite(eer.value):
                ends = Evidence(eer.value, tallies, resampled=True).ends()
                eers[name] = eer.bounded_like(ends, missed, claimed)
        return eers

    def _error_rates(self, by_clip: Floats, weights: Floats) -> Iterator[Figure]:
        """The share of fake time that is missed, and of real time that is called fake.

        Their bounds count each clip as one trial, since a detector may fail on all of a clip.
        """
        fake, called, both = by_clip
        real = self.clips["num_samples"].to_numpy() - fake
        for wrong, total in ((fake - both, fake), (called - both, real)):
            rows = np.flatnonzero(total)
            shares = wrong[rows] / total[rows]
            rate = mean_of(shares, self.units[rows], weights)
            if len(rows):
                tally = Tally.of(shares, self.origins[rows])
                rate = rate.bounded(Evidence(wrong.sum() / total.sum(), (tally,)))
            yield rate

    def _samples_by_clip(self, threshold: float) -> Floats:
        """[3, clip]: samples that are fake, that are called fake, and that are both."""
        parts = []
        for timeline in self._timelines:
            # Frame scores are stored as float32, and one at the threshold is still accepted.
            level = np.float32(threshold) if "frame_scores" in self.clips else threshold
            called = (timeline.scores < level) | (timeline.scores == UNSCORED)
            fake, clips = timeline.fake_between(timeline.edges), timeline.clips_at(timeline.edges)
            amounts = fake, np.diff(timeline.edges) * called, fake * called
            parts.append([np.bincount(clips, n, len(timeline.clip_edges) - 1) for n in amounts])
        return np.concatenate(parts, axis=1)

    def _decision_figures(
        self, weights: Floats, threshold: float, called_bonafide: NDArray[np.bool_] | None
    ) -> dict[str, Figure]:
        by_clip = self._samples_by_clip(threshold)
        if called_bonafide is None:
            called_bonafide = by_clip[1] == 0
        right = called_bonafide == (self.clips["label"] == BONAFIDE).to_numpy()
        by_unit = [np.bincount(self.units, n, weights.shape[1]) for n in (*by_clip, right, None)]
        fake, called, both, right_clips, clips = (with_sample(weights) @ sums for sums in by_unit)
        if by_clip[0].sum() in (0, self.clips["num_samples"].sum()):
            # With time of one class only, any detector would have a precision of 0 or of 1.
            called = np.full_like(called, np.nan)
        f1 = ratio(2 * both, fake + called)
        values = {
            "segment_precision": ratio(both, called),
            "segment_recall": ratio(both, fake),
            "segment_f1": f1,
            "add_score": _add_score(ratio(right_clips, clips), f1),
        }
        units = effective_units(by_unit[0])
        figures = {name: Figure.of(value, len(self.clips), units) for name, value in values.items()}
        return self._bounded(figures, by_clip, right, weights) if len(weights) else figures

    def _bounded(
        self, figures: dict[str, Figure], by_clip: Floats, right: NDArray[np.bool_], weights: Floats
    ) -> dict[str, Figure]:
        """The figures of decisions, with the bounds that follow from their error rates."""
        missed, claimed = self._error_rates(by_clip, weights)
        ends = {"segment_recall": 1 - np.flip(missed.ends)}
        if missed.evidence and claimed.evidence:
            others = self.clips["num_samples"].sum() / by_clip[0].sum() - 1
            errors = ClassErrors(missed.evidence, claimed.evidence, others)
            of_clips = 1 - np.flip(share_of(~right, self.units, self.origins, weights).ends)
            ends["segment_precision"] = errors.precision_ends()
            ends["segment_f1"] = errors.f1_ends()
            ends["add_score"] = _add_score(of_clips, ends["segment_f1"])
        bounded = {name: figures[name].bounded_like(ends[name], missed, claimed) for name in ends}
        return figures | bounded


def _add_score(sentence_accuracy: Floats, f1: Floats) -> Floats:
    return SENTENCE_SHARE * sentence_accuracy + (1 - SENTENCE_SHARE) * f1
