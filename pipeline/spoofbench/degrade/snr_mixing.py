"""Adds noise so that the SNR is exact for the stored 16-bit samples."""

import math
from dataclasses import dataclass

import numpy as np

from spoofbench.audio.pcm import FULL_SCALE, PEAK, Floats, Pcm, Whole, exact_dot

# This is 0.002 dB, well inside the promised 0.05 dB.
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
    """The energy of the mixture minus the speech, rounding included, before `output_gain`."""


class Mixer:
    """Finds the noise gain that gives the SNR after rounding, which itself adds noise energy."""

    def __init__(self, speech: Whole, noise: Pcm) -> None:
        self.speech, self.noise = speech.astype(np.float64, copy=False), noise.astype(np.float64)
        self.speech_energy = exact_dot(self.speech, self.speech)
        self._unit_energy, self._output_gain = exact_dot(self.noise, self.noise), 1.0

    def mix(self, noise_energy: float) -> Mixture:
        """Add the noise at the level where it has this energy. The sum is scaled, never clipped."""
        if not self._unit_energy or not noise_energy > 0:
            raise ValueError("silence has no SNR. Put the noise before the step that silences it.")
        noise_gain = math.sqrt(noise_energy / self._unit_energy)
        # Sums are exact up to 2^53. A mixture with more energy is far past full scale anyway.
        self._output_gain = min(1.0, PEAK * math.sqrt(len(self.speech) / noise_energy))
        while True:
            rounded, noise_gain, reached = self._solve(noise_gain, noise_energy)
            top, bottom = int(rounded.max()), int(rounded.min())
            if top <= PEAK and bottom >= -FULL_SCALE:
                return Mixture(rounded.astype(np.int16), self._output_gain, noise_gain, reached)
            self._output_gain *= (PEAK - 1) / max(top, -bottom)

    def _attempt(self, noise_gain: float) -> tuple[Floats, float]:
        """The rounded mixture, and the energy of the noise in it."""
        gain = self._output_gain
        mixture = self.noise * noise_gain
        mixture += self.speech
        if gain != 1:
            mixture *= gain
        np.rint(mixture, out=mixture)
        total, shared = exact_dot(mixture, mixture), exact_dot(mixture, self.speech)
        if gain == 1:
            return mixture, float(total - 2 * shared + self.speech_energy)
        return mixture, total / (gain * gain) - 2 * shared / gain + self.speech_energy

    def _solve(self, noise_gain: float, target: float) -> tuple[Floats, float, float]:
        for _ in range(RESCALING_TRIES):
            mixture, reached = self._attempt(noise_gain)
            if abs(reached - target) <= ENERGY_TOLERANCE * target:
                return mixture, noise_gain, reached
            noise_gain *= math.sqrt(target / reached) if reached > 0 else 2
        return self._bisect(noise_gain, target)

    def _bisect(self, high: float, target: float) -> tuple[Floats, float, float]:
        """Bisect on the gain. The energy rises in jumps, so then raise only some samples."""
        low = 0.0
        while self._attempt(high)[1] < target:
            high *= 2
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            if self._attempt(middle)[1] < target:
                low = middle
            else:
                high = middle
        (mixture, reached), (louder, _) = self._attempt(low), self._attempt(high)
        moved = np.flatnonzero(mixture != louder)
        if len(moved):
            scaled = self.speech[moved] * self._output_gain
            steps = np.square(louder[moved] - scaled) - np.square(mixture[moved] - scaled)
            energies = reached + np.cumsum(steps) / (self._output_gain * self._output_gain)
            last = int(np.argmin(np.abs(energies - target)))
            mixture[moved[: last + 1]] = louder[moved[: last + 1]]
            reached = float(energies[last])
        return mixture, high, reached
