"""One-pass forms of the sums in `pcm` and the mixer.

No `fastmath`: each does the plain code's operations in its order, and so gives its bits.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from spoofbench.audio.pcm import Pcm


@njit(cache=True)
def energy(samples: Pcm) -> int:
    total = 0
    for position in range(len(samples)):
        total += samples[position] * samples[position]
    return total


@njit(cache=True)
def frame_energies(samples: Pcm, length: int) -> NDArray[np.int64]:
    energies = np.empty(len(samples) // length, np.int64)
    for frame in range(len(energies)):
        energies[frame] = energy(samples[frame * length : (frame + 1) * length])
    return energies


@njit(cache=True)
def active_frames(energies: NDArray[np.int64], margin: int) -> NDArray[np.bool_]:
    active, count, total = np.empty(len(energies), np.bool_), len(energies), energies.sum()
    while True:
        mean, before = total // max(count, 1), count
        count = total = 0
        for frame in range(len(energies)):
            active[frame] = energies[frame] * margin >= mean
            count += active[frame]
            total += energies[frame] * active[frame]
        if count == before:
            return active


@njit(cache=True)
def rounded_sum(
    speech: Pcm, noise: Pcm, noise_gain: float, output_gain: float
) -> tuple[NDArray[np.int32], int, int]:
    mixture = np.empty(len(speech), np.int32)
    total = shared = 0
    for position in range(len(speech)):
        value = np.int32(np.rint((noise[position] * noise_gain + speech[position]) * output_gain))
        mixture[position] = value
        total += np.int64(value) * value
        shared += np.int64(value) * speech[position]
    return mixture, total, shared
