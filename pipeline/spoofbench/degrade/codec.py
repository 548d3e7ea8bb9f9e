"""Passes a clip through a real encoder and decoder, and keeps its length and timing."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.base.errors import examples
from spoofbench.base.registry import CODERS
from spoofbench.degrade.codecs.coder import Coder, Decoded, Span
from spoofbench.degrade.resample import resample_whole
from spoofbench.degrade.step import BatchStep, Input, Record, hertz_label, number_name

# Keyed without case or punctuation, so that 'G.711 mu-law' is understood.
SPELLINGS = {
    **{name.replace("_", ""): name for name in CODERS},
    **dict.fromkeys(("mulaw", "ulaw", "g711u", "g711ulaw", "pcmu"), "g711_mulaw"),
    **dict.fromkeys(("alaw", "g711a", "pcma"), "g711_alaw"),
}
# The limits for one FFmpeg process. It keeps three files open per clip, and macOS allows 256.
BATCH_CLIPS, BATCH_SAMPLES = 64, 8_000_000


class Codec(BatchStep):
    key = "codec"
    sweeps = ("name", "kbps", "quality", "rate_hz")

    name: str = Field(description=f"One of {', '.join(CODERS)}.")
    quality: int | None = Field(
        None,
        ge=0,
        le=9,
        description="For `mp3`, in place of `kbps`: a variable rate, from 0 (best) to 9.",
    )
    kbps: float | None = Field(
        None,
        gt=0,
        validate_default=True,
        description="Bit rate in kbit/s. May be left out for a codec that has only one.",
    )
    rate_hz: int | None = Field(
        None, description="Code at this sample rate, as 8000 for a narrowband call."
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
        if not {"name", "quality"} <= info.data.keys():
            # That setting is already reported as wrong; a second message would only confuse.
            return kbps
        name = info.data["name"]
        coder = CODERS.load(name)
        if info.data["quality"] is not None:
            if not coder.by_quality:
                raise ValueError(f"{name} takes no 'quality'. Give it 'kbps' alone.")
            if kbps is not None:
                raise ValueError("give 'kbps' for a constant rate or 'quality', not both.")
        elif kbps is None and not (kbps := coder.fixed_kbps):
            raise ValueError(f"{name} needs a bit rate, as in 'kbps: 32'.")
        return kbps

    @property
    def coder(self) -> Coder:
        return CODERS.load(self.name)

    @property
    def portable(self) -> bool:
        return self.coder.portable

    def libraries(self) -> dict[str, str]:
        return {"ffmpeg": system.version()} if (system := self.coder.system) else {}

    def _coded_rate(self, sample_rate: int) -> int:
        return self.rate_hz or self.coder.rate_for(sample_rate)

    def check(self, sample_rate: int) -> None:
        coder, coded_rate = self.coder, self._coded_rate(sample_rate)
        if self.rate_hz not in (None, *coder.sample_rates):
            raise ValueError(
                f"{self.name} cannot code at {self.rate_hz} Hz. "
                f"For 'rate_hz' it takes {examples(coder.sample_rates, 10)}."
            )
        possible = coder.bit_rates(coded_rate)
        if self.kbps is not None and self.kbps not in possible:
            listed = possible if isinstance(possible, Span) else ", ".join(map(str, possible))
            narrow = coder.sample_rates[0]
            narrow_can = self.kbps in coder.bit_rates(narrow)
            hint = f" With 'rate_hz: {narrow}' it can." if narrow_can else ""
            raise ValueError(
                f"{self.name} cannot do {self.kbps:g} kbit/s at {coded_rate} Hz. "
                f"For 'kbps' it takes {listed}.{hint}"
            )
        self.libraries()

    def default_name(self) -> str:
        name = f"{self.name}_{self.rate_hz}hz" if self.rate_hz else self.name
        if self.kbps is None:
            return f"{name}_v{self.quality}"
        return name if self.coder.fixed_kbps else f"{name}_{number_name(self.kbps)}kbps"

    def label(self) -> str:
        name = self.coder.short_title or self.coder.title
        if self.rate_hz:
            name += f" {hertz_label(self.rate_hz)}"
        if self.coder.fixed_kbps:
            return name
        rate = f"{self.kbps:g} kbit/s" if self.kbps else f"V{self.quality}"
        return f"{name}, {rate}" if self.rate_hz else f"{name} {rate}"

    def describe(self) -> str:
        rate = f"{self.kbps:g} kbit/s" if self.kbps else f"a variable rate (quality {self.quality})"
        band = f" of {self.rate_hz / 1000:g} kHz audio" if self.rate_hz else ""
        return f"{self.coder.title} coding{band} at {rate}"

    def apply_to_each(self, clips: Iterable[Input]) -> Iterator[tuple[Pcm, Record]]:
        for batch in _batches(clips, BATCH_CLIPS if self.coder.system else 1):
            rate = batch[0].context.sample_rate
            coded_rate = self._coded_rate(rate)
            fed = [
                pcm.quantise(resample_whole(pcm.to_float(clip.samples), rate, coded_rate))
                for clip in batch
            ]
            decoded = self._round_trips([pcm.to_float(each) for each, _ in fed], coded_rate)
            for clip, (_, input_gain), each in zip(batch, fed, decoded, strict=True):
                yield self._restored(clip.samples, rate, each, input_gain)

    def _round_trips(self, signals: list[Floats], rate: int) -> list[Decoded]:
        coder = self.coder
        if self.kbps is None:
            assert coder.by_quality and self.quality is not None
            return [coder.by_quality(signal, rate, self.quality) for signal in signals]
        if coder.system:
            return coder.system.round_trips(signals, rate, self.kbps)
        assert coder.round_trip
        return [coder.round_trip(signal, rate, self.kbps) for signal in signals]

    def _restored(
        self, samples: Pcm, rate: int, decoded: Decoded, input_gain: float
    ) -> tuple[Pcm, Record]:
        restored = resample_whole(decoded.signal, decoded.sample_rate, rate)
        if len(restored) < len(samples):
            raise ValueError(f"{self.name} returned {len(restored)} of {len(samples)} samples.")
        reach = math.ceil(self.coder.delay_doubt_seconds * rate)
        aligned, shift = _align(restored, samples, reach)
        result, gain = pcm.quantise(aligned)
        return result, {
            "codec_name": self.name,
            **({"codec_kbps": self.kbps} if self.kbps else {"codec_vbr_quality": self.quality}),
            "codec_measured_kbps": decoded.kbps,
            "codec_sample_rate": self._coded_rate(rate),
            "codec_shift": shift,
            "output_gain": input_gain * gain,
        }


def _batches(clips: Iterable[Input], most: int) -> Iterator[list[Input]]:
    batch: list[Input] = []
    for clip in clips:
        batch.append(clip)
        if len(batch) == most or sum(len(each.samples) for each in batch) > BATCH_SAMPLES:
            yield batch
            batch = []
    if batch:
        yield batch


def _align(decoded: Floats, samples: Pcm, reach: int) -> tuple[Floats, int]:
    """The stretch most like `samples` that starts within `reach` of 0, and where it starts."""
    if not reach:
        return decoded[: len(samples)], 0
    padded = np.pad(decoded, reach)
    shifts = sorted(range(-reach, reach + 1), key=abs)
    stretches = {shift: padded[reach + shift :][: len(samples)] for shift in shifts}
    best = max(shifts, key=lambda shift: float((stretches[shift] * samples).sum()))
    return stretches[best], best
