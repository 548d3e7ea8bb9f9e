"""Room impulse responses: simulate one, find its direct path, measure its decay."""

import math

import numpy as np

from spoofbench.audio.pcm import Floats, power_ratio

FIRST_REFLECTION_SECONDS = 0.003
# The simulated tail ends when it is this far down.
TAIL_DB = 72
DIRECT_PEAK_SECONDS = 0.0005


def simulate(rt60: float, drr_db: float, sample_rate: int, rng: np.random.Generator) -> Floats:
    """Polack's model: the direct sound, then Gaussian noise that falls by 60 dB in `rt60` s."""
    times = np.arange(round(rt60 * TAIL_DB / 60 * sample_rate)) / sample_rate
    # Rounded, because the last bit of a power varies between CPUs.
    response = np.round(rng.standard_normal(len(times)) * 10 ** (-3 * times / rt60), 7)
    response[times < FIRST_REFLECTION_SECONDS] = 0
    response /= math.sqrt(float(np.square(response).sum()) * power_ratio(drr_db))
    response[0] = 1
    return response


def direct_path(response: Floats, sample_rate: int) -> int:
    """The index of the first peak of at least half the maximum. A reflection may be higher."""
    heights = np.abs(response)
    onset = int(np.argmax(heights >= heights.max() / 2))
    return onset + int(heights[onset : onset + round(DIRECT_PEAK_SECONDS * sample_rate)].argmax())


def measure_rt60(response: Floats, sample_rate: int) -> float:
    """T20: a line through Schroeder's decay curve, over the 20 dB that follow the first 5.

    The curve starts after the direct sound. It is 0 for a response with no tail.
    """
    tail = response[round(FIRST_REFLECTION_SECONDS * sample_rate) :]
    remaining = np.cumsum(np.square(tail)[::-1])[::-1]
    total = remaining.max(initial=0)
    fitted = remaining[
        (remaining < total * power_ratio(-5)) & (remaining > total * power_ratio(-25))
    ]
    if len(fitted) < 2 or fitted[0] == fitted[-1]:
        return 0.0
    times = (np.arange(len(fitted)) - (len(fitted) - 1) / 2) / sample_rate
    slope = float((times * 10 * np.log10(fitted)).sum() / np.square(times).sum())
    return round(-60 / slope, 4)
