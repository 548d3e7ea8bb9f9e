"""Remove hum and rumble below the voice, which rooms have and most synthesis lacks."""

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.degrade.band_filter import band_taps
from spoofbench.degrade.convolve import convolve
from spoofbench.degrade.step import Context, Record, Step, hertz_label, number_name

# A filter lowers all classes equally, so to hide a band it must push it below the 16-bit floor.
STOP_BAND_DB = 124
TRANSITION = 0.2
DEFAULT_CUTOFF_HZ = 90.0


class RemoveRumble(Step):
    key = "remove_rumble"
    sweeps = ("cutoff_hz",)

    cutoff_hz: float = Field(
        DEFAULT_CUTOFF_HZ,
        ge=20,
        le=1000,
        description="It is 6 dB down here, 120 dB down 10 % lower, and flat from 10 % higher.",
    )

    def default_name(self) -> str:
        is_default = self.cutoff_hz == DEFAULT_CUTOFF_HZ
        return "remove_rumble" + ("" if is_default else f"_{number_name(self.cutoff_hz)}hz")

    def label(self) -> str:
        return f"remove rumble, {hertz_label(self.cutoff_hz)}"

    def describe(self) -> str:
        return f"a zero-phase 120 dB high-pass filter at {self.cutoff_hz:g} Hz"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        taps = band_taps(self.cutoff_hz, None, TRANSITION, context.sample_rate, STOP_BAND_DB)
        result, gain = pcm.quantise(convolve(pcm.to_float(samples), taps))
        return result, {"remove_rumble_hz": self.cutoff_hz, "output_gain": gain}
