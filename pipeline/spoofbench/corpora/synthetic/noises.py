"""Kinds of background noise: steady and changing, tonal and broad, dull and bright."""

from collections.abc import Callable

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.corpora.synthetic.signals import SAMPLE_RATE, at_level, shaped_noise, wander
from spoofbench.corpora.synthetic.voice import Speaker, utterance

CROWD_SIZE = 4


def fan(count: int, rng: np.random.Generator) -> Floats:
    corner = rng.uniform(300, 900)
    air = shaped_noise(count, rng, lambda hertz: 1 / (hertz + corner))
    return air + 0.5 * _harmonics(np.full(count, rng.uniform(45, 120)), rng)


def traffic(count: int, rng: np.random.Generator) -> Floats:
    corner = rng.uniform(80, 250)
    tyres = shaped_noise(count, rng, lambda hertz: 1 / (hertz + corner))
    engine = _harmonics(rng.uniform(35, 70) * (1 + 0.1 * wander(count, 0.7, rng)), rng)
    return (tyres + 0.4 * engine) * (0.6 + np.abs(wander(count, 0.6, rng)))


def rain(count: int, rng: np.random.Generator) -> Floats:
    corner = rng.uniform(1000, 3000)
    hiss = shaped_noise(count, rng, lambda hertz: (hertz + 200) / (hertz + corner) ** 1.5)
    return hiss * (1 + 2 * _impacts(count, rng.uniform(30, 80), 0.004, rng))


def keyboard(count: int, rng: np.random.Generator) -> Floats:
    centre = rng.uniform(1500, 3500)
    clack = shaped_noise(count, rng, lambda hertz: 1 / (1 + np.abs(hertz - centre) / 800))
    return clack * (0.04 + _impacts(count, rng.uniform(6, 11), 0.012, rng))


def crowd(count: int, rng: np.random.Generator) -> Floats:
    talk = 0.2 * shaped_noise(count, rng, lambda hertz: 1 / (hertz + 400))
    for _ in range(CROWD_SIZE):
        voice = at_level(utterance(Speaker.draw(rng), rng), 0)
        talk += np.roll(np.resize(voice, count), rng.integers(count))
    return talk


def _harmonics(pitch_hz: Floats, rng: np.random.Generator) -> Floats:
    phase = 2 * np.pi * np.cumsum(pitch_hz / SAMPLE_RATE)
    tones = np.zeros(len(phase))
    for number in range(1, 6):
        tones += rng.uniform(0.3, 1) / number * np.sin(number * phase + rng.uniform(0, 2 * np.pi))
    return at_level(tones, 0)


def _impacts(
    count: int, per_second: float, decay_seconds: float, rng: np.random.Generator
) -> Floats:
    """An envelope of sudden onsets that die away."""
    decay = np.exp(-np.arange(0, 6, 1 / (decay_seconds * SAMPLE_RATE)))
    envelope = np.zeros(count + len(decay))
    for start in rng.integers(count, size=round(per_second * count / SAMPLE_RATE)):
        envelope[start : start + len(decay)] += rng.uniform(0.3, 1) * decay
    return envelope[:count]


NOISES: dict[str, Callable[[int, np.random.Generator], Floats]] = {
    "crowd": crowd,
    "fan": fan,
    "keyboard": keyboard,
    "rain": rain,
    "traffic": traffic,
}
