"""Colours that stay apart for colour-blind readers and in grey print."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's palette, without its yellow. Series also differ in marker and dashes.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vPX"
DASHES = ("-", "--", "-.", ":")
BONAFIDE_COLOUR, SPOOF_COLOUR = SERIES[:2]

HEAT = ((247, 251, 255), (190, 216, 236), (98, 166, 210), (30, 104, 170), (10, 44, 98))
SPECTROGRAM = ((4, 4, 18), (72, 18, 108), (180, 54, 110), (248, 140, 70), (252, 250, 190))
WHITE_TEXT_FROM = 0.64


def ramp(shades: ArrayLike, anchors: tuple[tuple[int, int, int], ...]) -> NDArray[np.uint8]:
    """RGB along a last axis, for shades from 0 to 1."""
    places = np.linspace(0, 1, len(anchors))
    shades = np.asarray(shades, dtype=np.float64)
    channels = [np.interp(shades, places, channel) for channel in zip(*anchors, strict=True)]
    return np.rint(np.stack(channels, axis=-1)).astype(np.uint8)


def heat_colours(shade: float) -> tuple[str, str]:
    """A cell's background, and the colour of text that can be read on it."""
    return f"#{ramp(shade, HEAT).tobytes().hex()}", "#fff" if shade > WHITE_TEXT_FROM else "#111"


def error_shade(rate: float) -> float:
    """An error rate's shade in every heat map, darkest at chance. The root separates low rates."""
    return min(max(2 * rate, 0.0), 1.0) ** 0.5
