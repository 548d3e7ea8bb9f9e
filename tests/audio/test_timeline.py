"""Containers and streams give the sound, at the times, that a player gives."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from spoofbench.audio.decode import decode
from spoofbench.audio.recording import UnreadableAudio

RATE = 48_000
FORMS = [("webm", "libopus"), ("webm", "libvorbis"), ("matroska", "flac"), ("mp4", "aac")]
FORMS = [form for form in FORMS if form[1] in av.codecs_available]


def tones(*hertz):
    """One second of each."""
    return np.concatenate([0.3 * np.sin(2 * np.pi * f * np.arange(RATE) / RATE) for f in hertz])


def muxed(form, tracks, default=0, sent=lambda track, seconds: True):
    out = io.BytesIO()
    with av.open(out, "w", format=form[0]) as file:
        streams = [file.add_stream(form[1], rate=RATE, layout="mono") for _ in tracks]
        for n, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition.default.value * (n == default)
        for n, (stream, samples) in enumerate(zip(streams, tracks, strict=True)):
            frame = av.AudioFrame.from_ndarray(samples[None].astype("f4"), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
            packets = [*stream.encode(frame), *stream.encode(None)]
            file.mux([packet for packet in packets if sent(n, packet.pts * packet.time_base)])
    return out.getvalue()


def remarks_of(form, *others):
    return set(others) if form[1] == "flac" else {"inexact", *others}


def pitches(recording):
    """Of the middle of each second, and 0 for silence."""
    seconds = range(round(len(recording.samples) / RATE))
    middles = (recording.samples[n * RATE + RATE // 4 :][: RATE // 2] for n in seconds)
    return [2 * int(np.abs(np.fft.rfft(middle)).argmax()) for middle in middles]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_a_gap_in_the_timestamps_is_silence(form):
    sound = tones(300, 500, 700, 900)
    whole = decode(muxed(form, [sound]), 600)
    assert pitches(whole) == [300, 500, 700, 900] and whole.remarks == remarks_of(form)
    gapped = decode(muxed(form, [sound], sent=lambda _, t: not 1 <= t < 2), 600)
    assert pitches(gapped) == [300, 0, 700, 900] and gapped.remarks == remarks_of(form, "gaps")
    assert abs(len(gapped.samples) - len(whole.samples)) <= RATE // 1000


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_the_default_track_is_taken_from_where_it_starts(form):
    tracks = [tones(300, 300), tones(700, 900)]
    second = decode(muxed(form, tracks, default=1), 600)
    assert pitches(second) == [700, 900] and second.remarks == remarks_of(form, "other_tracks")
    late = muxed(form, tracks, default=1, sent=lambda track, t: not track or t >= 1)
    assert pitches(decode(late, 600)) == [0, 900]


def test_a_gap_counts_towards_the_limit():
    data = muxed(FORMS[0], [tones(300, 500, 700)], sent=lambda _, t: not 0.5 <= t < 2.5)
    with pytest.raises(UnreadableAudio, match="limit of 2 s"):
        decode(data, 2)


@pytest.mark.parametrize("leading", [0, 10])
def test_amr_frames_without_data_are_silence(leading):
    speech, nothing = (b"\x3c" + bytes(range(31))) * 50, b"\x7c"
    data = b"#!AMR\n" + nothing * leading + speech + nothing * 50 + speech + nothing * 5
    samples = decode(data, 600).samples[160 * leading :]
    assert len(samples) == 3 * 8000 + 5 * 160
    assert np.array_equal(samples[:8000], decode(b"#!AMR\n" + speech, 600).samples)
    assert not samples[8000:16_000].any() and samples[16_000:24_000].any()


ID3V2 = b"ID3\4\0\0\0\0\0\x1bTSSE\0\0\0\7\0\0\3maker\0" + bytes(10)
ID3V1 = b"TAG" + bytes(125)


@pytest.mark.parametrize(
    "tags", [(ID3V2, ID3V2, b""), (b"", ID3V2, b""), (ID3V2, ID3V2, ID3V1), (b"", b"", ID3V1)]
)
def test_tagged_mp3s_end_to_end_are_read_whole(tags):
    first, later, last = tags
    pieces = []
    for hertz in (300, 500, 700):
        soundfile.write(out := io.BytesIO(), tones(hertz), RATE, format="MP3")
        pieces.append(out.getvalue() + last)
    joined = decode(first + later.join(pieces), 600)
    assert pitches(joined) == [300, 500, 700] and len(joined.samples) == 3 * RATE
