"""The synthetic audio and the protocol rows of miniature corpora."""

import io
import zlib
from functools import cache

import numpy as np
import soundfile


@cache
def voice(name, label="bonafide", kind="FLAC", rate=16_000, seconds=1.0, pitch=None):
    """Syllables of a buzz, different for each name. Spoofs are brighter."""
    generator = np.random.default_rng(zlib.crc32(name.encode()))
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * (pitch or generator.uniform(100, 220)) * time
    tilt = 1.5 if label == "bonafide" else 0.7
    buzz = sum(np.sin(k * phase) / k**tilt for k in range(1, 12))
    syllables = 0.55 + 0.45 * np.sin(2 * np.pi * 3 * time + generator.uniform(0, 6))
    return _encode(0.08 * buzz * syllables + generator.normal(0, 0.002, len(time)), rate, kind)


def hiss(name):
    return _encode(np.random.default_rng(zlib.crc32(name.encode())).normal(0, 0.05, 16_000))


def _encode(samples, rate=16_000, kind="WAV"):
    file = io.BytesIO()
    container, subtype = ("WAV", "FLOAT") if kind == "FLOAT" else (kind, "PCM_16")
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def lines(rows):
    return "".join(f"{row}\n" for row in rows).encode()


def trials(count, attacks):
    """(number, label, attack): every third is bona fide."""
    for n in range(count):
        yield (n, "spoof", attacks[n % 3 - 1]) if n % 3 else (n, "bonafide", "-")
