"""What a config that says nothing gets, and what happens when that changes."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soxr
import yaml

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.clips import source_rates
from spoofbench.config.load import parse_config
from spoofbench.config.prepare import SourceRates
from spoofbench.jobs import scan
from spoofbench.jobs.stage import settings_of
from spoofbench.store import lock
from support.clips import (
    lock_text,
    make_corpus,
    manifest,
    small_config,
    stored_audio,
    voice,
    write_wav,
)
from support.runs import make_plan, run_in_process, run_workflow

COPY = """tail -n +2 "$1" | while IFS=, read -r id path rest; do cp "$path" "$2/$id.wav"; done\n"""
GENERATOR = {"name": "g", "command": "sh copy.sh {manifest} {out}"}


def build(**benchmark):
    return run_in_process(small_config(**benchmark), ["splits"])


def build_for_a_detector(**benchmark):
    detector = {"name": "d", "command": "true {scores}", "higher_is": "spoof"}
    return run_in_process({**small_config(**benchmark), "detectors": [detector]}, ["splits"])


def locked_settings(condition="clean"):
    return json.loads(lock_text())["splits"]["test"][condition]["settings"]


def store_spoofs_at(rate, numbers=range(1, 12, 2)):
    """All clips become white noise, so that only the resampling could tell the classes apart."""
    for number in range(12):
        noise = np.random.default_rng(number).normal(0, 0.1, 16_000)
        own_rate = rate if number in numbers else 16_000
        write_wav(f"data/c{number:02d}.wav", soxr.resample(noise, 16_000, own_rate), own_rate)


def band_levels(low_hz, high_hz):
    """In dB, by clip."""
    levels = {}
    for clip_id, samples in stored_audio("clean").items():
        power = np.abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
        hertz = np.fft.rfftfreq(len(samples), 1 / 16_000)
        levels[clip_id] = 10 * np.log10(power[(hertz > low_hz) & (hertz < high_hz)].mean())
    return pd.Series(levels)


def level_between(low_hz, high_hz):
    return band_levels(low_hz, high_hz).groupby(manifest("clean").label).mean()


@pytest.mark.parametrize(("rate", "band"), [(22_050, (7850, 8000)), (8000, (4100, 7000))])
def test_mixed_source_rates_leave_no_edge_on_one_class(workdir, capsys, rate, band):
    make_corpus(workdir)
    store_spoofs_at(rate)
    build(conditions=[], prepare="none")
    assert np.ptp(level_between(*band)) > 20
    build(conditions=[])
    assert np.ptp(level_between(*band)) < 2
    assert "'prepare: none' leaves the audio as it is" in capsys.readouterr().err


@pytest.mark.parametrize(("rate", "band"), [(22_050, (7950, 8000)), (8000, (4500, 7000))])
def test_a_vocoder_does_not_refill_the_band_that_resampling_emptied(workdir, rate, band):
    make_corpus(workdir)
    store_spoofs_at(rate, range(12))
    vocoded = {"conditions": [], "vocoders": ["lpc"]}

    def gap():
        power = band_levels(*band).groupby(manifest("clean").attack).mean()
        return power["lpc"] - power.drop("lpc").mean()

    build(**vocoded, prepare="none")
    assert gap() > 10
    build(**vocoded)
    assert abs(gap()) < 2


def test_results_from_before_that_default_keep_their_lock(workdir, monkeypatch):
    make_corpus(workdir)
    store_spoofs_at(8000, range(12))
    vocoded = {"conditions": [], "vocoders": ["lpc"]}
    with monkeypatch.context() as earlier:
        earlier.setattr(
            scan, "SourceRates", lambda **given: SourceRates(**given | {"has_vocoders": False})
        )
        build(**vocoded)
    locked = lock_text()
    with pytest.raises(SpoofbenchError, match=r"For vocoders .*\n.*, add 'prepare: none' to"):
        build(**vocoded)
    build(**vocoded, prepare="none")
    assert lock_text() == locked


def test_a_published_corpus_that_is_resampled_and_vocoded_needs_prepare(workdir):
    make_corpus(workdir)
    benchmark = {"corpus": {"kind": "synthetic"}, "limit": 2, "conditions": [], "vocoders": ["lpc"]}
    with pytest.raises(SpoofbenchError, match=r"vocoders and source audio at 16000 Hz.*3500"):
        build(**benchmark, sample_rate=8000)
    build(**benchmark)
    assert "prepare" not in locked_settings()


def test_one_source_rate_is_left_as_it_is(workdir):
    make_corpus(workdir)
    build(conditions=[], clip=None)
    assert np.array_equal(stored_audio("clean")["c00"], voice(0, 0.6))


def test_a_rate_that_the_planner_did_not_see_stops_the_run(workdir, monkeypatch):
    make_corpus(workdir)
    store_spoofs_at(22_050, [11])
    monkeypatch.setattr(source_rates, "HEADERS_TO_READ", 1)
    with pytest.raises(SpoofbenchError, match=r"16000, 22050 Hz.*cutoff_hz: 7000"):
        build()
    assert not Path("results/b/audio").exists()


def test_a_file_at_another_rate_does_not_replace_the_lock_unasked(workdir):
    make_corpus(workdir)
    build(conditions=[])
    locked, samples = lock_text(), stored_audio("clean")["c00"]
    write_wav("data/c11.wav", voice(11), 8000)
    with pytest.raises(
        SpoofbenchError, match="For source audio at 8000, 16000 Hz it is another"
    ) as stop:
        build(conditions=[])
    assert lock_text() == locked
    keeping, accepting = map(yaml.safe_load, re.findall(r"add '(.*?)'", str(stop.value)))
    with pytest.raises(SpoofbenchError, match="c11"):
        build(conditions=[], **keeping)
    assert main(["lock", "--update"]) == 0
    build(conditions=[], **keeping)
    assert np.array_equal(stored_audio("clean")["c00"], samples)
    build(conditions=[], **accepting)
    assert locked_settings()["prepare"][0]["band_limit"]["cutoff_hz"] == 3500


def test_an_offset_that_would_spoil_the_snr_stops_the_run(workdir):
    make_corpus(workdir)
    write_wav("data/c03.wav", voice(3) + 9000)
    with pytest.raises(SpoofbenchError, match=r"c03.*prepare: \[remove_offset\]"):
        build_for_a_detector()
    build_for_a_detector(prepare=["remove_offset"])
    assert abs(stored_audio("clean")["c03"].mean()) < 50


def test_generators_get_the_fair_recipe(workdir):
    make_corpus(workdir)
    Path("copy.sh").write_text(COPY)
    build(generators=[GENERATOR], clip={"seconds": 0.4}, prepare="fair")
    asked_for = lock_text()
    Path("manifests/b.lock.json").unlink()
    build(generators=[GENERATOR], clip={"seconds": 0.4})
    assert lock_text() == asked_for and locked_settings()["prepare"]


def test_controls_change_speaker_as_hybrids_do(workdir):
    table = make_corpus(workdir, 36)
    table["speaker"] = table.attack + np.tile(["x", "x", "x", "x", "y", "y", "y", "y"], 5)[:36]
    table.to_csv("data/clips.csv", index=False)
    classes = {"cloned": ["A1"], "generated": ["A3"]}
    build(classes=classes, hybrids={"seconds": [0.4, 0.5]}, clip=None, conditions=[])
    clips = manifest("clean")
    assert clips.class_name.nunique() == 4 and not clips.one_speaker.any()
    levels = [np.std(samples / 32768) for samples in stored_audio("clean").values()]
    assert np.allclose(20 * np.log10(levels), -28, atol=0.01)


def test_a_clip_that_is_replaced_with_its_size_and_time_kept_is_noticed(workdir):
    make_corpus(workdir)
    Path("copy.sh").write_text(COPY)
    settings = {"generators": [GENERATOR], "prepare": "none", "clip": None, "conditions": []}
    build(**settings)
    before = Path("data/c00.wav").stat()
    os.utime("data/c00.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert build(**settings) == []
    write_wav("data/c00.wav", voice(77, 0.6))
    os.utime("data/c00.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path("data/c00.wav").stat().st_size == before.st_size
    with pytest.raises(SpoofbenchError, match="speech recordings are others"):
        build(**settings)
    assert main(["lock", "--update"]) == 0
    build(**settings)
    audio = stored_audio("clean")
    assert np.array_equal(audio["c00"], voice(77, 0.6)) and np.array_equal(
        audio["c00_g"], audio["c00"]
    )


@pytest.mark.parametrize(("file", "kind"), [("noise/hum/n0.wav", "noise"), ("c00.wav", "speech")])
def test_other_recordings_are_never_taken_for_another_cpu(workdir, capsys, file, kind):
    make_corpus(workdir)
    call = {
        "name": "call",
        "chain": [{"noise": {"snr_db": 5}}, {"codec": {"name": "opus", "kbps": 16}}],
    }
    noise = {"kind": "folder", "path": "data/noise", "divide": "shared"}
    build(conditions=[call], noise=noise)
    # The lock arrives after the other recordings were decoded, as with a pull.
    theirs = Path("manifests/b.lock.json").rename("theirs.json")
    write_wav(f"data/{file}", voice(77, 2))
    build(conditions=[call], noise=noise)
    theirs.replace("manifests/b.lock.json")
    cause = f"(?s)test/call: .* the {kind} recordings are others.* among: .*{Path(file).stem}"
    with pytest.raises(SpoofbenchError, match=cause):
        build(conditions=[call], noise=noise)
    assert main(["verify", "--cores", "1"]) == 1
    assert f"the {kind} recordings are others" in capsys.readouterr().out


def test_a_generator_that_varies_is_tolerated_while_the_speech_is_the_locked_one(workdir, capsys):
    make_corpus(workdir)
    script = "import csv, os, sys, soundfile\nfor r in csv.DictReader(open(sys.argv[1])):\n"
    script += "    x = soundfile.read(r['path'])[0] * float(os.environ['CPU'])\n"
    Path("g.py").write_text(
        script + "    soundfile.write(f\"{sys.argv[2]}/{r['id']}.wav\", x, 16000)"
    )
    generator = {
        "name": "g",
        "command": f"CPU=$(echo $GAIN) {sys.executable} g.py {{manifest}} {{out}}",
    }
    for gain in ("0.5", "0.51"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GAIN", gain)
            Path("results/b/work/generated/g/test/00000-of-00001.pcm").unlink(missing_ok=True)
            Path("results/.state/stamps/generate/b/g/test/00000-of-00001.json").unlink(
                missing_ok=True
            )
            build(generators=[generator], prepare="none", conditions=[])
    assert "varies between CPUs" in capsys.readouterr().err
    assert main(["verify", "--cores", "1"]) == 0
    assert "manifests, but not every lock" in capsys.readouterr().out


def test_no_command_or_path_reaches_the_lock_or_a_manifest(workdir):
    make_corpus(workdir)
    Path("copy.sh").write_text(COPY)
    command = f"sh {workdir}/copy.sh {{manifest}} {{out}} --api-key MADE_UP_KEY"
    private = {"inputs": [str(workdir / "copy.sh")]}
    config = small_config(
        corpus={"kind": "table", "path": f"{workdir}/data/clips.csv", "root": f"{workdir}/data"},
        generators=[{"name": "g", "command": command, **private}],
        conditions=[{"command": {"run": command, **private}}],
        clip={"seconds": 0.4},
    )
    run_workflow(workdir, config, "splits")
    for path in (path for path in Path("manifests").rglob("*") if path.is_file()):
        assert b"MADE_UP_KEY" not in path.read_bytes() and bytes(workdir) not in path.read_bytes()
    before = locked_settings("command")
    config["benchmarks"][0]["conditions"][0]["command"]["run"] += " --other"
    run_in_process(config, ["splits"])
    assert lock.changed_settings(before, locked_settings("command")) == ["chain"]


def test_other_settings_under_another_release_never_replace_the_lock_unasked(workdir, monkeypatch):
    make_corpus(workdir)
    build()
    before = lock_text()
    monkeypatch.setattr(lock, "__version__", "99.0")
    moved = {"clip": {"seconds": 0.8, "pad": "zeros"}}
    with pytest.raises(SpoofbenchError, match=r"\n    clip: \{pad: repeat\}\n"):
        build(**moved)
    assert lock_text() == before
    assert main(["lock", "--update"]) == 0
    assert "render/b/test/clean/00000-of-00001" in build(**moved)
    assert locked_settings()["clip"]["pad"] == "zeros"


def test_recipes_and_locks_hold_the_defaults(workdir):
    make_corpus(workdir)
    plan = make_plan(parse_config(small_config()))
    recipe = settings_of(plan.of_stage("render")[-1]).recipe()["renderer"]
    assert recipe["clip"]["pad"] == "repeat"
    assert recipe["condition"]["chain"][0]["noise"]["level"] == "whole"
    assert plan.of_stage("manifest")[-1].settings["locked"]["clip"] == recipe["clip"]


def test_one_recording_with_both_labels_is_never_scored(workdir, capsys):
    make_corpus(workdir)
    write_wav("data/c03.wav", voice(0, 0.6))
    build()
    assert "as bona fide and as spoof: c00 and c03" in capsys.readouterr().err
    with pytest.raises(SpoofbenchError, match="as bona fide and as spoof: c00 and c03"):
        build_for_a_detector()


def test_noise_on_a_large_offset_is_never_scored_unasked(workdir, capsys):
    make_corpus(workdir)
    write_wav("data/c03.wav", voice(3, 0.6) + 8000)
    build()
    assert "constant offset" in capsys.readouterr().err
    with pytest.raises(SpoofbenchError, match="in c03, a constant offset"):
        build_for_a_detector()
    build_for_a_detector(prepare="none")
