import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.special
import scipy.stats
import soundfile
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import BUILTINS
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import Task
from spoofbench.detectors import lfcc_gmm, mel_linear, spectra
from support.detector_runs import labelled, score_split, store_split, train_model

each_builtin = pytest.mark.parametrize("detector", [Detector(name=n, builtin=n) for n in BUILTINS])
PITCH = Task(name="pitch", column="hertz", classes=["3000", "300", "1000"])


def pitches(prefix):
    return [{**row, "hertz": (300, 1000, 3000)[at % 3]} for at, row in enumerate(labelled(prefix))]


def test_lfcc_equals_a_direct_computation(real_data):
    signal, rate = soundfile.read(real_data / "librispeech/367/367-130732-0001.flac", frames=8000)
    frames = [signal[at : at + 320] * np.hamming(320) for at in range(0, 8000 - 319, 160)]
    power = np.abs(scipy.fft.rfft(frames, 512)) ** 2
    edges, hertz = np.linspace(0, 8000, 42), np.linspace(0, 8000, 257)
    filters = np.array([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(40)])
    expected = scipy.fft.dct(np.log(power @ filters.T + 1e-8), norm="ortho")[:, :20]
    expected[:, 0] -= expected[:, 0].mean()
    computed = lfcc_gmm.lfcc(signal, rate)
    np.testing.assert_allclose(computed[:, :20], expected, atol=1e-8)
    np.testing.assert_allclose(
        computed[1:-1, 20:40], np.gradient(expected, axis=0)[1:-1], atol=1e-8
    )


def test_mixture_likelihoods_equal_scipys():
    generator = np.random.default_rng(0)
    model = lfcc_gmm.fit([generator.normal(at, 2, (1600, 3)) for at in range(2)], seed=0)
    frames = generator.normal(0, 30, (20, 3))
    scaled = ((frames - model["centre"]) / model["scale"])[:, None, None]
    densities = scipy.stats.norm.logpdf(scaled, model["means"], np.sqrt(model["variances"])).sum(-1)
    expected = scipy.special.logsumexp(densities, b=model["weights"], axis=-1).mean(axis=0)
    assert model["weights"].shape == (2, 3)
    np.testing.assert_allclose(lfcc_gmm.score(model, frames), expected)


@pytest.mark.parametrize("class_count", [2, 3])
def test_linear_outputs_give_scikit_learns_probabilities(class_count):
    generator = np.random.default_rng(0)
    rows = [generator.normal(at, 2, (10 + 9 * at, 4)) for at in range(class_count)]
    truth = [at for at, part in enumerate(rows) for _ in part]
    scaled = StandardScaler().fit_transform(np.concatenate(rows))
    reference = LogisticRegression(C=0.1, class_weight="balanced").fit(scaled, truth)
    outputs = mel_linear.score(mel_linear.fit(rows, seed=0), rows[0][:1])
    np.testing.assert_allclose(scipy.special.softmax(outputs), reference.predict_proba(scaled)[0])


@pytest.mark.parametrize("describe", [lfcc_gmm.lfcc, mel_linear.summarise])
@pytest.mark.parametrize("rate", [4000, 22_050, 96_000])
@pytest.mark.parametrize("signal", [np.zeros(5000), np.array([0.5]), -np.ones(700)], ids=len)
def test_silent_tiny_and_constant_clips_have_finite_features(describe, rate, signal):
    assert np.isfinite(describe(signal, rate)).all()


def test_a_long_clip_is_framed_in_blocks_with_the_same_result(monkeypatch):
    signal = np.random.default_rng(0).normal(size=8000)
    whole = spectra.log_energies(signal, 8000, 0.02, "mel", 20)
    monkeypatch.setattr(spectra, "FRAMES_AT_ONCE", 7)
    np.testing.assert_allclose(spectra.log_energies(signal, 8000, 0.02, "mel", 20), whole)


@each_builtin
def test_bona_fide_clips_get_positive_ratios_also_at_another_rate(workdir, detector):
    store_split("train", labelled("train"))
    store_split("test", labelled("test"), shard_count=2)
    store_split("test", labelled("test"), sample_rate=22_050, benchmark="other")
    models = [train_model(detector)]
    for benchmark in ("b", "other"):
        scores = score_split(detector, models, benchmark=benchmark)
        assert list(scores.columns) == ["id", "trained_on", "fold", "score"]
        assert list(scores["score"] > 0) == [True, False] * 6
        assert scores["score"].is_unique


@pytest.mark.parametrize("builtin", list(BUILTINS))
def test_any_task_at_8_khz(workdir, builtin):
    detector = Detector(name="d", builtin=builtin, task="pitch")
    store_split("train", pitches("train"), sample_rate=8000)
    store_split("test", pitches("test"), sample_rate=8000)
    model = train_model(detector, PITCH)
    scores = score_split(detector, [model], PITCH).filter(like="score_")
    assert list(scores.idxmax(axis=1)) == ["score_300", "score_1000", "score_3000"] * 4
    other_classes = PITCH.model_copy(update={"classes": ["300", "50"]})
    with pytest.raises(SpoofbenchError, match="learnt the classes 3000, 300, 1000"):
        score_split(detector, [model], other_classes)


def test_the_sample_is_bounded_and_follows_the_seed_but_not_the_shards(workdir, monkeypatch):
    monkeypatch.setattr(
        lfcc_gmm, "LFCC_GMM", replace(lfcc_gmm.LFCC_GMM, most_clips=8, most_rows=80)
    )

    def trained(shard_count, seed):
        store_split("train", labelled("train", 20)[::-1], shard_count=shard_count)
        folder = Path(train_model(Detector(name="d", builtin="lfcc_gmm"), seed=seed).folder)
        assert json.loads((folder / "model.json").read_text())["rows"]["spoof"] == 40
        return (folder / "arrays.npz").read_bytes()

    assert trained(1, seed=1) == trained(5, seed=1) != trained(5, seed=2)


@pytest.mark.parametrize("is_of_earlier_release", [False, True])
def test_a_damaged_model_is_named(workdir, is_of_earlier_release):
    detector = Detector(name="d", builtin="mel_linear")
    for split in ("train", "test"):
        store_split(split, labelled(split))
    model = train_model(detector)
    if is_of_earlier_release:
        described = json.loads((path := Path(model.folder, "model.json")).read_text())
        del described["files"]
        path.write_text(json.dumps(described))
    arrays = Path(model.folder, "arrays.npz")
    arrays.write_bytes(arrays.read_bytes()[:500])
    with pytest.raises(SpoofbenchError, match=r"arrays\.npz is damaged"):
        score_split(detector, [model])


def test_scoring_imports_neither_scikit_learn_nor_scipy():
    code = (
        "import sys, spoofbench.stages.detect\n"
        "from spoofbench.detectors import builtin_scoring, lfcc_gmm, mel_linear\n"
        "print(sorted({'sklearn', 'scipy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
