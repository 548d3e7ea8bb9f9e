"""A share of the clips noisy, each at an SNR drawn from a grid, sometimes with two noises."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from spoofbench.audio.pcm import FULL_SCALE, Pcm, energy, quantise
from spoofbench.base.schema import NOISE_COLUMNS
from spoofbench.base.settings import as_list
from spoofbench.degrade.noise import AdditiveNoise, SnrDb
from spoofbench.degrade.step import Context, Record

SECOND_NOISE_COLUMNS = ("second_noise_id", "second_noise_offset", "second_noise_gain")


class Mixed(AdditiveNoise):
    key = "mixed"
    sweeps = ("source",)
    seeded_by = ("source",)

    share: float = Field(0.8, gt=0, le=1, description="The chance that a clip is noisy.")
    snr_db: Annotated[list[SnrDb], BeforeValidator(as_list)] = Field(
        [35.0, 30.0, 25.0, 20.0, 15.0, 10.0, 5.0, 0.0, -5.0],
        min_length=1,
        description="The grid that a clip's SNR is drawn from.",
    )
    two_noises: float = Field(
        0.2, ge=0, le=1, description="The chance that a noisy clip gets two, at equal power."
    )

    def default_name(self) -> str:
        return self._name("mixed")

    def describe(self) -> str:
        grid = f"{min(self.snr_db):g} to {max(self.snr_db):g} dB"
        return (
            f"{self._describe(grid)} in {self.share:.0%} of the clips, "
            f"{self.two_noises:.0%} of those with two noises"
        )

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        record: Record = dict.fromkeys((*NOISE_COLUMNS, *SECOND_NOISE_COLUMNS))
        noisy, level, double = rng.random(3)
        if noisy >= self.share:
            return samples, record
        snr_db = self.snr_db[int(level * len(self.snr_db))]
        first = self._draw(len(samples), rng, context)
        if double >= self.two_noises:
            mixture, drawn = next(self._add(samples, first, [snr_db], context))
            return mixture, {**record, **drawn}
        second = self._draw(len(samples), rng, context)
        # Amplify the quieter noise, so that neither loses detail when the sum is rounded.
        energies = energy(first.samples), energy(second.samples)
        gains = [math.sqrt(max(energies) / crop_energy) for crop_energy in energies]
        both, fit = quantise((first.samples * gains[0] + second.samples * gains[1]) / FULL_SCALE)
        mixture, drawn = next(self._add(samples, replace(first, samples=both), [snr_db], context))
        applied = fit * float(drawn["noise_gain"] or 0)
        return mixture, {
            **record,
            **drawn,
            "noise_gain": applied * gains[0],
            "second_noise_id": second.noise_id,
            "second_noise_offset": second.offset,
            "second_noise_gain": applied * gains[1],
        }
