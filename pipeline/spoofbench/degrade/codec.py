"""Through a real encoder and decoder, in process, with the input's length and timing."""

import math
import re
from typing import Any, ClassVar, cast

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.base.registry import CODERS
from spoofbench.degrade.codecs.coder import Coder, Span
from spoofbench.degrade.resample import resample_whole
from spoofbench.degrade.step import Context, Record, Step, number_name

# Keyed without case or punctuation, so that 'G.711 mu-law' is understood.
SPELLINGS = {
    **{name.replace("_", ""): name for name in CODERS},
    **dict.fromkeys(("mulaw", "ulaw", "g711u", "g711ulaw", "pcmu"), "g711_mulaw"),
    **dict.fromkeys(("alaw", "g711a", "pcma"), "g711_alaw"),
}


class Codec(Step):
    key: ClassVar[str] = "codec"
    sweeps: ClassVar[tuple[str, ...]] = ("name", "kbps")

    name: str = Field(description=f"One of {', '.join(CODERS)}.")
    kbps: float = Field(
        cast(float, None),
        gt=0,
        validate_default=True,
        description="Bit rate in kbit/s. May be left out for a codec that has only one.",
    )

    @field_validator("name")
    @classmethod
    def _known_name(cls, written: str) -> str:
        letters = re.sub(r"[\W_]", "", written.lower())
        if letters == "g711":
            raise ValueError("G.711 has two laws. Write 'g711_mulaw' or 'g711_alaw'.")
        name = SPELLINGS.get(letters, written)
        CODERS.load(name)
        return name

    @field_validator("kbps", mode="before")
    @classmethod
    def _fill_fixed_rate(cls, kbps: Any, info: ValidationInfo) -> Any:
        if kbps is not None:
            return kbps
        if "name" not in info.data:
            # The name is already reported as wrong; a second message would only confuse.
            return 1
        name = info.data["name"]
        if fixed := CODERS.load(name).fixed_kbps:
            return fixed
        raise ValueError(f"{name} needs a bit rate, as in 'kbps: 32'.")

    @property
    def coder(self) -> Coder:
        return CODERS.load(self.name)

    @property
    def portable(self) -> bool:
        return self.coder.portable

    def check(self, sample_rate: int) -> None:
        coded_rate = self.coder.rate_for(sample_rate)
        possible = self.coder.bit_rates(coded_rate)
        if self.kbps not in possible:
            listed = possible if isinstance(possible, Span) else ", ".join(map(str, possible))
            raise ValueError(
                f"{self.name} cannot do {self.kbps:g} kbit/s at {coded_rate} Hz. "
                f"For 'kbps' it takes {listed}."
            )

    def default_name(self) -> str:
        return self.name if self.coder.fixed_kbps else f"{self.name}_{number_name(self.kbps)}kbps"

    def describe(self) -> str:
        return f"{self.coder.title} coding at {self.kbps:g} kbit/s"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        rate = context.sample_rate
        self.check(rate)
        coded_rate = self.coder.rate_for(rate)
        fed, input_gain = pcm.quantise(resample_whole(pcm.to_float(samples), rate, coded_rate))
        decoded = self.coder.round_trip(pcm.to_float(fed), coded_rate, self.kbps)
        restored = resample_whole(decoded.signal, decoded.sample_rate, rate)
        if len(restored) < len(samples):
            raise ValueError(f"{self.name} returned {len(restored)} of {len(samples)} samples.")
        reach = math.ceil(self.coder.delay_doubt_seconds * rate)
        aligned, shift = _align(restored, samples, reach)
        result, gain = pcm.quantise(aligned)
        return result, {
            "codec_name": self.name,
            "codec_kbps": self.kbps,
            "codec_measured_kbps": decoded.kbps,
            "codec_sample_rate": coded_rate,
            "codec_shift": shift,
            "output_gain": input_gain * gain,
        }


def _align(decoded: Floats, samples: Pcm, reach: int) -> tuple[Floats, int]:
    """The stretch most like `samples` that starts within `reach` of 0, and where it starts."""
    if not reach:
        return decoded[: len(samples)], 0
    padded = np.pad(decoded, reach)
    shifts = sorted(range(-reach, reach + 1), key=abs)
    stretches = {shift: padded[reach + shift :][: len(samples)] for shift in shifts}
    best = max(shifts, key=lambda shift: float((stretches[shift] * samples).sum()))
    return stretches[best], best
