"""Inputs made by integer arithmetic alone, so that reference values hold on any machine."""

import numpy as np


def spread(count, start):
    """Values in [0, 1) from a Lehmer generator."""
    return np.array([pow(48271, start + n, 2**31 - 1) for n in range(count)]) / 2**31


def scores(count, start, centre):
    """Bell-shaped, and with no ties."""
    return centre + 2 * (spread(4 * count, start).reshape(-1, 4).sum(axis=1) - 2)


def buzz(count=4000):
    """A 16-bit sawtooth in noise."""
    return ((np.arange(count) * 311) % 9000 - 4500 + 1000 * spread(count, 5)).astype(np.int16)
