"""Gives every class the same bandwidth limit, below the edges that resamplers and codecs leave."""

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.degrade.band_filter import band_taps
from spoofbench.degrade.convolve import convolve
from spoofbench.degrade.step import Context, Record, Step, hertz_label, number_name

# A share of the sample rate: 7 kHz at 16 kHz. Common resamplers are flat up to there.
DEFAULT_SHARE = 7 / 16
TRANSITION = 0.02
# The cutoff is drawn from this many values, so that their filters fit in a cache.
DRAWN_CUTOFFS = 50


class BandLimit(Step):
    key = "band_limit"
    sweeps = ("cutoff_hz",)

    cutoff_hz: float | None = Field(
        None, ge=1000, description="Default: 7/16 of the sample rate, which is 7 kHz at 16 kHz."
    )
    spread: float = Field(
        0.07,
        ge=0,
        le=0.5,
        description="Each clip's cutoff is drawn from this share below `cutoff_hz`. With 0, the "
        "measured edge still moves a little with how much treble a class has.",
    )

    def cutoff_at(self, sample_rate: int) -> float:
        return self.cutoff_hz or DEFAULT_SHARE * sample_rate

    def check(self, sample_rate: int) -> None:
        if self.cutoff_at(sample_rate) > (highest := int(sample_rate / (2 + TRANSITION))):
            raise ValueError(f"at {sample_rate} Hz, 'cutoff_hz' can be at most {highest}.")

    def default_name(self) -> str:
        return "band_limit" + (f"_{number_name(self.cutoff_hz)}hz" if self.cutoff_hz else "")

    def label(self) -> str:
        return f"band limit {hertz_label(self.cutoff_hz)}" if self.cutoff_hz else "band limit"

    def describe(self) -> str:
        edge = f"{self.cutoff_hz:g} Hz" if self.cutoff_hz else "7/16 of the sample rate"
        drawn = f", less a seeded draw of up to {100 * self.spread:g} %" if self.spread else ""
        return f"a steep zero-phase band limit at {edge}{drawn}"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        below = self.spread * int(rng.integers(DRAWN_CUTOFFS)) / DRAWN_CUTOFFS
        cutoff = round(self.cutoff_at(context.sample_rate) * (1 - below), 1)
        taps = band_taps(None, cutoff, TRANSITION, context.sample_rate)
        result, gain = pcm.quantise(convolve(pcm.to_float(samples), taps))
        return result, {"band_limit_hz": cutoff, "output_gain": gain}
