"""Convolution that keeps a clip's length and timing."""

import numpy as np

from spoofbench.audio.pcm import Floats
from spoofbench.vocoders.framing import fast_length, product


def convolve(signal: Floats, response: Floats, origin: int | None = None) -> Floats:
    """Filter with `response`. The ends are zero-padded.

    Its tap number `origin` has no delay. The default is the middle one, for a zero-phase filter.
    """
    if origin is None:
        origin = len(response) // 2
    count = len(signal)
    # Taps further from the origin than the clip is long touch no output sample.
    first = max(origin - count, 0)
    response, origin = response[first : origin + count + 1], origin - first
    size = fast_length(count + len(response))
    spectrum = product(np.fft.rfft(signal, size), np.fft.rfft(response, size))
    return np.fft.irfft(spectrum, size)[origin : origin + count]
