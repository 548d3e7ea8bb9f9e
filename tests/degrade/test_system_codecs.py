"""The codecs of the system's FFmpeg, measured in a run's shards."""

import contextlib
import json
import shutil
import subprocess

import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import CODERS
from spoofbench.config.conditions import parse_step
from spoofbench.config.load import parse_config
from spoofbench.degrade.codecs import system
from support.channels import (
    RATE,
    degrade,
    envelope_lag,
    hiss,
    lag_above_the_pitch,
    real_speech,
    snr_db,
    voice,
)
from support.clips import lock_text, manifest, stored_audio, write_wav
from support.runs import run_in_process
from support.step_cases import SYSTEM_CODECS

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on PATH")
CLIPS = {"spoof/a": hiss(1), "spoof/b": voice(clip_id="dev01_00"), "spoof/c": voice()}
# The standards' bytes a frame, with AMR's header byte.
FRAME_BYTES = dict(zip(SYSTEM_CODECS, (32, 33, 42, 28, 8), strict=True))


def config(*conditions):
    corpus = {"kind": "folder", "path": "speech"}
    return {"benchmarks": [{"name": "b", "corpus": corpus, "conditions": list(conditions)}]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The run's folder, and how often it started FFmpeg on clips."""
    root, calls, real = tmp_path_factory.mktemp("codecs"), [], system._ffmpeg
    for name, samples in CLIPS.items():
        write_wav(root / f"speech/{name}.wav", samples)
    with contextlib.chdir(root), pytest.MonkeyPatch.context() as patch:
        patch.setattr(system, "_ffmpeg", lambda *a, **k: (calls.extend(k), real(*a, **k))[1])
        run_in_process(config(*SYSTEM_CODECS.values()), ["splits"])
    return root, len(calls)


@needs_ffmpeg
@pytest.mark.parametrize("name", SYSTEM_CODECS)
def test_lag_length_and_bit_rate(run, name):
    stored, rows = stored_audio(name, root=run[0]), manifest(name, root=run[0])
    assert {clip: len(stored[clip]) for clip in CLIPS} == {c: len(s) for c, s in CLIPS.items()}
    for clip in ("spoof/b", "spoof/c"):
        if "codec2" in name:
            assert abs(envelope_lag(stored[clip], CLIPS[clip])) < 0.005 * RATE
        else:
            assert lag_above_the_pitch(stored[clip], CLIPS[clip]) == 0
        assert snr_db(stored[clip], CLIPS[clip]) < 30
        measured = rows["codec_measured_kbps"][clip]
        assert measured == pytest.approx(8 * FRAME_BYTES[name] / 20, rel=0.01)


@needs_ffmpeg
@pytest.mark.parametrize("name", SYSTEM_CODECS)
def test_a_clip_does_not_depend_on_its_batch(run, name):
    alone, _ = degrade(SYSTEM_CODECS[name], CLIPS["spoof/c"])
    assert np.array_equal(alone, stored_audio(name, root=run[0])["spoof/c"])


@needs_ffmpeg
def test_clips_share_processes_but_for_codec2s_decoder(run):
    assert run[1] == 2 * (len(SYSTEM_CODECS) - 1) + 1 + len(CLIPS)


@needs_ffmpeg
def test_the_lock_names_ffmpegs_version(run):
    version = json.loads(lock_text(run[0]))["libraries"]["ffmpeg"]
    assert f"version {version} " in subprocess.check_output(["ffmpeg", "-version"], text=True)


@pytest.mark.parametrize(
    ("script", "message"),
    [(None, "ffmpeg, which is not on PATH"), ("echo libspeex", "without libopencore_amrnb")],
)
def test_a_missing_encoder_is_a_config_error(tmp_path, monkeypatch, script, message):
    if script:
        (tmp_path / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(system, "_listed", system._listed.__wrapped__)
    with pytest.raises(SpoofbenchError, match=f"{message}.*apt install ffmpeg libavcodec-extra"):
        parse_config(config(SYSTEM_CODECS["amr_nb_12p2kbps"]))


@needs_ffmpeg
@pytest.mark.slow
@pytest.mark.parametrize("name", ["amr_nb", "amr_wb", "speex", "codec2"])
def test_every_mode_is_delivered_in_time_on_real_speech(name, real_data):
    speech, coder = np.concatenate(real_speech(real_data, 5)), CODERS.load(name)
    for rate in coder.sample_rates:
        for kbps in coder.bit_rates(rate):
            step = parse_step({"codec": {"name": name, "kbps": kbps, "rate_hz": rate}})
            output, record = degrade(step, speech)
            # A frame is filled up to whole bytes, and AMR's has a header byte.
            assert 0 <= round(record["codec_measured_kbps"] - kbps, 2) <= 0.75
            assert abs(envelope_lag(output, speech)) < 0.005 * RATE
            assert name == "codec2" or kbps < 4 or lag_above_the_pitch(output, speech) == 0
