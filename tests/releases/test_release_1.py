"""What release 1 (commit e87859c) stored, in `1/`. That folder is never regenerated."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench import SpoofbenchError, open_split
from spoofbench.base.registry import FORMATS
from spoofbench.cli import main
from spoofbench.config.load import load_config
from support.clips import lock_text, manifest, stored_audio
from support.runs import run_in_process, spoofbench

STORED = Path(__file__).with_name("1")
BENCHMARKS = ("steps", "vocoded", "hybrid")
# Release 1 knew a user's files by their size and time, and git keeps no times.
BUILT_WITH_TIME = 1_700_000_000


@pytest.fixture
def config(workdir, monkeypatch):
    shutil.copytree(STORED, workdir, dirs_exist_ok=True)
    for path in workdir.rglob("*"):
        os.utime(path, (BUILT_WITH_TIME, BUILT_WITH_TIME))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return load_config(Path("config/config.yaml")).as_json()


def without_results():
    for folder in ("results", *(f"manifests/{name}" for name in BENCHMARKS)):
        shutil.rmtree(folder)


def assert_same_locks_and_figures():
    for name in BENCHMARKS:
        assert lock_text(".", name) == lock_text(STORED, name)
        then, now = (pd.read_csv(root / f"results/{name}/metrics.csv") for root in (STORED, Path()))
        place = list(then.columns[:10])
        kept = then[place].merge(now, on=place, how="left")
        pd.testing.assert_frame_equal(kept[then.columns[:14]], then.iloc[:, :14])


def test_it_verifies(config, capsys):
    assert main(["verify", "--cores", "1"]) == 0
    assert "61 clips match 13 manifests" in capsys.readouterr().out


def test_its_audio_and_features_are_read(config):
    for path in Path("manifests").glob("*/*/*.parquet"):
        name, split, condition = path.with_suffix("").parts[1:]
        clips = {clip["id"]: clip["audio"] for clip in open_split(name, split, condition)}
        stored = stored_audio(condition, split, name=name)
        assert clips.keys() == stored.keys()
        assert all(np.array_equal(clips[key] * 32768, stored[key]) for key in stored)
    assert open_split("vocoded", features="logmel")["r2_lpc"]["features"].shape == (4, 128)


def test_it_is_exported(config):
    for name in FORMATS:
        assert main(["export", name]) == 0
        assert len(list(Path("results").glob(f"*/exports/{name}*/test/*/manifest.parquet"))) == 12
    exported = soundfile.read("results/steps/exports/csv_wav/test/rooms/wav/c1.wav", dtype="int16")
    assert np.array_equal(exported[0], stored_audio("rooms", name="steps")["c1"])


def test_a_run_upgrades_it_in_place(config, workdir):
    kept = [*Path("results").glob("*/audio/**/*.parquet"), *Path().glob("results/**/*.npz")]
    printed = spoofbench(workdir, "run", "--cores", 2).stdout
    assert "Report: " in printed
    assert not re.findall("Finished (ingest|splice|render|features|train|detect)", printed)
    assert {path.stat().st_mtime for path in kept} == {BUILT_WITH_TIME}
    scores = pd.read_parquet("results/steps/scores/loudness/test/rooms").sort_values("id")
    assert list(scores.pcm_sha256) == list(manifest("rooms", name="steps").pcm_sha256)
    assert_same_locks_and_figures()
    assert main(["verify", "--cores", "1"]) == 0


def test_its_locks_regenerate(config):
    without_results()
    run_in_process(config)
    assert_same_locks_and_figures()


def drop_defaults(settings):
    """As if these keys had been added after the lock was written."""
    del settings["resampler"], settings["corpus"]["where"], settings["clip"]["pad"]
    del settings["noise"]["divide"], settings["chain"][0]["noise"]["talkers"]


@pytest.mark.parametrize("age", [lambda settings: None, drop_defaults])
def test_one_wrong_digest_fails_whatever_keys_the_lock_lacks(config, age):
    without_results()
    lock = json.loads(lock_text(".", "steps"))
    entry = lock["splits"]["test"]["snr_10db"]
    entry["digest"] = entry["digest"][::-1]
    age(entry["settings"])
    Path("manifests/steps.lock.json").write_text(json.dumps(lock))
    config |= {"benchmarks": config["benchmarks"][:1], "detectors": []}
    with pytest.raises(SpoofbenchError, match=r"test/snr_10db: .* samples differ"):
        run_in_process(config, ["splits"])
