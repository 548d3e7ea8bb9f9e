"""RawBoost (Tak et al., ICASSP 2022): convolutive, impulsive and stationary noise.

The ranges are the authors' defaults.
"""

import math

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.degrade.convolve import convolve
from spoofbench.degrade.step import Context, Record, Step
from spoofbench.vocoders.framing import power

NOTCHES = 5
CENTRE_HZ, WIDTH_HZ, TAPS = (20, 8000), (100, 1000), (10, 100)
EDGE_HZ = 0.001
RESPONSE_POINTS = 1024
POWERS = 5
HARMONIC_GAIN_DB = (-20, -5)
MOST_IMPULSES, IMPULSE_GAIN = 0.1, 2
SNR_DB = (10, 40)
CONVOLUTIVE, IMPULSIVE, STATIONARY = PARTS = ("convolutive", "impulsive", "stationary")
ALGORITHMS = {
    1: (CONVOLUTIVE,),
    2: (IMPULSIVE,),
    3: (STATIONARY,),
    4: PARTS,
    5: (CONVOLUTIVE, IMPULSIVE),
    6: (CONVOLUTIVE, STATIONARY),
    7: (IMPULSIVE, STATIONARY),
    8: (CONVOLUTIVE, IMPULSIVE),
}
IN_PARALLEL = 8


class RawBoost(Step):
    key = "rawboost"
    sweeps = ("algorithm",)

    algorithm: int = Field(
        5,
        ge=1,
        le=8,
        description="1: convolutive, 2: impulsive, 3: stationary noise. In series, 4: all three, "
        "5: 1 and 2, 6: 1 and 3, 7: 2 and 3. 8: the sum of 1 and 2.",
    )

    def default_name(self) -> str:
        return f"rawboost_{self.algorithm}"

    def label(self) -> str:
        return f"RawBoost {self.algorithm}"

    def describe(self) -> str:
        parts = (" plus " if self.algorithm == IN_PARALLEL else ", ").join(self._parts)
        return f"RawBoost's algorithm {self.algorithm} ({parts} noise)"

    @property
    def _parts(self) -> tuple[str, ...]:
        return ALGORITHMS[self.algorithm]

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        # One generator per part, so that algorithms with a part in common are paired.
        filters, impulses, hiss = rng.spawn(len(PARTS))
        signal = dry = pcm.to_float(samples)
        record: Record = {"rawboost_algorithm": self.algorithm}
        gain = 1.0
        if CONVOLUTIVE in self._parts:
            signal, gain = _within_full_scale(convolutive(signal, filters, context.sample_rate))
        if IMPULSIVE in self._parts:
            share = record["rawboost_impulse_share"] = impulses.uniform(0, MOST_IMPULSES)
            if self.algorithm == IN_PARALLEL:
                signal = signal + _within_full_scale(impulsive(dry, share, impulses))[0]
                gain = 1.0
            else:
                signal = impulsive(signal, share, impulses)
            signal, fit = _within_full_scale(signal)
            gain *= fit
        if STATIONARY in self._parts:
            snr_db = record["rawboost_snr_db"] = hiss.uniform(*SNR_DB)
            signal = stationary(signal, snr_db, hiss, context.sample_rate)
        result, fit = pcm.quantise(signal)
        return result, {**record, "output_gain": gain * fit}


def _within_full_scale(signal: Floats) -> tuple[Floats, float]:
    gain = 1 / max(float(np.abs(signal).max()), 1.0)
    return signal * gain, gain


def band_stop(low_hz: float, high_hz: float, count: int, rate: int) -> Floats:
    """The Hamming-windowed taps of a band-stop filter. `count` must be odd."""
    places = np.arange(count) - count // 2
    low, high = (
        2 * hertz / rate * np.sinc(2 * hertz / rate * places) for hertz in (low_hz, high_hz)
    )
    # Rounded, because the last bit of a sine varies between CPUs.
    return np.round(((places == 0) - high + low) * np.hamming(count), 9)


def random_filter(gain_db: float, rng: np.random.Generator, rate: int) -> Floats:
    """Notches in series, with `gain_db` as the peak of their response."""
    taps, top = np.ones(1), rate / 2
    for _ in range(NOTCHES):
        centre = rng.uniform(CENTRE_HZ[0], min(CENTRE_HZ[1], top))
        half_width, count = rng.uniform(*WIDTH_HZ) / 2, int(rng.integers(*TAPS)) | 1
        low, high = max(centre - half_width, EDGE_HZ), min(centre + half_width, top - EDGE_HZ)
        taps = convolve(np.pad(taps, (0, count - 1)), band_stop(low, high, count, rate), 0)
    peak = float(power(np.fft.rfft(taps, RESPONSE_POINTS)).max())
    return taps * math.sqrt(pcm.power_ratio(gain_db) / peak)


def convolutive(signal: Floats, rng: np.random.Generator, rate: int) -> Floats:
    total, raised = convolve(signal, random_filter(0, rng, rate)), signal
    for _ in range(POWERS - 1):
        raised = raised * signal
        total += convolve(raised, random_filter(rng.uniform(*HARMONIC_GAIN_DB), rng, rate))
    return total - total.mean()


def impulsive(signal: Floats, share: float, rng: np.random.Generator) -> Floats:
    chosen = rng.choice(len(signal), int(len(signal) * share), replace=False)
    first, second = rng.uniform(-1, 1, (2, len(chosen)))
    result = signal.copy()
    result[chosen] *= 1 + IMPULSE_GAIN * first * second
    return result


def stationary(signal: Floats, snr_db: float, rng: np.random.Generator, rate: int) -> Floats:
    noise = convolve(rng.standard_normal(len(signal)), random_filter(0, rng, rate))
    ratio = float(np.square(signal).sum() / np.square(noise).sum())
    return signal + noise * math.sqrt(ratio / pcm.power_ratio(snr_db))
