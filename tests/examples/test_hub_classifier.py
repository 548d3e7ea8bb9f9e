"""`hf:` against transformers' own pipeline. Both run in the torch environment."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soxr

from spoofbench import evaluate, load_scores
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import SNR_CLASSES
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import SNR_TASK
from spoofbench.shell.visible_gpus import visible_gpus
from spoofbench.store import layout
from support.detector_runs import hum, labelled, score_split, store_split
from support.hums import write_clips
from support.runs import run_workflow
from support.torch_environment import ENCODER, PYTHON, with_torch

pytestmark = pytest.mark.torch
needs_gpu = pytest.mark.skipif(not visible_gpus(), reason="needs an NVIDIA GPU")

ROWS = labelled("t", 4)
SIGNALS = [hum(row["id"], row["hertz"]) / 32768 for row in ROWS]
SAVE = """
torch.manual_seed(0)
config = transformers.WavLMConfig(
    hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32,
    conv_dim=[32] * 7, initializer_range=0.2,
    id2label={0: "tts", 1: "Real", 2: "fake", 3: "studio"},
)
small = transformers.WavLMForSequenceClassification(config)
small.save_pretrained(f"{given}/small")
headless = {key: value for key, value in small.state_dict().items() if "classifier" not in key}
small.save_pretrained(f"{given}/headless", state_dict=headless)
for name in ("small", "headless"):
    transformers.Wav2Vec2FeatureExtractor(sampling_rate=8000).save_pretrained(f"{given}/{name}")
result = None
"""
OWN_CODE = """
import transformers

class Undecided(transformers.WavLMForSequenceClassification):
    def forward(self, **inputs):
        output = super().forward(**inputs)
        output.logits = 0 * output.logits
        return output
"""
LABELS = {"tts": "spoof", "studio": "bonafide"}


def chances(folder, signals):
    code = """
classify = transformers.pipeline("audio-classification", given[0], device="cpu")
result = [
    {each["label"]: each["score"] for each in classify(numpy.float32(signal))}
    for signal in given[1]
]
"""
    return pd.DataFrame(with_torch(code, [str(folder), [list(each) for each in signals]]))


def classifier(folder, **keys):
    return Detector(name="d", hf=str(folder), interpreter=str(PYTHON), **keys)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    with_torch(SAVE, str(folder := tmp_path_factory.mktemp("saved")))
    return folder


def test_a_small_classifier_at_its_own_rate_equals_the_pipeline(workdir, saved):
    store_split("test", ROWS)
    expected = chances(saved / "small", [soxr.resample(s, 16_000, 8000, "VHQ") for s in SIGNALS])
    real = expected["Real"] + expected["studio"]
    assert np.ptp(real) > 0.01
    scores = score_split(classifier(saved / "small", labels=LABELS))
    np.testing.assert_allclose(scores["score"], real, atol=1e-4)

    keys = {"labels": LABELS, "output": "logit", "window": 2400, "batch_size": 3}
    scores = score_split(classifier(saved / "small", **keys))
    np.testing.assert_allclose(scores["score"], np.log(real / (1 - real)), atol=1e-4)

    labels = dict(zip(["studio", "fake", "Real", "tts"], SNR_CLASSES, strict=True))
    four = classifier(saved / "small", task=SNR_TASK.name, labels=labels)
    scores = score_split(four, task=SNR_TASK)[[f"score_{name}" for name in SNR_CLASSES]]
    np.testing.assert_allclose(scores, expected[list(labels)], atol=1e-4)


def test_a_checkpoint_without_its_head_is_refused(workdir, saved):
    store_split("test", ROWS)
    with pytest.raises(SpoofbenchError, match="no weights for classifier"):
        score_split(classifier(saved / "headless", labels=LABELS))


def test_its_own_code_runs_only_when_it_is_trusted(workdir, saved, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(workdir / "modules"))
    store_split("test", ROWS)
    shutil.copytree(saved / "small", folder := workdir / "own")
    (folder / "net.py").write_text(OWN_CODE)
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModelForAudioClassification": "net.Undecided"}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(SpoofbenchError, match="trust_remote_code: true"):
        classifier(folder, labels=LABELS).weight_files()
    scores = score_split(classifier(folder, labels=LABELS, trust_remote_code=True))
    np.testing.assert_allclose(scores["score"], 0.5)


def test_a_classifier_on_wav2vec2_equals_the_pipeline_in_a_run(workdir):
    code = """
torch.manual_seed(0)
model = transformers.AutoModelForAudioClassification.from_pretrained(
    given[0], id2label={0: "real", 1: "fake"}, label2id={"real": 0, "fake": 1})
model.classifier.weight.data *= 30
model.save_pretrained(given[1])
transformers.AutoProcessor.from_pretrained(given[0]).save_pretrained(given[1])
result = None
"""
    with_torch(code, [ENCODER, str(workdir / "saved")])
    clips = write_clips(workdir / "clips", 3)
    benchmark = {"name": "b", "corpus": {"kind": "folder", "path": "clips", "columns": ["label"]}}
    detector = {"name": "d", "hf": "saved", "interpreter": str(PYTHON)}
    run_workflow(workdir, {"benchmarks": [benchmark], "detectors": [detector]})
    scores = load_scores("b")
    expected = chances("saved", [clips[name.split("/")[-1]] for name in scores["id"]])["real"]
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(scores["score"], expected, atol=1e-4)
    assert "saved/model.safetensors" in layout.REPORT.read_text()


@needs_gpu
def test_a_gpu_gives_the_scores_of_the_cpu_and_is_named_beside_the_times(workdir):
    """The model has the size of wav2vec 2.0 base, since rounding errors grow with depth."""
    code = """
torch.manual_seed(0)
config = transformers.Wav2Vec2Config(id2label={0: "real", 1: "fake"})
model = transformers.Wav2Vec2ForSequenceClassification(config)
model.classifier.weight.data *= 30
model.save_pretrained(given)
transformers.Wav2Vec2FeatureExtractor().save_pretrained(given)
result = torch.cuda.get_device_name()
"""
    gpu_name = with_torch(code, str(workdir / "saved"))
    clips = write_clips(workdir / "clips", 3)
    benchmark = {"name": "b", "corpus": {"kind": "folder", "path": "clips", "columns": ["label"]}}
    on_cpu = {"name": "cpu", "hf": "saved", "interpreter": str(PYTHON)}
    on_gpu = on_cpu | {"name": "gpu", "resources": {"gpus": 1}}
    run_workflow(workdir, {"benchmarks": [benchmark], "detectors": [on_cpu, on_gpu]})
    scores = load_scores("b", detector="gpu")
    expected = chances("saved", [clips[name.split("/")[-1]] for name in scores["id"]])["real"]
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(scores["score"], expected, atol=1e-4)
    hardware = pd.read_csv(layout.RESULTS / "cost.csv", index_col="detector")["hardware"]
    assert gpu_name in hardware["gpu"] and gpu_name not in hardware["cpu"]


@needs_gpu
def test_evaluate_takes_a_model_that_is_already_on_the_gpu(workdir):
    torch = pytest.importorskip("torch", reason="needs the extra 'hf' in this environment")
    clips = write_clips(workdir / "clips")
    gain = torch.tensor(2.0, device="cuda", requires_grad=True)

    def model(samples, sample_rate):
        return gain * torch.from_numpy(samples).cuda().diff().abs().mean()

    scores = evaluate(model, "clips", higher_is="spoof", conditions=["clean"]).scores
    expected = [2 * np.abs(np.diff(clips[name.split("/")[-1]])).mean() for name in scores["id"]]
    np.testing.assert_allclose(scores["score"], expected, rtol=1e-5)
