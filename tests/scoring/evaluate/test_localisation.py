"""Against a brute force that holds one label and one score for every sample."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn.metrics import precision_recall_fscore_support

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.scoring.evaluate import localisation
from spoofbench.scoring.evaluate.timeline import Tolerance
from spoofbench.scoring.metrics.bounds import ORIGIN
from spoofbench.scoring.metrics.detection import eer

RESOLUTIONS = [10, 30, 160, 640]
TOLERANCE = Tolerance(Scoring().frame_tolerance, Scoring().interval_tolerance_seconds)


def clip(name, rate, length, fakes):
    segments = [{"start": start, "end": end, "class_id": -1} for start, end in fakes]
    return {
        "id": name,
        "label": "spoof" if fakes else "bonafide",
        "sample_rate": rate,
        "num_samples": length,
        "segments": [{"start": 0, "end": length, "class_id": 0}, *segments],
    }


def random_clips(rng):
    clips = []
    for number, length in enumerate(rng.integers(50, 3000, 30)):
        fakes = [sorted(rng.integers(length + 1, size=2)) for _ in range(number % 3)]
        clips.append(clip(f"c{number}", 1000, length, fakes))
    return clips


def truth_of(row):
    truth = np.zeros(row["num_samples"], dtype=bool)
    for segment in row["segments"][1:]:
        truth[segment["start"] : segment["end"]] = True
    return truth


def add_frame_scores(clips, hop, rng):
    """Returns P(fake) for every sample."""
    by_sample = []
    for row in clips:
        truth = truth_of(row)[::hop]
        scores = np.round(0.3 * truth + 0.7 * rng.random(len(truth)), 2).astype(np.float32)
        row["frame_scores"] = scores[: max(1, len(scores) - 2)]
        frames = np.minimum(np.arange(row["num_samples"]) // hop, len(row["frame_scores"]) - 1)
        by_sample.append(row["frame_scores"][frames])
    return by_sample


def measured(clips, threshold=None, frame_ms=None, weights=None):
    detector = Detector(name="d", scores="s", higher_is="spoof", frame_ms=frame_ms)
    weights = np.ones((0, 1)) if weights is None else weights
    units = np.arange(len(clips)) % weights.shape[1]
    origins = np.full(len(clips), np.array((0, 0, 1), ORIGIN))
    located = localisation.Localisation(pd.DataFrame(clips), units, detector, TOLERANCE, origins)
    return located.figures(weights, RESOLUTIONS, None if threshold is None else -threshold, None)


def values(figures):
    return {name: figure.value for name, figure in figures.items()}


def brute_force(clips, scores, threshold):
    truths, expected = list(map(truth_of, clips)), {}
    for milliseconds in RESOLUTIONS:
        size = milliseconds * clips[0]["sample_rate"] // 1000
        fake, worst = (
            np.concatenate(
                [np.pad(x, (0, -len(x) % size), "edge").reshape(-1, size).max(1) for x in arrays]
            )
            for arrays in (truths, scores)
        )
        expected[f"segment_eer_{milliseconds}ms"] = eer(-worst[~fake], -worst[fake])
    fake, score = np.concatenate(truths), np.concatenate(scores)
    expected["range_eer"] = eer(-score[~fake], -score[fake])
    rates = precision_recall_fscore_support(fake, score > threshold, average="binary")[:3]
    expected |= zip(("segment_precision", "segment_recall", "segment_f1"), rates, strict=True)
    said = [(each > threshold).any() for each in scores]
    right = np.equal(said, [row["label"] == "spoof" for row in clips])
    return {**expected, "add_score": 0.3 * right.mean() + 0.7 * rates[2]}


@pytest.mark.parametrize("frame_ms", [10, 25, 200])
def test_frame_scores(frame_ms, monkeypatch):
    monkeypatch.setattr(localisation, "CLIPS_AT_ONCE", 7)
    rng = np.random.default_rng(frame_ms)
    clips = random_clips(rng)
    scores = add_frame_scores(clips, frame_ms, rng)
    figures = measured(clips, 0.6, frame_ms, np.array([[2.0, 0, 1]]))
    assert values(figures) == pytest.approx(brute_force(clips, scores, 0.6))
    drawn = [*range(0, 30, 3), *range(0, 30, 3), *range(2, 30, 3)]
    resampled = brute_force([clips[at] for at in drawn], [scores[at] for at in drawn], 0.6)
    assert {name: f.resamples[0] for name, f in figures.items()} == pytest.approx(resampled)


@pytest.mark.parametrize(("scored", "threshold"), [(True, 0.5), (True, None), (False, 0.5)])
def test_overlapping_intervals(scored, threshold):
    rng = np.random.default_rng(4)
    clips, scores = random_clips(rng), []
    for row in clips:
        row["intervals"], by_sample = [], np.full(row["num_samples"], -1.0)
        for _ in range(rng.integers(4)):
            start, end = sorted(rng.integers(row["num_samples"] + 50, size=2))
            score = rng.random() if scored else None
            row["intervals"].append({"start": start / 1000, "end": end / 1000, "score": score})
            by_sample[start:end] = np.maximum(by_sample[start:end], score or 1)
        scores.append(by_sample)
    expected = brute_force(clips, scores, threshold or -0.5)
    expected = {name: value for name, value in expected.items() if scored or "eer" not in name}
    assert values(measured(clips, threshold)) == pytest.approx(expected)


@pytest.mark.parametrize("step", [40, pytest.param(1, marks=pytest.mark.slow)])
def test_the_real_add_2023_labels(real_data, step):
    lines = (real_data / "add2023" / "dev_label.txt").read_text().splitlines()
    assert len(lines) == 17_823
    clips = []
    for name, segments, _ in map(str.split, lines[::step]):
        parts = [segment.split("-") for segment in segments.split("/")]
        # The labels are in steps of 10 ms, so 200 samples a second lose nothing.
        spans = [(round(float(start) * 200), round(float(end) * 200)) for start, end, _ in parts]
        fakes = [span for span, part in zip(spans, parts, strict=True) if part[2] == "F"]
        clips.append(clip(name, 200, spans[-1][1], fakes))
    scores = add_frame_scores(clips, 4, np.random.default_rng(0))
    assert values(measured(clips, 0.65, 20)) == pytest.approx(brute_force(clips, scores, 0.65))


@pytest.mark.parametrize("count", [30, 70])
def test_twenty_frames_too_few_or_too_many_are_refused(count):
    row = {**clip("a", 16_000, 16_000, [(0, 10)]), "frame_scores": np.zeros(count)}
    with pytest.raises(SpoofbenchError, match=f"a: {count} for 50 frames.*tolerance is 5"):
        measured([row], frame_ms=20)


def test_an_interval_in_milliseconds_is_refused():
    row = {**clip("a", 16_000, 16_000, []), "intervals": [{"start": 0, "end": 500, "score": 1}]}
    with pytest.raises(SpoofbenchError, match="up to 500 s in 'a', which lasts 1 s"):
        measured([row])


def test_a_detector_that_marks_no_interval_is_at_chance():
    clips = [{**row, "intervals": []} for row in random_clips(np.random.default_rng(0))]
    figures = values(measured(clips, weights=np.ones((4, 3))))
    assert (figures["range_eer"], figures["segment_eer_160ms"]) == (0.5, 0.5)


@pytest.mark.parametrize("fakes", [[], [(0, 1000)]])
def test_time_of_one_class_has_no_precision_or_f1(fakes):
    row = {**clip("a", 1000, 1000, fakes), "frame_scores": np.array([0.9, 0.1])}
    figures = values(measured([row], 0.5, 500))
    assert np.isnan([figures[m] for m in ("segment_precision", "segment_f1", "add_score")]).all()
    assert figures["segment_recall"] == 0.5 or not fakes


@pytest.mark.parametrize("count", [8, 16])
def test_seconds_without_scores_are_refused_at_a_long_hop(count):
    row = {**clip("a", 1000, 7680, [(0, 10)]), "frame_scores": np.zeros(count)}
    with pytest.raises(SpoofbenchError, match=f"a: {count} for 12 frames.*tolerance is 2"):
        measured([row], frame_ms=640)


@pytest.mark.parametrize("slip", [0, 1])
def test_fifteen_fakes_that_are_found_do_not_show_that_all_would_be(slip):
    clips = [clip(f"c{n}", 1000, 1000, [(0, 500 + slip)] * (n % 2)) for n in range(30)]
    for row in clips:
        row["frame_scores"] = np.array([row["label"] == "spoof", 0.0])
    weights = np.random.default_rng(0).multinomial(30, [1 / 30] * 30, 50).astype(float)
    figures = measured(clips, 0.5, 500, weights)
    assert figures["range_eer"].interval() == pytest.approx((0, 0.218), abs=2e-3)
    errors = 15 * slip / 501
    exact = beta.ppf(0.025, 15 - errors, errors + 1)
    assert figures["segment_recall"].interval() == pytest.approx((exact, 1))
    # Up to 11.6 % of the real time could be called fake, and it is three times the fake time.
    assert figures["segment_precision"].interval() == pytest.approx((1 / 1.347, 1), abs=2e-3)
    assert figures["segment_f1"].ends[0] < figures["add_score"].ends[0] < 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(20))
def test_a_figure_has_an_interval_round_it_or_is_undefined(seed):
    rng = np.random.default_rng(seed)
    clips = random_clips(rng)[: rng.choice([1, 2, 5, 30])]
    add_frame_scores(clips, 25, rng)
    weights = rng.multinomial(len(clips), [1 / len(clips)] * len(clips), 30).astype(float)
    for figure in measured(clips, rng.choice([-1, 0.6, 2]), 25, weights).values():
        low, high = figure.interval()
        assert 0 <= low <= figure.value <= high <= 1 or np.isnan([low, figure.value, high]).all()
