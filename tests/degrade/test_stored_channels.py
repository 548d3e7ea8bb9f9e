"""The steps as a run applies them, measured in its shards and manifests."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.store import shards
from support.channels import (
    RATE,
    chirp,
    hiss,
    impulse,
    lag,
    response_db,
    schroeder_rt60,
    snr_db,
    voice,
)
from support.runs import run_in_process
from support.step_cases import CASES

CODECS = [name for name, written in CASES.items() if "codec" in written]
BANDS = {
    "lowpass_4000hz": (3700, 4300),
    "highpass_300hz": (330, 270),
    "bandpass_500_2000hz": (1000, 2200),
    "telephone": (3100, 3700),
    "resample_8000hz": (3500, 4100),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A function from a condition to its clips and its manifest."""
    root = tmp_path_factory.mktemp("run")
    files = {
        "speech/bonafide/chirp": chirp(),
        "speech/bonafide/hiss": hiss(6 * RATE),
        "speech/spoof/click": impulse(2 * RATE, 100),
        "speech/spoof/voice": voice(),
        "rooms/hall/echo": impulse(900, 50) + impulse(900, 850) // 2,
    }
    for name, samples in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / f"{name}.wav", samples, RATE)
    others = ["reverb", "reverb_600ms", "packet_loss_10pct", "trim_30db", "add_gaussian_snr"]
    benchmark = {
        "name": "b",
        "corpus": {"kind": "folder", "path": "speech"},
        "impulse_responses": {"kind": "folder", "path": "rooms"},
        "shards": 1,
        "conditions": [CASES[name] for name in [*BANDS, *CODECS, *others]],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        run_in_process({"seed": 1, "benchmarks": [benchmark]}, targets=("splits",))

    def read(condition):
        (shard,) = (root / "results/b/audio/test" / condition).glob("*.parquet")
        manifest = pd.read_parquet(root / f"manifests/b/test/{condition}.parquet")
        clips = {name.split("/")[1]: samples for name, samples in shards.iter_audio(shard)}
        return clips, {row["id"].split("/")[1]: row for row in manifest.to_dict("records")}

    return read


@pytest.mark.parametrize("name", BANDS)
def test_filter_response(stored, name):
    passed, stopped = BANDS[name]
    gain = response_db(*(stored(each)[0]["hiss"][RATE:-RATE] for each in (name, "clean")))
    assert abs(gain(passed)) < 0.1 and gain(stopped) < -70


@pytest.mark.parametrize("name", CODECS)
def test_codec_lag_length_and_bit_rate(stored, name):
    clips, rows = stored(name)
    assert len(clips["chirp"]) == 16001 and snr_db(clips["chirp"], chirp()) < 70
    assert lag(clips["chirp"], chirp()) == lag(clips["voice"], voice()) == 0
    slack = 0.4 if "vorbis" in name else 0.2
    row = rows["voice"]
    # At quality 5, LAME spends about 35 kbit/s on 16 kHz speech.
    assert row["codec_measured_kbps"] == pytest.approx(row.get("codec_kbps", 35), rel=slack)


def test_loss_rate(stored):
    clips, rows = stored("packet_loss_10pct")
    share = np.mean(clips["hiss"] == 0)
    assert share == rows["hiss"]["packet_loss_measured_rate"] == pytest.approx(0.1, abs=0.04)


def test_rt60(stored):
    assert schroeder_rt60(stored("reverb_600ms")[0]["click"][101:]) == pytest.approx(0.6, rel=0.07)


def test_a_room_from_a_folder(stored):
    clips, rows = stored("reverb")
    assert np.flatnonzero(clips["click"]).tolist() == [100, 900]
    assert rows["click"]["reverb_id"] == "hall/echo"


def test_trimming(stored):
    clips, rows = stored("trim_30db")
    row = rows["voice"]
    assert row["trim_start"] > 0 and row["num_samples"] == len(clips["voice"])
    assert np.array_equal(clips["voice"], voice()[row["trim_start"] : row["trim_end"]])
