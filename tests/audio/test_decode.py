import hashlib
import io
import struct

import av
import numpy as np
import pandas as pd
import pytest
import soundfile

from spoofbench.audio.decode import decode
from spoofbench.audio.recording import UnreadableAudio
from spoofbench.audio.wholeness import without_mp3_tail
from spoofbench.clips.ingestion import load_source
from spoofbench.corpora.adapters.table import Table
from spoofbench.corpora.locations import CUT, cut_text, load_recording, whole_files


def tone(rate, amplitude=0.25):
    return amplitude * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


def encoded(signal, rate, container, subtype=None, endian=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, signal, rate, subtype, endian, container)
    return buffer.getvalue()


def m4a(signal, rate, kind="ipod"):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=kind) as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(signal[None].astype("f4"), format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def ingest(path, data=None):
    if data is not None:
        path.write_bytes(data)
    row = {"_file": str(path), "_offset": 0, "_size": -1, "_deflated": False}
    samples, described = load_source(Table(kind="table", path=""), row, 16_000, "soxr", 600)
    return samples, described["gain"]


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


def integer_wav(values, width):
    data = values.astype(f"<i{width}").tobytes()
    form = struct.pack("<IHHIIHH", 16, 1, 1, 16_000, 16_000 * width, width, 8 * width)
    chunks = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(chunks)) + chunks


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
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (encoded(tone(22_050, 1.5).astype("i2"), 22_050, "WAV"), "only 1 of 32767.*cast"),
        (encoded(tone(16_000, 1.1).astype("i2") * 30_000, 16_000, "FLAC"), "three values.*cast"),
        (encoded(tone(16_000, 3e-5), 16_000, "WAV", "FLOAT"), "scaled down twice"),
        (integer_wav(tone(16_000, 32_767), 4), "16-bit values in 32-bit integers"),
        (integer_wav(tone(16_000, 32_767), 8), "16-bit values in 64-bit integers"),
        (encoded(tone(16_000, 900), 16_000, "WAV", "FLOAT"), "reach 900 .*divide by 32768"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
    ],
    ids=range(18),
)
def test_bad_audio_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        ingest(tmp_path / "x.wav", data)


def test_faint_speech_and_full_scale_64_bit_integers_are_read(tmp_path):
    assert ingest(tmp_path / "x", encoded(tone(16_000, 3e-4), 16_000, "WAV"))[0].max() in (9, 10)
    wide = decode(integer_wav(tone(16_000) * 2**63, 8), 600).samples
    assert np.allclose(wide, tone(16_000), atol=1e-12)


def test_a_clip_over_the_limit_is_refused():
    with pytest.raises(UnreadableAudio, match="limit of 2 s"):
        decode(encoded(NOISE, 16_000, "FLAC"), max_seconds=2)


WAV = encoded(NOISE, 16_000, "WAV")
WHOLE = soundfile.read(io.BytesIO(WAV))[0]
CONTAINERS = [
    *[(name, None, None) for name in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "NIST")],
    *[("FLAC", None, None), ("WAV", "FLOAT", None), ("WAV", None, "BIG"), ("WAV", "PCM_24", "BIG")],
]


@pytest.mark.parametrize("form", CONTAINERS, ids=str)
def test_each_container_is_read_whole_or_refused_as_cut_off(form):
    data = encoded(WHOLE, 16_000, *form)
    assert np.array_equal(decode(data, 600).samples, WHOLE)
    assert np.array_equal(decode(data * 3, 600).samples, np.tile(WHOLE, 3))
    header = len(data) - 2 * len(WHOLE)
    for length in (len(data) // 2, len(data) - 100, header + 8192 * 4):
        with pytest.raises(UnreadableAudio, match="cut off"):
            decode(data[: length if 0 < length < len(data) else -1000], 600)


def with_sizes(riff, data):
    return WAV[:4] + struct.pack("<I", riff) + WAV[8:40] + struct.pack("<I", data) + WAV[44:]


@pytest.mark.parametrize("size", [0, 2_000_000_000, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_streamed_wav_is_read_whole_also_in_pieces(size):
    for riff in (size, min(size + 36, 0xFFFFFFFF)):
        assert np.array_equal(decode(with_sizes(riff, size), 600).samples, WHOLE)
        assert np.array_equal(decode(with_sizes(riff, size) * 2, 600).samples, np.tile(WHOLE, 2))


def test_harmless_oddities_of_a_wav_change_nothing():
    tag = b"ID3\x03" + bytes(range(256)) * 20
    for data in (with_sizes(len(WAV), 96_000), WAV + tag, WAV + bytes(5000), WAV + b"RIFF"):
        assert np.array_equal(decode(data, 600).samples, WHOLE)
    spelt = WAV[:1000] + b"RIFF" + WAV[1004:]
    assert len(decode(spelt, 600).samples) == len(WHOLE)


def amr_with_a_pause():
    speech = (b"\x3c" + bytes(range(31))) * 25
    return b"#!AMR\n" + speech + b"\x44" + bytes(5) + b"\x7c" * 24 + speech


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_sizes(32_036, 32_000), "64,000 bytes follow the length"),
        (WAV + encoded(NOISE, 8000, "WAV"), "format changes midway"),
        (WAV + WAV[:5000], "cut off"),
        (m4a(NOISE, 16_000, "matroska")[:9000], "cut off: it ends at"),
        (amr_with_a_pause(), "convert it"),
        (encoded(np.c_[NOISE, -NOISE], 16_000, "WAV"), "channels cancel.*'channel: 0'"),
    ],
    ids=range(6),
)
def test_audio_that_would_be_stored_wrong_is_refused(data, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        decode(data, 600)


@pytest.mark.parametrize(
    ("kind", "subtype", "is_inexact"),
    [
        *[("MP3", None, True), ("OGG", "VORBIS", True), ("OGG", "OPUS", True)],
        *[("WAV", "FLOAT", False), ("WAV", "ULAW", False), ("WAV", "IMA_ADPCM", False)],
        ("FLAC", "PCM_24", False),
    ],
)
def test_only_lossy_codecs_in_floating_point_are_inexact(kind, subtype, is_inexact):
    soundfile.write(file := io.BytesIO(), NOISE, 16_000, subtype, format=kind)
    assert ("inexact" in decode(file.getvalue(), 600).remarks) == is_inexact


def test_an_ogg_stream_without_its_end_mark_is_read_and_remarked_on():
    data = encoded(NOISE, 16_000, "OGG")
    whole, stopped = decode(data, 600), decode(data[: data.rindex(b"OggS")], 600)
    assert np.array_equal(stopped.samples, whole.samples[: len(stopped.samples)])
    assert (whole.remarks, stopped.remarks) == ({"inexact"}, {"inexact", "no_end_mark"})


def test_a_channel_is_taken_alone_and_differing_ones_are_remarked_on():
    array = encoded(np.c_[WHOLE, np.roll(WHOLE, 3), np.roll(WHOLE, 7)], 16_000, "WAV")
    assert decode(array, 600).remarks == {"averaged"}
    assert not decode(encoded(np.c_[WHOLE, WHOLE, WHOLE], 16_000, "FLAC"), 600).remarks
    second = decode(array, 600, channel=1)
    assert np.array_equal(second.samples, np.roll(WHOLE, 3)) and not second.remarks
    with pytest.raises(UnreadableAudio, match="1 channel"):
        decode(WAV, 600, channel=1)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "MP3", "OGG"])
def test_a_stretch_equals_that_part_of_the_whole(tmp_path, container):
    data = encoded(np.c_[NOISE, np.roll(NOISE, 1)], 22_050, container)
    (tmp_path / "x").write_bytes(data)

    def stretch(start, end):
        place = whole_files(str(tmp_path / "x")) | {CUT: cut_text(start, end)}
        return load_recording(place, 600).samples

    whole = decode(data, 600).samples
    assert np.array_equal(stretch(0.5, 1.2), whole[11_025:26_460])
    assert np.array_equal(stretch(2.0, 2.2), whole[44_100:])
    with pytest.raises(UnreadableAudio, match=r"from 2 to 3 s, and its file lasts 2\.1"):
        stretch(2.0, 3.0)


def test_a_compressed_stream_in_a_wav_that_declares_samples_is_not_read_as_noise():
    stream = m4a(tone(44_100), 44_100, "adts")
    wav = encoded(np.frombuffer(stream + bytes(len(stream) % 2), "<i2"), 44_100, "WAV", "PCM_16")
    recording = decode(wav, 10)
    assert recording.codec == "aac"
    assert np.array_equal(recording.samples, decode(stream, 10).samples)


@pytest.mark.parametrize("tail", [bytes(500), b"\r\n", b"LYRICSBEGININD0000210000021LYRICS200"])
def test_bytes_after_an_mp3_are_ignored_and_damage_within_it_is_not(tail):
    data = encoded(NOISE, 16_000, "MP3")
    assert np.array_equal(decode(data + tail, 600).samples, decode(data, 600).samples)
    half = len(data) // 2
    for damaged in (data[:half] + bytes(1000) + data[half + 1000 :], data[:half] + tail):
        with pytest.raises(UnreadableAudio, match="damaged"):
            decode(damaged, 600)


def test_a_piece_of_a_longer_opus_stream_is_read_whole():
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=48_000, layout="mono")
        block = np.tile(tone(48_000), 2)[None].astype("f4")
        frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
        frame.sample_rate, frame.pts = 48_000, 900 * 48_000
        container.mux(stream.encode(frame) + stream.encode(None))
    assert len(decode(buffer.getvalue(), 600).samples) == 96_000


@pytest.mark.parametrize(
    ("header", "footer"),
    [(b"", b""), (b"APETAGEX", b"APETAGEX" + bytes(24)), (b"ID3", b"3DI" + bytes(7))],
    ids=["zeros", "APE", "ID3v2"],
)
def test_an_mp3_is_read_whatever_the_size_of_the_tag_at_its_end(header, footer):
    data = encoded(NOISE, 16_000, "MP3")
    tail = header + np.random.default_rng(0).bytes(30_000) + footer if header else bytes(30_000)
    assert np.array_equal(decode(data + tail, 600).samples, decode(data, 600).samples)
    with pytest.raises(UnreadableAudio, match="cut off"):
        decode(data[: len(data) // 2] + tail, 600)
    assert without_mp3_tail(followed := data + tail + data[-500:]) == followed
