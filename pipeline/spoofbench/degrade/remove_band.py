"""Remove one band and restore the level, so that only the band is missing."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.degrade.band_filter import Cutoff, band_taps
from spoofbench.degrade.bandpass import Bandpass
from spoofbench.degrade.convolve import convolve
from spoofbench.degrade.highpass import Highpass
from spoofbench.degrade.step import Context, Record, Step, number_name

# If a clip lies wholly in the band, a larger gain would only amplify the filter's leakage.
MOST_GAIN = 10.0


class RemoveBand(Step):
    key = "remove_band"
    sweeps = ("low_hz", "high_hz")

    low_hz: Cutoff = Field(description="The lower edge, which is 6 dB down.")
    high_hz: Cutoff = Field(description="The upper edge. It may be half the sample rate.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low_hz >= self.high_hz:
            raise ValueError("'high_hz' must be above 'low_hz'.")
        return self

    def _removed(self, sample_rate: int) -> Bandpass | Highpass:
        if 2 * self.high_hz == sample_rate:
            return Highpass(cutoff_hz=self.low_hz)
        return Bandpass(low_hz=self.low_hz, high_hz=self.high_hz)

    def check(self, sample_rate: int) -> None:
        try:
            self._removed(sample_rate).check(sample_rate)
        except ValueError:
            raise ValueError(
                f"the band from {self.low_hz:g} to {self.high_hz:g} Hz has no room for its slopes. "
                "Put 'high_hz' at least 11 % above 'low_hz', and either at half the sample rate "
                f"({sample_rate / 2:g} Hz) or at least 5 % below that."
            ) from None

    def default_name(self) -> str:
        return f"without_{number_name(self.low_hz)}_{number_name(self.high_hz)}hz"

    def label(self) -> str:
        return f"without {self.low_hz:g} to {self.high_hz:g} Hz"

    def describe(self) -> str:
        return f"removal of {self.low_hz:g} to {self.high_hz:g} Hz, with the RMS level restored"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        removed, signal = self._removed(context.sample_rate), pcm.to_float(samples)
        taps = band_taps(*removed.band, removed.transition, context.sample_rate)
        rest = signal - convolve(signal, taps)
        # Energies of whole numbers are exact, and so the same on every CPU.
        rounded, fitted = pcm.quantise(rest)
        gain = min(fitted * math.sqrt(pcm.energy(samples) / max(pcm.energy(rounded), 1)), MOST_GAIN)
        result, output_gain = pcm.quantise(rest * gain)
        return result, {"remove_band_gain": gain, "output_gain": output_gain}
