"""Clips laid end to end, with their fake parts and a detector's score for each stretch."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, HUMAN, SPOOF
from spoofbench.config.detectors import Detector
from spoofbench.scoring.metrics.detection import Floats

Samples = NDArray[np.int64]
# Time outside every interval is more bona fide than any interval. An interval with no score is
# more fake than any threshold.
OUTSIDE, UNSCORED = np.inf, -np.inf
# At a longer hop, the tolerance is the time of that many such frames, and one more frame.
TOLERATED_HOP_SECONDS = 0.02


class Tolerance(NamedTuple):
    """How many frame scores a clip may lack or add, and how far an interval may reach past it."""

    frames: int
    seconds: float


@dataclass(frozen=True)
class Timeline:
    """All positions are in samples. Edges run from 0 to the end, and include every clip's."""

    clip_edges: Samples
    sample_rate: int
    edges: Samples
    scores: Floats
    """The score of each stretch between two edges. Higher is bona fide."""
    fake_edges: Samples
    """Start, end, start, end... of the fake parts, in rising order."""

    def fake_between(self, edges: Samples) -> Samples:
        """The fake samples between each two neighbouring edges."""
        knots = np.append(0, self.fake_edges)
        is_fake = np.arange(len(knots)) % 2
        before_knot = np.append(0, np.cumsum(np.diff(knots) * is_fake[:-1]))
        knot = np.searchsorted(knots, edges, "right") - 1
        return np.diff(before_knot[knot] + (edges - knots[knot]) * is_fake[knot])

    def clips_at(self, edges: Samples) -> NDArray[np.intp]:
        return np.searchsorted(self.clip_edges, edges[:-1], "right") - 1

    def frames(self, milliseconds: int) -> tuple[Samples, Floats]:
        """Edges of frames, a clip's last partial one included, and the lowest score in each."""
        edges = _frame_edges(self.clip_edges, milliseconds * self.sample_rate / 1000)[0]
        first = np.searchsorted(self.edges, edges[:-1], "right") - 1
        last = np.searchsorted(self.edges, edges[1:], "left") - 1
        return edges, np.minimum(np.minimum.reduceat(self.scores, first), self.scores[last])


def _frame_edges(clip_edges: Samples, hop: float) -> tuple[Samples, Samples]:
    """The edges, and the number of frames in each clip. A frame starts on a whole sample."""
    counts = np.ceil(np.diff(clip_edges) / hop - 1e-9).astype(np.int64)
    numbers = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    starts = np.repeat(clip_edges[:-1], counts) + np.floor(numbers * hop + 1e-6).astype(np.int64)
    return np.append(starts, clip_edges[-1]), counts


def timeline_of(clips: pd.DataFrame, detector: Detector, tolerance: Tolerance) -> Timeline:
    """`clips` has the manifest's columns, and `frame_scores` or `intervals`."""
    clip_edges = np.append(0, np.cumsum(clips["num_samples"].to_numpy(np.int64)))
    rate = int(clips["sample_rate"].iloc[0])
    if "frame_scores" in clips:
        edges, scores = _from_frames(clips, clip_edges, rate, detector, tolerance.frames)
    else:
        edges, scores = _from_intervals(clips, clip_edges, rate, detector, tolerance.seconds)
    return Timeline(clip_edges, rate, edges, scores, _fake_edges(clips, clip_edges))


def _fake_edges(clips: pd.DataFrame, clip_edges: Samples) -> Samples:
    edges: list[int] = []
    listed = clips["segments"] if "segments" in clips else [None] * len(clips)
    for label, segments, start, end in zip(
        clips["label"], listed, clip_edges[:-1].tolist(), clip_edges[1:].tolist(), strict=True
    ):
        if segments is None or not len(segments):
            parts = [(0, end - start)] if label == SPOOF else []
        else:
            parts = sorted((s["start"], s["end"]) for s in segments if s["class_id"] != HUMAN)
        for first, last in parts:
            # Segments overlap in a cross-fade.
            first = min(max(start + first, start, *edges[-1:]), end)
            edges += [first, min(max(start + last, first), end)]
    return np.array(edges, dtype=np.int64)


def _sign(detector: Detector) -> int:
    if detector.higher_is is None:
        raise SpoofbenchError(
            f"Detector '{detector.name}' gives scores in time. Add 'higher_is' to its settings."
        )
    return 1 if detector.higher_is == BONAFIDE else -1


def _from_frames(
    clips: pd.DataFrame, clip_edges: Samples, rate: int, detector: Detector, tolerance: int
) -> tuple[Samples, Floats]:
    if (hop := (detector.frame_ms or 0) * rate / 1000) < 1:
        raise SpoofbenchError(
            f"Detector '{detector.name}': set 'frame_ms' to the hop of its frame scores, in ms."
        )
    edges, counts = _frame_edges(clip_edges, hop)
    tolerance = min(tolerance, 1 + ceil(tolerance * TOLERATED_HOP_SECONDS * rate / hop))
    given = np.array([0 if scores is None else len(scores) for scores in clips["frame_scores"]])
    if len(wrong := np.flatnonzero((np.abs(given - counts) > tolerance) | (given == 0))):
        cases = (f"{clips['id'].iloc[at]}: {given[at]} for {counts[at]} frames" for at in wrong)
        raise SpoofbenchError(
            f"Detector '{detector.name}' gave too few or too many frame scores at "
            f"{detector.frame_ms:g} ms ({examples(cases)}). The tolerance is {tolerance}. "
            "Check 'frame_ms', and that the whole clip is scored, or raise "
            "'scoring.frame_tolerance'."
        )
    scores = np.concatenate(clips["frame_scores"].tolist()).astype(np.float64)
    numbers = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    # Frames after the last score take that score.
    numbers = np.minimum(numbers, np.repeat(given - 1, counts))
    return edges, _sign(detector) * scores[np.repeat(np.cumsum(given) - given, counts) + numbers]


def _from_intervals(
    clips: pd.DataFrame, clip_edges: Samples, rate: int, detector: Detector, tolerance: float
) -> tuple[Samples, Floats]:
    spans, values = [], []
    for clip_id, intervals, start, end in zip(
        clips["id"], clips["intervals"], clip_edges[:-1], clip_edges[1:], strict=True
    ):
        for interval in () if intervals is None else intervals:
            if interval["end"] > (end - start) / rate + tolerance + 1e-9:
                raise SpoofbenchError(
                    f"Detector '{detector.name}' gave an interval up to {interval['end']:g} s in "
                    f"'{clip_id}', which lasts {(end - start) / rate:g} s. Give seconds from the "
                    "clip's start, or raise 'scoring.interval_tolerance_seconds'."
                )
            spans.append([min(start + round(interval[at] * rate), end) for at in ("start", "end")])
            score = interval["score"]
            values.append(UNSCORED if pd.isna(score) else _sign(detector) * score)
    bounds = np.array(spans, dtype=np.int64).reshape(-1, 2)
    edges = np.union1d(clip_edges, bounds)
    scores = np.full(len(edges) - 1, OUTSIDE)
    for (first, last), value in zip(np.searchsorted(edges, bounds), values, strict=True):
        scores[first:last] = np.minimum(scores[first:last], value)
    return edges, scores
