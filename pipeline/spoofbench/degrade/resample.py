"""Resample to a lower rate and back."""

import numpy as np
from pydantic import Field

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.audio.resample import resample
from spoofbench.degrade.step import Context, Record, Step, hertz_label


class Resample(Step):
    key = "resample"
    sweeps = ("rate_hz",)

    rate_hz: int = Field(ge=1000, description="The sample rate to pass through.")

    def check(self, sample_rate: int) -> None:
        if self.rate_hz >= sample_rate:
            raise ValueError(
                f"passing through {self.rate_hz} Hz takes nothing from audio at {sample_rate} Hz. "
                "Use a lower 'rate_hz'."
            )

    def default_name(self) -> str:
        return f"resample_{self.rate_hz}hz"

    def label(self) -> str:
        return f"resample {hertz_label(self.rate_hz)}"

    def describe(self) -> str:
        return f"resampling to {self.rate_hz} Hz and back"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        lowered = resample_whole(pcm.to_float(samples), context.sample_rate, self.rate_hz)
        restored = resample_whole(lowered, self.rate_hz, context.sample_rate)
        result, gain = pcm.quantise(restored[: len(samples)])
        return result, {"resample_hz": self.rate_hz, "output_gain": gain}


def resample_whole(signal: Floats, rate: int, new_rate: int) -> Floats:
    """Resample with the length rounded up, so that a round trip is never short."""
    if rate == new_rate:
        return signal
    count = -(-len(signal) * new_rate // rate)
    return resample(np.pad(signal, (0, rate // new_rate + 1)), rate, new_rate)[:count]
