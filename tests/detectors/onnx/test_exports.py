"""Graphs as the usual exporters write them."""

from pathlib import Path

import numpy as np
import pytest
from onnx import parser

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from support.detector_runs import hum, labelled, score_split, store_split

ROWS = labelled("t", 4)
POWERS = np.array([np.mean((hum(row["id"], row["hertz"]) / 32768) ** 2) for row in ROWS])
POWER = "s = Mul (x, x) logits = ReduceMean <axes = [1]> (s)"
POWER_3 = "s = Mul (x, x) m = ReduceMean <axes = [1, 2]> (s) logits = Flatten (m)"


@pytest.fixture(autouse=True)
def stored(workdir):
    store_split("test", ROWS)


def exported(inputs, body, values=1, **settings):
    head = '<ir_version: 8, opset_import: ["": 17]>'
    model = parser.parse_model(f"{head} g ({inputs}) => (float[b, {values}] logits) {{ {body} }}")
    Path("m.onnx").write_bytes(model.SerializeToString())
    detector = Detector(name="d", onnx="m.onnx", **(settings or {"higher_is": "bonafide"}))
    detector.identity({})
    return detector


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        ("float[b, n, 1] x", POWER_3),
        ("float[b, 4800, 1] x", POWER_3),
        ("float16[b, n] v", f"x = Cast <to = 1> (v) {POWER}"),
        ("double[b, n] v", f"x = Cast <to = 1> (v) {POWER}"),
        (
            "int64[b, n] attention_mask, float[b, n] input_values",
            f"k = Cast <to = 1> (attention_mask) x = Mul (input_values, k) {POWER}",
        ),
        (
            "float[b, n] source, bool[b, n] padding_mask",
            f"h = Not (padding_mask) k = Cast <to = 1> (h) x = Mul (source, k) {POWER}",
        ),
        (
            "float[b, n] x, int64[b] lengths",
            "e = ReduceSumSquare <axes = [1]> (x) k = Cast <to = 1> (lengths) logits = Div (e, k)",
        ),
    ],
)
def test_each_way_to_take_a_waveform_gives_the_same_scores(inputs, body):
    scores = score_split(exported(inputs, body, higher_is="bonafide", normalise=False))
    assert scores["score"].to_numpy() == pytest.approx(POWERS, rel=1e-4)


@pytest.mark.parametrize(
    ("inputs", "body", "cause"),
    [
        ("float[b, frames, 80] x", POWER_3, "no mono waveform"),
        ("float[b, frames, bands] x", POWER_3, "no mono waveform"),
        ("float[b, 2, n] x", POWER_3, "no mono waveform"),
        ("float[b, 40] x", POWER, "2.5 ms, so they may be features"),
        ("float[b, 1024] x", POWER, "set 'window: 1024'"),
        ("int16[b, n] v", f"x = Cast <to = 1> (v) {POWER}", "as floats"),
        ("float[b, n] x, float[b] wav_lens", POWER, "beside the samples"),
        ("float[b, n] input_values", f"x = Neg (input_values) {POWER}", "'do_normalize'"),
        ("float[b, n] v", f"d = RandomNormalLike (v) x = Add (v, d) {POWER}", "two answers"),
    ],
)
def test_a_graph_that_takes_no_waveform_or_draws_at_random_is_refused(inputs, body, cause):
    with pytest.raises(SpoofbenchError, match=cause):
        exported(inputs, body)


@pytest.mark.parametrize(("name", "epsilon"), [("source", 1e-5), ("input_values", 1e-7)])
def test_samples_are_normalised_as_by_the_library_that_named_the_input(name, epsilon):
    body = f"x = Neg ({name}) {POWER}"
    detector = exported(f"float[b, n] {name}", body, higher_is="bonafide", normalise=True)
    variances = np.array([np.var(hum(row["id"], row["hertz"]) / 32768) for row in ROWS])
    expected = variances / (variances + epsilon)
    assert score_split(detector)["score"].to_numpy() == pytest.approx(expected, rel=1e-5)
    # Scores that were kept with the other value must not be reused.
    assert detector.identity({}).get("epsilon", 1e-5) == epsilon


def test_a_clip_that_is_too_short_for_the_graph_stops_the_job_or_is_left_out():
    body = (
        "z = Constant <value = int64[3] {1, 1, 5000}> () "
        f"w = ConstantOfShape <value = float[1] {{0.01}}> (z) x = Conv (v, w) {POWER_3}"
    )
    detector = exported("float[b, 1, n] v", body)
    with pytest.raises(SpoofbenchError, match=r"(?s)fails on 't000'.*'on_error: skip'"):
        score_split(detector)
    assert score_split(detector, allow_missing=True).empty


def test_scores_that_release_2_kept_of_a_graph_with_its_channel_last_are_not_reused():
    usual = exported("float[b, 1, n] x", POWER_3).identity({})
    assert exported("float[b, n, 1] x", POWER_3).identity({}) != usual


def test_classes_may_be_named_in_the_models_own_words():
    body = POWER.replace("logits", "p") + " q = Neg (p) logits = Concat <axis = 1> (q, p)"
    scores = score_split(exported("float[b, n] x", body, 2, classes=["Fake", "real"]))
    assert scores["score_bonafide"].to_numpy() == pytest.approx(POWERS, rel=1e-4)
    assert scores["score_spoof"].to_numpy() == pytest.approx(-POWERS, rel=1e-4)
