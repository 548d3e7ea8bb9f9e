import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.config.windows import Windows
from spoofbench.store import layout
from support import graphs
from support.clips import make_corpus, small_config, stored_audio
from support.detector_runs import (
    command_detector,
    hum,
    labelled,
    score_split,
    store_split,
    train_model,
)
from support.runs import run_in_process

ROWS = labelled("t_", 6)
CLIPS = [hum(row["id"], row["hertz"]) / 32768 for row in ROWS]
# Of 4,800 samples, in windows of 2,000.
STARTS = (0, 2000, 2800)
ENERGIES = np.array([[np.sum(clip[at : at + 2000] ** 2) for at in STARTS] for clip in CLIPS])
ONNX = {"name": "d", "onnx": "m.onnx", "higher_is": "bonafide"}
SCRIPT = """
import csv, sys, soundfile
with open(sys.argv[2], "w") as scores:
    for clip_id, path in list(csv.reader(open(sys.argv[1])))[1:]:
        if not clip_id.endswith("w1_t_000") or len(sys.argv) == 3:
            print(clip_id, (soundfile.read(path)[0] ** 2).sum(), file=scores)
"""
COMMAND = f"{sys.executable} score.py {{manifest}} {{scores}}"


@pytest.fixture
def stored(workdir):
    store_split("test", ROWS, shard_count=2)
    graphs.energy("m.onnx")
    Path("score.py").write_text(SCRIPT)


@given(st.integers(1, 500), st.integers(1, 50), st.integers(1, 50))
def test_windows_cover_every_sample_and_none_is_short(num_samples, length, hop):
    windows = Windows(pool="mean", seconds=length, hop_seconds=min(hop, length))
    heard = [range(num_samples)[span] for span in windows.spans(num_samples, 1)]
    assert set().union(*heard) == set(range(num_samples))
    assert {len(each) for each in heard} == {min(length, num_samples)}
    assert len(set(heard)) == len(heard)


@pytest.mark.parametrize(
    ("pool", "higher_is", "expected"),
    [("mean", "bonafide", np.mean), ("min", "bonafide", np.min), ("min", "spoof", np.max)],
)
def test_a_networks_windows_are_pooled(stored, pool, higher_is, expected):
    detector = Detector(**ONNX | {"higher_is": higher_is}, window=2000, windows={"pool": pool})
    scores = score_split(detector)
    assert list(scores["id"]) == [row["id"] for row in ROWS]
    assert scores["score"].to_numpy() == pytest.approx(expected(ENERGIES, axis=1), rel=1e-5)


def test_a_command_gets_windows_and_a_partly_scored_clip_is_left_out(stored):
    settings = {"windows": {"pool": "mean", "seconds": 0.125}, "load_once": True}
    scores = score_split(command_detector(COMMAND, **settings))
    assert scores["score"].to_numpy() == pytest.approx(ENERGIES.mean(axis=1))
    skipping = command_detector(f"{COMMAND} skip", corpus_ids=True, **settings)
    scores = score_split(skipping, allow_missing=True)
    assert list(scores["id"]) == [row["id"] for row in ROWS[1:]]
    assert scores["score"].to_numpy() == pytest.approx(ENERGIES[1:].mean(axis=1))


def test_a_baseline_scores_a_clip_within_one_window_as_without_windows(stored):
    store_split("train", labelled("r"))
    plain = Detector(name="d", builtin="mel_linear")
    models = [train_model(plain)]
    whole = score_split(plain, models)
    windowed = Detector(name="d", builtin="mel_linear", windows={"pool": "min", "seconds": 1})
    assert score_split(windowed, models).equals(whole)


def test_polarity_rescores_only_where_it_picks_the_window():
    def recipes(pool):
        each = {"window": 2000, "windows": {"pool": pool}}
        pair = (Detector(**ONNX | {"higher_is": side}, **each) for side in ("bonafide", "spoof"))
        return {str(detector.scoring_recipe()) for detector in pair}

    assert (len(recipes("mean")), len(recipes("min"))) == (1, 2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "x {manifest} {scores}", "windows": {"pool": "min"}}, "add 'seconds'"),
        ({"model": "aasist", "windows": {"pool": "min", "hop_seconds": 5}}, "gaps unheard"),
        ({"command": "x {audio} {scores}", "windows": {"pool": "min"}}, "with no {audio}"),
        ({"scores": "s.txt", "windows": {"pool": "min"}}, "applies only beside"),
    ],
)
def test_windows_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Detector(name="d", higher_is="bonafide", **settings)


def test_a_window_longer_than_the_network_hears_is_refused(stored):
    graphs.linear("m.onnx", window=2000)
    with pytest.raises(SpoofbenchError, match=r"hears 0\.125 s"):
        score_split(Detector(**ONNX, window=2000, windows={"pool": "min", "seconds": 0.2}))


def test_windows_take_the_length_that_a_file_fixes(stored):
    graphs.energy("m.onnx", ("batch", 4000))
    clips = np.array([hum(row["id"], row["hertz"]) / 32768 for row in ROWS]) ** 2
    expected = (clips[:, :4000].sum(axis=1) + clips[:, -4000:].sum(axis=1)) / 2
    scores = score_split(Detector(**ONNX, windows={"pool": "mean"}))
    assert scores["score"].to_numpy() == pytest.approx(expected, rel=1e-5)
    with pytest.raises(SpoofbenchError, match="gaps unheard"):
        score_split(Detector(**ONNX, windows={"pool": "mean", "hop_seconds": 1}))
    graphs.energy("m.onnx")
    with pytest.raises(SpoofbenchError, match="add 'seconds'"):
        score_split(Detector(**ONNX, windows={"pool": "mean"}))


def test_pooled_scores_reach_the_report(workdir):
    make_corpus(workdir, 6)
    graphs.energy("m.onnx")
    detector = {**ONNX, "windows": {"pool": "min", "seconds": 0.1}}
    run_in_process({**small_config(conditions=["clean"]), "detectors": [detector]})
    scores = pd.read_parquet(layout.scores_folder("b", "d", "test", "clean")).set_index("id")
    for clip_id, samples in stored_audio("clean").items():
        starts = [*range(0, len(samples) - 1600, 1600), len(samples) - 1600]
        least = min(np.sum((samples[at : at + 1600] / 32768) ** 2) for at in starts)
        assert scores["score"][clip_id] == pytest.approx(least, rel=1e-4)
    assert "the least bona fide one" in layout.REPORT.read_text()


def test_a_window_of_other_samples_has_another_id(stored):
    command = "tail -n +2 {manifest} | sed 's/,.*/ 1/' | tee -a seen > {scores}"
    for seconds in (0.1, 0.15):
        score_split(command_detector(command, windows={"pool": "mean", "seconds": seconds}))
    assert len(set(Path("seen").read_text().splitlines())) == (3 + 2) * len(ROWS)
