"""Telephone codecs. Each has one sample rate, and works in integers."""

import io
from dataclasses import replace
from functools import partial

import numpy as np

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats
from spoofbench.degrade.codecs import libav
from spoofbench.degrade.codecs.coder import Coder, Decoded, RoundTrip

GSM_FRAME_SAMPLES = 160
# The delay of G.722's two quadrature mirror filters.
G722_DELAY = 22
# FFmpeg's G.726 decoder wraps round past full scale, so a louder clip is coded at this peak.
G726_PEAK = 0.4


def _by_libsndfile(subtype: str, signal: Floats, sample_rate: int, kbps: float) -> Decoded:
    import soundfile

    samples = np.pad(pcm.quantise(signal)[0], (0, -len(signal) % GSM_FRAME_SAMPLES))
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, sample_rate, subtype, format="RAW")
    stream = buffer.getvalue()
    with soundfile.SoundFile(
        io.BytesIO(stream), "r", sample_rate, 1, subtype, format="RAW"
    ) as file:
        decoded = file.read(len(samples), dtype="int16")
    milliseconds = 1000 * len(samples) / sample_rate
    return Decoded(pcm.to_float(decoded), sample_rate, 8 * len(stream) / milliseconds)


def _g726(signal: Floats, sample_rate: int, kbps: float) -> Decoded:
    # The stream has no header, so the decoder must be given the bits per sample.
    bits = {"bits_per_coded_sample": str(round(kbps * 1000 / sample_rate))}
    scale = G726_PEAK / max(float(np.abs(signal).max()), G726_PEAK)
    decoded = libav.round_trip(
        signal * scale,
        sample_rate,
        kbps,
        encoder="g726",
        decoder="g726",
        sample_format="s16",
        decoder_options=bits,
    )
    return replace(decoded, signal=decoded.signal / scale)


def _coder(title: str, sample_rate: int, kbps: int, round_trip: RoundTrip) -> Coder:
    return Coder(
        title, (sample_rate,), lambda _: (kbps,), round_trip, fixed_kbps=float(kbps), portable=True
    )


G711_MULAW = _coder("G.711 mu-law", 8000, 64, partial(_by_libsndfile, "ULAW"))
G711_ALAW = _coder("G.711 A-law", 8000, 64, partial(_by_libsndfile, "ALAW"))
GSM = replace(
    _coder("GSM 06.10 full rate", 8000, 13, partial(_by_libsndfile, "GSM610")), short_title="GSM"
)
G726 = Coder("G.726", (8000,), lambda _: (16, 24, 32, 40), _g726, portable=True)
G722 = _coder(
    "G.722",
    16000,
    64,
    partial(
        libav.round_trip, encoder="g722", decoder="g722", sample_format="s16", delay=G722_DELAY
    ),
)
