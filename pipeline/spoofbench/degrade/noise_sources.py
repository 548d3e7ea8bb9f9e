"""Stretches of noise to mix in: recorded, coloured, ambient or babble."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from spoofbench.audio.pcm import FULL_SCALE, Floats, Pcm, active_power, energy, quantise
from spoofbench.degrade.step import Context

# A crop this far (20 dB) below its recording's mean power is a pause in it, not the noise.
SILENT_POWER_RATIO = 100
OFFSET_DRAWS = 50
# Below this, pink and brown noise would spend their power where nothing is heard.
LOWEST_HZ = 20
# Synthetic noise is rounded to 16 bits at this RMS, before it is scaled to its SNR.
WORKING_RMS = 3000.0
# Ambient noise is shaped at octaves from here up. Amplitudes are drawn from these ranges.
AMBIENT_LOWEST_HZ = 62.5
AMBIENT_FALL_PER_OCTAVE, AMBIENT_RIPPLE, AMBIENT_SWELL = (0.45, 0.8), (0.5, 1.0), (0.4, 1.0)
AMBIENT_SWELL_SECONDS = 0.25


@dataclass(frozen=True)
class NoiseCrop:
    samples: Pcm
    noise_id: str
    category: str
    offset: int


def looped(samples: Pcm, offset: int, count: int) -> Pcm:
    return np.resize(np.roll(samples, -offset), count)


def recorded(
    count: int, categories: Sequence[str], rng: np.random.Generator, context: Context
) -> NoiseCrop:
    bank = context.banks["noise"]
    recordings = bank.recordings(categories)
    row = recordings[rng.integers(len(recordings))]
    length = row["num_samples"]
    if length < count:
        offset = int(rng.integers(length))
        return NoiseCrop(looped(bank.read(row), offset, count), row["id"], row["category"], offset)
    for _ in range(OFFSET_DRAWS):
        offset = int(rng.integers(length - count + 1))
        samples = bank.read(row, offset, count)
        if energy(samples) * length * SILENT_POWER_RATIO >= row["energy"] * count:
            break
    else:
        offset = min(max(row["peak_at"] - count // 2, 0), length - count)
        samples = bank.read(row, offset, count)
    return NoiseCrop(samples, row["id"], row["category"], offset)


def _shaped_noise(
    count: int, rng: np.random.Generator, sample_rate: int, gain_at: Callable[[Floats], Floats]
) -> Floats:
    """Gaussian noise with a shaped spectrum. `gain_at` maps frequencies in Hz to amplitudes."""
    size = 1 << max(count - 1, 255).bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(size))
    spectrum *= gain_at(np.arange(size // 2 + 1, dtype=np.float64) * (sample_rate / size))
    return np.fft.irfft(spectrum, size)[:count]


def _slope(colour: str, hertz: Floats) -> Floats:
    falling = np.sqrt(hertz) if colour == "pink" else hertz
    return np.divide(1, falling, out=np.zeros_like(falling), where=hertz >= LOWEST_HZ)


def coloured(colour: str, count: int, rng: np.random.Generator, sample_rate: int) -> NoiseCrop:
    if colour == "white":
        signal = rng.standard_normal(count)
    else:
        signal = _shaped_noise(count, rng, sample_rate, partial(_slope, colour))
    return NoiseCrop(at_working_level(signal), colour, colour, 0)


def ambient(count: int, rng: np.random.Generator, sample_rate: int) -> NoiseCrop:
    """Synthetic background noise, with a random falling spectrum and a slowly varying level."""
    octaves = AMBIENT_LOWEST_HZ * (1 << np.arange(11))
    falling = np.cumprod(np.full(len(octaves), rng.uniform(*AMBIENT_FALL_PER_OCTAVE)))
    heights = falling * rng.uniform(*AMBIENT_RIPPLE, len(octaves))
    signal = _shaped_noise(
        count, rng, sample_rate, lambda hz: np.interp(hz, [LOWEST_HZ, *octaves], [0, *heights])
    )
    hop = round(AMBIENT_SWELL_SECONDS * sample_rate)
    knots = np.arange(0, count + hop, hop)
    signal *= np.interp(np.arange(count), knots, rng.uniform(*AMBIENT_SWELL, len(knots)))
    return NoiseCrop(at_working_level(signal), "ambient", "ambient", 0)


def babble(count: int, talkers: int, rng: np.random.Generator, context: Context) -> NoiseCrop:
    """Other speakers at equal active level. The id lists each one's clip and offset."""
    if context.talkers is None:
        raise ValueError("babble needs the other clips of the split.")
    signal = np.zeros(count)
    parts = []
    for clip_id, samples in context.talkers.others(context.clip_id, talkers, rng):
        offset = int(rng.integers(len(samples)))
        if not looped(samples, offset, count).any():
            offset = int(np.flatnonzero(samples)[0])
        level = math.sqrt(active_power(samples, context.sample_rate))
        signal += looped(samples, offset, count) / level
        parts.append(f"{clip_id}@{offset}")
    return NoiseCrop(at_working_level(signal), " ".join(parts), "babble", 0)


def at_working_level(signal: Floats) -> Pcm:
    rms = math.sqrt(float(np.square(signal).sum()) / len(signal))
    return quantise(signal * (WORKING_RMS / FULL_SCALE / (rms or 1)))[0]
