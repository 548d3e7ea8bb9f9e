from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from onnx import helper

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.config.load import parse_config
from spoofbench.config.models import MODELS
from spoofbench.config.tasks import HSAD_TASK
from support import graphs
from support.clips import make_corpus, small_config
from support.detector_runs import hum, labelled, score_split, store_split
from support.runs import make_plan, run_in_process

ROWS = labelled("t", 7)
CLIPS = [hum(row["id"], row["hertz"]) for row in ROWS]
OWN = {"name": "d", "onnx": "m.onnx", "higher_is": "bonafide"}


@pytest.fixture(autouse=True)
def stored(workdir):
    store_split("test", ROWS)


def scores_of(**settings):
    return score_split(Detector(**{**OWN, **settings}))["score"].to_numpy()


def logits(window, values=2):
    windows = np.array([graphs.first_samples(clip, window) for clip in CLIPS])
    return windows @ graphs.weights_for(window, values)


def plan_with(**settings):
    make_corpus(".", 2)
    return make_plan(parse_config({**small_config(), "detectors": [{**OWN, **settings}]}))


@pytest.mark.parametrize("window", [4000, 4800, 11_000])
@pytest.mark.parametrize("index", [0, 1])
def test_the_window_is_the_first_samples_repeated(window, index):
    graphs.linear("m.onnx", window)
    assert scores_of(output_index=index) == pytest.approx(logits(window)[:, index], abs=1e-4)


@pytest.mark.parametrize("shape", [("batch", "samples"), ("batch", 1, "samples"), ("samples",)])
def test_a_graph_of_any_length_gets_the_whole_clip_or_the_window(shape):
    graphs.energy("m.onnx", shape)
    energies = np.array([np.cumsum((clip / 32768) ** 2) for clip in CLIPS])
    assert scores_of() == pytest.approx(energies[:, -1], rel=1e-4)
    assert scores_of(window=100) == pytest.approx(energies[:, 99], rel=1e-4)
    assert scores_of(sample_rate=8000) == pytest.approx(energies[:, -1] / 2, rel=0.02)
    assert scores_of(window=2000, normalise=True) == pytest.approx([2000] * 7, rel=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_a_published_model_knows_its_input_and_score(name):
    window = 64_000 if name == "antideepfake_small" else 64_600
    checksum = graphs.linear("m.onnx", window)
    expected = logits(window)[:, 1]
    if name == "antideepfake_small":
        windows = np.array([graphs.first_samples(clip, window) for clip in CLIPS])
        centred = windows - windows.mean(1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5)
        expected = np.diff(scaled @ graphs.weights_for(window))[:, 0]
    detector = Detector(name="d", model=name, file="m.onnx", checksum=checksum)
    assert detector.higher_is == "bonafide"
    assert score_split(detector)["score"].to_numpy() == pytest.approx(expected, abs=5e-3)


def test_a_score_does_not_depend_on_its_batch_or_shard():
    graphs.linear("m.onnx")
    in_threes = scores_of(output_index=1, batch_size=3)
    assert in_threes == pytest.approx(scores_of(output_index=1), abs=1e-4)
    store_split("test", ROWS, shard_count=5)
    assert (scores_of(output_index=1, batch_size=3) == in_threes).all()
    graphs.linear("m.onnx", batch=4)
    assert scores_of(output_index=1) == pytest.approx(in_threes, abs=1e-4)


def test_classes_name_the_values_in_their_order():
    graphs.linear("m.onnx", values=4)
    detector = Detector(name="d", onnx="m.onnx", task="hsad", classes=HSAD_TASK.classes[::-1])
    scores = score_split(detector, task=HSAD_TASK)[[f"score_{c}" for c in HSAD_TASK.classes]]
    assert scores.to_numpy() == pytest.approx(logits(6000, 4)[:, ::-1], abs=1e-4)


def test_a_score_that_is_no_number_stops_the_job_or_is_left_out():
    # The arc sine is undefined past 1, which the energy of about half of these windows is.
    graphs.energy("m.onnx", then="Asin")
    defined = [np.sum((clip[:196] / 32768) ** 2) <= 1 for clip in CLIPS]
    assert 0 < sum(defined) < len(CLIPS)
    with pytest.raises(SpoofbenchError, match="NaN or infinity for clip t00"):
        scores_of(window=196)
    kept = score_split(Detector(**OWN, window=196), allow_missing=True)
    assert list(kept["id"]) == list(pd.DataFrame(ROWS)["id"][defined])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"output_index": 2}, "2 values per clip. Set 'output_index' to one from 0 to 1"),
        ({}, "Set 'output_index'"),
        ({"output_index": 1, "input_name": "audio"}, "no input 'audio'"),
        ({"output_index": 1, "output_name": "score"}, "no output 'score'"),
        ({"output_index": 1, "window": 64_600}, "64,600 samples, but the file takes 6,000"),
    ],
)
def test_a_misfit_is_refused_when_planning_with_what_the_file_has(settings, cause):
    graphs.linear("m.onnx")
    with pytest.raises(SpoofbenchError, match=cause) as raised:
        plan_with(**settings)
    assert "'wav' tensor(float) [batch, 6000]" in str(raised.value)
    assert "'logits' tensor(float) [batch, 2]" in str(raised.value)


def test_graphs_that_give_no_score_of_one_clip_are_refused():
    def graph(operator, inputs, output_shape, **attributes):
        node = helper.make_node(operator, list(inputs), ["out"], **attributes)
        graphs.save_graph("m.onnx", [node], inputs, {"out": output_shape})

    graph("Softmax", {"wav": ["batch", 4000]}, ["batch", 4000], axis=0)
    plan_with(output_index=0)
    with pytest.raises(SpoofbenchError, match="changes with the others in its batch"):
        plan_with(output_index=0, batch_size=8)
    graph("Add", {"wav": [1, 9], "mask": [1, 9]}, [1, 9])
    with pytest.raises(SpoofbenchError, match="beside the samples it may take only"):
        plan_with()
    graph("Abs", {"mel": [1, 80, 9]}, [1, 80, 9])
    with pytest.raises(SpoofbenchError, match="no mono waveform"):
        plan_with()
    graph("Transpose", {"wav": [1, 1, 4000]}, [1, 4000, 1], perm=[0, 2, 1])
    with pytest.raises(SpoofbenchError, match="not one row per clip"):
        plan_with()


def test_a_file_that_is_absent_damaged_or_another_export_is_refused():
    with pytest.raises(SpoofbenchError, match=r"m\.onnx is missing"):
        plan_with()
    Path("m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(SpoofbenchError, match="git lfs pull"):
        plan_with()
    Path("m.onnx").write_text("a checkpoint")
    with pytest.raises(SpoofbenchError, match=r"cannot load m\.onnx"):
        plan_with()
    checksum = graphs.linear("m.onnx", 64_600)
    with pytest.raises(SpoofbenchError, match=f"if you trust it, set 'checksum: {checksum}'"):
        plan_with(onnx=None, model="aasist", file="m.onnx")


def test_a_gpu_is_never_quietly_replaced_by_the_cpu(monkeypatch, capsys):
    graphs.linear("m.onnx")
    settings = {"output_index": 1, "resources": {"gpus": 1}}
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(SpoofbenchError, match="onnxruntime-gpu"):
        plan_with(**settings)
    # As where the GPU build is installed, and the node has no CUDA: the session has only the CPU.
    asked, session = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    plan_with(output_index=1)
    assert "runs on the CPU" in capsys.readouterr().err
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: asked.append("libraries"))
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, options, providers: asked.append(providers) or session(path, options),
    )
    with pytest.raises(SpoofbenchError, match="cannot start CUDA here"):
        scores_of(**settings)
    assert asked[0] == "libraries" and asked[1][0][0] == "CUDAExecutionProvider"


def test_new_weights_rescore_even_beside_the_graph_and_a_move_does_not():
    make_corpus(".", 4)

    def scored(name, seed, **settings):
        Path("m.data").unlink(missing_ok=True)
        checksum = graphs.linear(name, seed=seed, save_as_external_data=True, location="m.data")
        detector = {**OWN, "onnx": name, "output_index": 1, **settings}
        jobs = run_in_process({**small_config(conditions=[]), "detectors": [detector]}, ["scores"])
        return checksum, any(job.startswith("detect") for job in jobs)

    graph, _ = scored("m.onnx", seed=0)
    assert scored("m.onnx", seed=1) == (graph, True)
    assert scored("moved.onnx", seed=1, training_corpora="asvspoof5") == (graph, False)
    assert scored("moved.onnx", seed=1, output_index=0) == (graph, True)
    Path("m.data").unlink()
    with pytest.raises(SpoofbenchError, match=r"keeps its weights in m\.data"):
        plan_with()
