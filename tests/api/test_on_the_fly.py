"""Features, batches and conditions on the fly, against what the workflow stores."""

import os
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from spoofbench import SpoofbenchError, TrainingMixer, compute_features, open_split
from spoofbench.audio import kernels
from spoofbench.config.load import parse_config
from spoofbench.engine.saved_plans import publish, save_plan
from spoofbench.store import layout, storage
from support.runs import make_plan, run_in_process
from support.stored_splits import store_split

ROOT = Path(__file__).parents[2]
SMALL = {"name": "small", "preset": "logmel", "bins": 40, "hop_ms": 20, "dtype": "float16"}
BENCHMARK = {
    "name": "b",
    "corpus": {"kind": "synthetic", "dev_speakers": 0},
    "vocoders": ["griffin_lim"],
    "noise": {"kind": "synthetic"},
    "limit": 12,
    "shards": 2,
    "clip": {"seconds": 0.5},
    "conditions": [
        {"noise": {"snr_db": [20, -5]}},
        {"lowpass": {"cutoff_hz": 2000}, "name": "dull", "splits": ["train"]},
    ],
    "features": ["logmel", "ast", SMALL],
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_the_fly")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_in_process({"benchmarks": [BENCHMARK]}, ["features"])
    return folder


def by_id(batches, key):
    return {i: row for batch in batches for i, row in zip(batch["id"], batch[key], strict=True)}


@pytest.mark.parametrize(("name", "written"), [("logmel",) * 2, ("ast",) * 2, ("small", SMALL)])
def test_features_equal_the_stored_ones_of_the_same_samples(root, name, written):
    # A filter draws nothing, so the mixer must give the stored samples.
    stored = open_split("b", "train", "dull", root, name)
    epoch = TrainingMixer("b", root, conditions="dull").epoch(
        open_split("b", "train", root=root), 3
    )
    batches = list(epoch.batches(5, features=name))
    audio, features = by_id(batches, "audio"), by_id(batches, "features")
    assert len(features) == len(stored) > 5
    for clip in stored:
        np.testing.assert_array_equal(audio[clip["id"]], clip["audio"])
        for ours in (features[clip["id"]], compute_features(clip["audio"], 16_000, written)):
            np.testing.assert_array_equal(ours, clip["features"], strict=True)


def test_a_feature_set_is_not_that_of_a_dropped_condition_that_was_copied_last(tmp_path):
    store_split(tmp_path, ["x"], "train")
    for seconds, (condition, bins) in enumerate([("clean", 40), ("dropped", 80)]):
        shard = tmp_path / layout.features("b", "mine", "train", condition, "00000-of-00001")
        storage.write_table(shard, pa.table({"id": ["x"]}), {"preset": "logmel", "bins": bins})
        os.utime(shard, (seconds, seconds))
    mixer = TrainingMixer("b", tmp_path, steps=[])
    epoch = mixer.epoch(open_split("b", "train", root=tmp_path), 0, "mine")
    assert epoch[0]["features"].shape[1] == 40


def test_a_large_split_uses_the_kernel_which_differs_only_by_rounding(root, monkeypatch):
    monkeypatch.setattr(kernels, "SAMPLES_WORTH_LOADING", 1)
    clip = TrainingMixer("b", root).epoch(open_split("b", "train", root=root), 0, "logmel")[0]
    assert 0 < np.abs(clip["features"] - compute_features(clip["audio"], 16_000)).max() < 0.01


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(900), 16_000, "logmell"), "Did you mean 'logmel'"),
        ((np.ones(900), 8000, "ast"), "defined at 16000 Hz"),
        ((np.ones(900), 8000, "logmel"), "past half the sample rate"),
        ((np.ones((2, 900)), 16_000), "one clip at a time"),
    ],
)
def test_wrong_features_are_explained(arguments, message):
    with pytest.raises(SpoofbenchError, match=message):
        compute_features(*arguments)


def test_each_epoch_has_its_own_noise_and_order_and_repeats(root):
    train, mixer = (
        open_split("b", "train", root=root),
        TrainingMixer("b", root, conditions="snr_m5db"),
    )
    first, again, later = (by_id(mixer.epoch(train, n).batches(4), "audio") for n in (0, 0, 1))
    assert list(first) == list(again) != list(later)
    for name, audio in first.items():
        assert np.array_equal(audio, again[name]) and not np.array_equal(audio, later[name])
    assert list(by_id(mixer.epoch(train, 0).batches(4, "id"), "id")) == sorted(first)


def test_each_clip_gets_one_of_several_conditions(root):
    snrs = {"clean": None, "snr_20db": 20, "snr_m5db": -5}
    mixer, clean = TrainingMixer("b", root, conditions=list(snrs)), open_split("b", root=root)[0]
    records = [mixer(clean["audio"], "x", epoch).record for epoch in range(30)]
    assert {record["condition"]: record.get("snr_db") for record in records} == snrs
    heard_in_test = set(open_split("b", "test", "snr_20db", root).manifest["noise_id"])
    assert heard_in_test.isdisjoint(record.get("noise_id") for record in records)
    with pytest.raises(SpoofbenchError, match="Did you mean 'snr_20db'"):
        TrainingMixer("b", root, conditions="snr_20")
    with pytest.raises(SpoofbenchError, match="either 'steps'"):
        TrainingMixer("b", root, conditions="clean", steps="rawboost")


def test_a_condition_is_that_of_a_run_that_has_no_result_yet(workdir):
    def start(cutoff_hz):
        condition = {"name": "dull", "lowpass": {"cutoff_hz": cutoff_hz}, "splits": ["dev"]}
        config = {"benchmarks": [BENCHMARK | {"conditions": [condition]}]}
        return save_plan(make_plan(parse_config(config)))

    store_split(workdir, ["x"], "train")
    publish(start(2000), ["b"])
    start(1000)
    assert TrainingMixer("b", conditions="dull").conditions["dull"][0].cutoff_hz == 1000


def test_several_conditions_open_as_one_split(root):
    names = ["snr_m5db", "clean"]
    both = open_split("b", "test", names, root, "logmel", columns=["snr_db"])
    alone = [
        (name, clip) for name in names for clip in open_split("b", "test", name, root, "logmel")
    ]
    assert list(both.manifest["condition"]) == [name for name, _ in alone]
    for ours, (name, clip) in zip(both, alone, strict=True):
        assert (ours["condition"], ours["snr_db"]) == (name, -5 if name != "clean" else None)
        assert np.array_equal(ours["features"], clip["features"])
        assert np.array_equal(both[name, clip["id"]]["audio"], clip["audio"])
    assert sorted(both.positions("shuffled")) == list(range(len(alone)))
    with pytest.raises(KeyError, match=r"split\[condition, id"):
        both[clip["id"]]
    with pytest.raises(SpoofbenchError, match="at least one condition"):
        open_split("b", "test", [], root)


def test_the_example_reports_eer_against_snr(root, tmp_path, monkeypatch, capsys):
    words = ["b", "--root", root, "--epochs", "5", "--out", tmp_path / "eer.csv"]
    monkeypatch.setattr(sys, "argv", ["fresh_noise.py", *map(str, words)])
    runpy.run_path(str(ROOT / "examples/fresh_noise.py"), run_name="__main__")
    eer = pd.read_csv(tmp_path / "eer.csv").set_index(["trained_on", "snr"])["eer"]
    assert list(eer["fresh noise"].index) == ["clean", "20 dB", "-5 dB"]
    assert eer["clean", "clean"] < 0.25 < eer["clean", "-5 dB"]
    assert not eer["clean"].equals(eer["fresh noise"])
    assert "-5 dB" in capsys.readouterr().out


HALVE = """
import csv, sys, soundfile
open("calls", "a").write("x")
for row in csv.DictReader(open(sys.argv[1])):
    samples, rate = soundfile.read(row["path"], dtype="int16")
    soundfile.write(f"{sys.argv[2]}/{row['id']}.wav", samples // 2, rate)
"""


def test_an_unbuilt_command_condition_runs_once_per_batch(workdir):
    Path("halve.py").write_text(HALVE)
    command = {"run": f"{sys.executable} halve.py {{manifest}} {{out}}"}
    benchmark = BENCHMARK | {"conditions": [{"name": "half", "command": command}], "features": []}
    benchmark["noise"] = None
    run_in_process({"benchmarks": [benchmark]}, ["manifests/b/train/clean.parquet"])
    train = open_split("b", "train")
    epoch = TrainingMixer("b", conditions=["clean", "half"]).epoch(train, 0)
    (batch,) = epoch.batches(len(train), "id")
    assert Path("calls").read_text() == "x" and set(batch["condition"]) == {"clean", "half"}
    for clip, audio, condition in zip(train, batch["audio"], batch["condition"], strict=True):
        divisor = 2 if condition == "half" else 1
        assert np.array_equal(audio * 32768, clip["audio"] * 32768 // divisor)
