"""Vorbis by libvorbis, through libsndfile. The bit rate is nominal, as in `oggenc -b`.

libsndfile offers only a quality, so the one whose header states the wanted rate is searched for.
"""

import io
from functools import cache

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.degrade.codecs.coder import Coder, Decoded, Span

# libvorbis puts each write on the stack, and a long one overflows it.
WRITE_SAMPLES = 1 << 16
SEARCH_STEPS = 12
PAGE_HEADER_BYTES = 27
NOMINAL_RATE_OFFSET = 20


def _encode(signal: Floats, sample_rate: int, compression: float) -> bytes:
    import soundfile

    buffer = io.BytesIO()
    with soundfile.SoundFile(
        buffer, "w", sample_rate, 1, "VORBIS", format="OGG", compression_level=compression
    ) as file:
        for start in range(0, len(signal), WRITE_SAMPLES):
            file.write(signal[start : start + WRITE_SAMPLES])
    return buffer.getvalue()


def _nominal_kbps(sample_rate: int, compression: float) -> float:
    stream = _encode(np.zeros(1), sample_rate, compression)
    field = stream.index(b"\x01vorbis") + NOMINAL_RATE_OFFSET
    return int.from_bytes(stream[field : field + 4], "little") / 1000


@cache
def _bit_rates(sample_rate: int) -> Span:
    return Span(round(_nominal_kbps(sample_rate, 1)), round(_nominal_kbps(sample_rate, 0)))


@cache
def _compression_for(sample_rate: int, kbps: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(SEARCH_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if _nominal_kbps(sample_rate, middle) > kbps else (low, middle)
    return high


def _payload_bytes(stream: bytes) -> int:
    """The size of the Ogg page bodies that hold audio. Header pages have granule position 0."""
    total = position = 0
    while position < len(stream):
        table = position + PAGE_HEADER_BYTES
        body = table + stream[table - 1]
        size = sum(stream[table:body])
        if any(stream[position + 6 : position + 14]):
            total += size
        position = body + size
    return total


def _round_trip(signal: Floats, sample_rate: int, kbps: float) -> Decoded:
    import soundfile

    stream = _encode(signal, sample_rate, _compression_for(sample_rate, kbps))
    decoded = soundfile.read(io.BytesIO(stream))[0]
    milliseconds = 1000 * len(signal) / sample_rate
    return Decoded(decoded, sample_rate, 8 * _payload_bytes(stream) / milliseconds)


VORBIS = Coder(
    "Vorbis",
    sample_rates=(8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
    bit_rates=_bit_rates,
    round_trip=_round_trip,
)
