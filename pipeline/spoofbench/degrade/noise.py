"""Additive noise at a fixed SNR."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from spoofbench.audio.pcm import Pcm, active_power, decibels, power_ratio
from spoofbench.base.settings import Words
from spoofbench.degrade import noise_sources
from spoofbench.degrade.noise_sources import NoiseCrop
from spoofbench.degrade.snr_mixing import Mixer
from spoofbench.degrade.step import Context, Record, Resource, Step, number_name

SnrDb = Annotated[float, Field(ge=-40, le=80)]


class AdditiveNoise(Step):
    """The base class of the `noise` and `mixed` steps."""

    sweeps_of_lists = ("categories",)

    source: Literal["recorded", "white", "pink", "brown", "babble", "ambient"] = Field(
        "recorded", description="`recorded` draws from the benchmark's `noise`."
    )
    categories: Words = Field(
        [], description="Of recorded noise. Default: all. A list of lists sweeps."
    )
    talkers: int = Field(5, ge=1, le=50, description="Voices in babble.")
    level: Literal["whole", "active"] = Field(
        "whole", description="Whether the SNR is of the whole clip or of its active speech."
    )

    @model_validator(mode="after")
    def _check_categories(self) -> Self:
        if self.categories and self.source != "recorded":
            raise ValueError(f"{self.source} noise has no 'categories'. Remove them.")
        return self

    @property
    def needs(self) -> frozenset[Resource]:
        needed: dict[str, list[Resource]] = {"recorded": ["noise"], "babble": ["talkers"]}
        return frozenset(needed.get(self.source, []))

    @property
    def _qualifiers(self) -> list[str]:
        """The words that distinguish this noise from the default: recorded, whole-clip SNR."""
        kinds: list[str] = self.categories if self.source == "recorded" else [self.source]
        return [*kinds, "active"] if self.level == "active" else kinds

    def _name(self, stem: str) -> str:
        return "_".join([*(re.sub("[^A-Za-z0-9]", "-", word) for word in self._qualifiers), stem])

    def _label(self, amount: str) -> str:
        kind = " ".join(self._qualifiers).replace("_", " ")
        return f"{kind}, {amount}" if kind else amount

    def _describe(self, snr: str) -> str:
        kind = f"{self.source} noise"
        if self.source == "babble":
            kind = f"babble of {self.talkers} other talkers"
        if self.categories:
            kind += f" ({', '.join(self.categories)})"
        return f"{kind} at {snr} {'active-speech' if self.level == 'active' else 'whole-clip'} SNR"

    def _draw(self, count: int, rng: np.random.Generator, context: Context) -> NoiseCrop:
        if self.source == "recorded":
            return noise_sources.recorded(count, self.categories, rng, context)
        if self.source == "babble":
            return noise_sources.babble(count, self.talkers, rng, context)
        if self.source == "ambient":
            return noise_sources.ambient(count, rng, context.sample_rate)
        return noise_sources.coloured(self.source, count, rng, context.sample_rate)

    def _add(
        self, samples: Pcm, noise: NoiseCrop, snrs_db: Iterable[float], context: Context
    ) -> Iterator[tuple[Pcm, Record]]:
        mixer = Mixer(samples, noise.samples)
        whole = mixer.speech_energy
        active = active_power(mixer.speech, context.sample_rate) * len(samples)
        reference = active if self.level == "active" else whole
        for snr_db in snrs_db:
            mixture = mixer.mix(reference / power_ratio(snr_db))
            record: Record = {
                "output_gain": mixture.output_gain,
                "snr_db": snr_db,
                "measured_snr_db": decibels(whole / mixture.noise_energy),
                "active_snr_db": decibels(active / mixture.noise_energy),
                "noise_id": noise.noise_id,
                "noise_category": noise.category,
                "noise_offset": noise.offset,
                "noise_gain": mixture.noise_gain,
            }
            yield mixture.samples, record


class Noise(AdditiveNoise):
    key = "noise"
    sweeps = ("source", "snr_db")
    # The seed omits the SNR, so that a sweep adds the same noise at the same offset at each level.
    seeded_by = ("source",)

    snr_db: SnrDb = Field(description="The signal-to-noise ratio.")

    def default_name(self) -> str:
        return self._name(f"snr_{number_name(self.snr_db)}db")

    def label(self) -> str:
        return self._label(f"SNR {self.snr_db:g} dB")

    def label_alone(self) -> str:
        return self._label(f"{self.snr_db:g} dB")

    def noise_type(self) -> str:
        """A name for the noise, shared by all steps of an SNR sweep."""
        name = " + ".join(self.categories) or self.source
        if self.source == "babble":
            name += f" of {self.talkers}"
        return f"{name} (active level)" if self.level == "active" else name

    def describe(self) -> str:
        return self._describe(f"{self.snr_db:g} dB")

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        return next(self.apply_at([self.snr_db], samples, rng, context))

    def apply_at(
        self, snrs_db: Iterable[float], samples: Pcm, rng: np.random.Generator, context: Context
    ) -> Iterator[tuple[Pcm, Record]]:
        """What this step would give with each of these SNRs in place of its own."""
        return self._add(samples, self._draw(len(samples), rng, context), snrs_db, context)
