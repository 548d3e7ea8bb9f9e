"""Adding noise so that the SNR is true of the 16-bit samples that are stored."""

import math
from dataclasses import dataclass

import numpy as np

from spoofbench.pcm import FULL_SCALE, PEAK, Floats, Pcm, exact_dot

# 0.002 dB, well inside the promised 0.05 dB.
ENERGY_TOLERANCE = 0.0005
RESCALING_TRIES = 4
BISECTIONS = 50


@dataclass(frozen=True)
class Mixture:
    samples: Pcm
    """`output_gain * (speech + noise_gain * noise)`, rounded."""
    output_gain: float
    noise_gain: float
    noise_energy: float
    """Of all that differs from the scaled speech, rounding included, at the speech's own scale."""


def mix(speech: Pcm, noise: Pcm, noise_energy: float) -> Mixture:
    """Add `noise` at the level where it has `noise_energy`; scale the sum rather than clip it."""
    clean, added = speech.astype(np.float64), noise.astype(np.float64)
    unit_energy = exact_dot(added, added)
    if not unit_energy or not noise_energy > 0:
        raise ValueError(
            "silence has no SNR. Put the noise before the step that silences the clip."
        )
    noise_gain = math.sqrt(noise_energy / unit_energy)
    solver = _Solver(clean, added)
    while True:
        rounded, noise_gain, energy = solver.solve(noise_gain, noise_energy)
        top, bottom = float(rounded.max()), float(rounded.min())
        if top <= PEAK and bottom >= -FULL_SCALE:
            return Mixture(rounded.astype(np.int16), solver.output_gain, noise_gain, energy)
        solver.output_gain *= (PEAK - 1) / max(top, -bottom)


class _Solver:
    """Finds the noise gain after rounding, which adds an energy of its own to faint noise."""

    def __init__(self, speech: Floats, noise: Floats) -> None:
        self.speech, self.noise, self.output_gain = speech, noise, 1.0
        self.speech_energy = exact_dot(speech, speech)

    def rounded(self, noise_gain: float) -> Floats:
        total = self.noise * noise_gain
        total += self.speech
        if self.output_gain != 1:
            total *= self.output_gain
        return np.rint(total, out=total)

    def noise_energy(self, mixture: Floats) -> float:
        own, shared = exact_dot(mixture, mixture), exact_dot(mixture, self.speech)
        gain = self.output_gain
        if gain == 1:
            return float(own - 2 * shared + self.speech_energy)
        return own / (gain * gain) - 2 * shared / gain + self.speech_energy

    def solve(self, noise_gain: float, target: float) -> tuple[Floats, float, float]:
        for _ in range(RESCALING_TRIES):
            mixture = self.rounded(noise_gain)
            energy = self.noise_energy(mixture)
            if abs(energy - target) <= ENERGY_TOLERANCE * target:
                return mixture, noise_gain, energy
            noise_gain *= math.sqrt(target / energy) if energy > 0 else 2
        return self._bisect(noise_gain, target)

    def _bisect(self, high: float, target: float) -> tuple[Floats, float, float]:
        """Noise with few distinct values gains energy in jumps: take a part of the jump."""
        low = 0.0
        while self.noise_energy(self.rounded(high)) < target:
            high *= 2
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            if self.noise_energy(self.rounded(middle)) < target:
                low = middle
            else:
                high = middle
        mixture, louder = self.rounded(low), self.rounded(high)
        moved = np.flatnonzero(mixture != louder)
        if len(moved):
            scaled = self.speech[moved] * self.output_gain
            steps = np.square(louder[moved] - scaled) - np.square(mixture[moved] - scaled)
            energies = np.cumsum(steps) / (self.output_gain * self.output_gain)
            taken = moved[: np.argmin(np.abs(self.noise_energy(mixture) + energies - target)) + 1]
            mixture[taken] = louder[taken]
        return mixture, high, self.noise_energy(mixture)
