"""What the filters share: Kaiser-windowed sinc taps, centred so that nothing is delayed."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.degrade.convolve import convolve
from spoofbench.degrade.step import Context, Record, Step

# Kaiser's formulas are approximate: this gives about 85 dB.
STOP_BAND_DB = 86
Cutoff = Annotated[float, Field(ge=20)]


class BandFilter(Step):
    transition: float = Field(
        0.1,
        ge=0.01,
        le=1,
        description="Width of the slope from pass band to stop band, as a fraction of the cutoff.",
    )

    @property
    def band(self) -> tuple[float | None, float | None]:
        """The lower and upper cutoff in Hz, with None for an open side."""
        raise NotImplementedError

    def _record(self) -> Record:
        low, high = self.band
        if low and high:
            return {f"{self.key}_low_hz": low, f"{self.key}_high_hz": high}
        return {f"{self.key}_hz": low or high}

    def check(self, sample_rate: int) -> None:
        low, high = self.band
        half = self.transition / 2
        highest = sample_rate / 2 / (1 + half)
        for cutoff in (low, high):
            if cutoff and cutoff > highest:
                raise ValueError(
                    f"a cutoff of {cutoff:g} Hz and its slope do not fit below half the sample "
                    f"rate of {sample_rate} Hz. Use at most {math.floor(highest)} Hz, a smaller "
                    "'transition' or a higher 'sample_rate'."
                )
        if low and high and low * (1 + half) > high * (1 - half):
            raise ValueError(
                f"nothing passes whole between {low:g} and {high:g} Hz. Put the upper cutoff "
                "further above the lower one, or use a smaller 'transition'."
            )

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        taps = band_taps(*self.band, self.transition, context.sample_rate)
        filtered, gain = pcm.quantise(convolve(pcm.to_float(samples), taps))
        return filtered, {**self._record(), "output_gain": gain}


@lru_cache(maxsize=64)
def band_taps(
    low: float | None,
    high: float | None,
    transition: float,
    rate: int,
    stop_db: float = STOP_BAND_DB,
) -> Floats:
    """A low-pass filter at `high` minus a low-pass filter at `low`."""
    kept = _lowpass_taps(high / rate, transition, stop_db) if high else np.ones(1)
    removed = _lowpass_taps(low / rate, transition, stop_db) if low else np.zeros(1)
    length = max(len(kept), len(removed))
    kept, removed = (np.pad(taps, (length - len(taps)) // 2) for taps in (kept, removed))
    # Rounded, because the last bit of a sine varies between CPUs.
    return np.round(kept - removed, 10)


def _lowpass_taps(cycles_per_sample: float, transition: float, stop_db: float) -> Floats:
    width = 2 * math.pi * cycles_per_sample * transition
    reach = math.ceil((stop_db - 7.95) / (2.285 * width) / 2)
    sinc = np.sinc(2 * cycles_per_sample * np.arange(-reach, reach + 1))
    taps = sinc * np.kaiser(len(sinc), 0.1102 * (stop_db - 8.7))
    return taps / taps.sum()
