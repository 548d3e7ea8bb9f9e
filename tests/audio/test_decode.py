import hashlib
import io

import av
import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.audio.decode import UnreadableAudio, decode
from spoofbench.clips.ingestion import load_pcm
from spoofbench.corpora.adapters.table import Table


def tone(rate, amplitude=0.25):
    return amplitude * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


def encoded(signal, rate, container, subtype=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, signal, rate, subtype, format=container)
    return buffer.getvalue()


def m4a(signal, rate):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="ipod") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(signal[None].astype("f4"), format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def ingest(path, data=None):
    if data is not None:
        path.write_bytes(data)
    row = {"_file": str(path), "_offset": 0, "_size": -1, "_deflated": False}
    return load_pcm(Table(kind="table", path=""), row, 16_000, "soxr", 600)


def test_real_df_clips_decode_to_the_reference_hashes(real_data):
    folder = real_data / "asvspoof2021_df"
    clips = pd.read_csv(folder / "clips.csv")
    decoded = [ingest(folder / path)[0] for path in clips["path"]]
    assert len(decoded) == 46
    assert [hashlib.sha256(x.tobytes()).hexdigest() for x in decoded] == list(clips.decoded_sha256)


@pytest.mark.parametrize(
    "data",
    [
        encoded(np.stack([tone(48_000, 0.4), tone(48_000, 0.1)], axis=1), 48_000, "WAV", "PCM_24"),
        encoded(np.stack([tone(16_000)] * 2, axis=1), 16_000, "FLAC"),
        encoded(tone(8000), 8000, "WAV", "PCM_U8"),
        encoded(tone(22_050), 22_050, "WAV", "FLOAT"),
        encoded(tone(44_100), 44_100, "FLAC", "PCM_24"),
        encoded(tone(44_100), 44_100, "MP3"),
        encoded(tone(44_100), 44_100, "OGG"),
        m4a(tone(44_100), 44_100),
    ],
    ids=["stereo24", "stereo flac", "u8", "float", "flac24", "mp3", "ogg", "m4a"],
)
def test_any_format_gives_one_second_at_its_level(tmp_path, data):
    samples, gain = ingest(tmp_path / "x", data)
    # FFmpeg drops the first 128 samples of some Vorbis files that fit on one page.
    assert 0 <= 16_000 - len(samples) <= (47 if data[:4] == b"OggS" else 0) and gain == 1
    assert np.std(samples / 32768) == pytest.approx(0.25 / np.sqrt(2), rel=0.05)


def test_floats_past_full_scale_are_scaled_and_the_gain_returned(tmp_path):
    samples, gain = ingest(tmp_path / "x", encoded(tone(16_000, 2.0), 16_000, "WAV", "FLOAT"))
    assert gain == pytest.approx(0.5, abs=1e-4)
    assert np.abs(samples / 32768 - gain * tone(16_000, 2.0)).max() < 1e-4


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


NOISE = np.random.default_rng(0).normal(0, 0.1, 48_000)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"this is a note, not audio\n" * 40, "not audio"),
        (encoded(NOISE, 16_000, "FLAC")[:40_000], "cut off"),
        (encoded(NOISE, 16_000, "WAV")[:40_000], "cut off"),
        (encoded(NOISE, 16_000, "MP3")[:6000], "cut off"),
        (encoded(NOISE, 16_000, "AIFF")[:40_000], "cut off"),
        (flipped(encoded(NOISE, 16_000, "FLAC")), "cut off or damaged"),
        (encoded(NOISE, 16_000, "OGG")[:12_000], "cut off"),
        (encoded(np.array([0.1, np.nan] * 50), 16_000, "WAV", "FLOAT"), "NaN"),
        (encoded(np.zeros(500), 16_000, "WAV"), "zero"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
    ],
    ids=range(11),
)
def test_bad_audio_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        ingest(tmp_path / "x.wav", data)


def test_a_clip_over_the_limit_is_refused():
    with pytest.raises(UnreadableAudio, match="limit of 2 s"):
        decode(encoded(NOISE, 16_000, "FLAC"), max_seconds=2)
