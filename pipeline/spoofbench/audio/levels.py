"""Recordings whose samples are on a wrong scale, and the likely cause."""

import numpy as np

from spoofbench.audio.pcm import FULL_SCALE, Floats, Pcm
from spoofbench.audio.recording import Recording, UnreadableAudio

# A lower peak leaves at most seven of the 65,536 levels, which is under 3 bits.
LEAST_PEAK = 4
# Filters and vocoders overshoot full scale, but not by this factor.
MOST_OVERSHOOT = 100
WIDE_INTEGERS = {"pcm_s32": 32, "pcm_s64": 64}
CAST = (
    "too few levels to hold sound. Most likely, floats from -1 to 1 were cast to integers. "
    "Write the file again from those floats, multiplied by 32767"
)


def peak_of(signal: Floats | Pcm) -> float:
    return max(float(signal.max(initial=0)), -float(signal.min(initial=0)))


def fits_16_bits(signal: Floats) -> bool:
    # In blocks, since a noise recording may take 700 MB.
    blocks = (signal[at : at + 2**20] * FULL_SCALE for at in range(0, len(signal), 2**20))
    return all(np.array_equal(block, np.rint(block)) for block in blocks)


def check_not_cast(recording: Recording) -> None:
    peak = peak_of(recording.samples) * FULL_SCALE
    if 0 < peak < LEAST_PEAK and fits_16_bits(recording.samples * recording.channels):
        raise UnreadableAudio(f"its samples reach only {peak:g} of 32767, {CAST}")


def check_levels(recording: Recording, stored: Pcm) -> None:
    """Refuse speech that is on a wrong scale. `stored` is the recording in 16 bits."""
    source = recording.samples
    if (peak := peak_of(source)) > MOST_OVERSHOOT:
        raise UnreadableAudio(
            f"its samples reach {peak:,.0f} where full scale is 1, so its level is unknown. Write "
            "it again as floats from -1 to 1; for 16-bit values, divide by 32768"
        )
    if peak_of(stored) >= LEAST_PEAK:
        # Floats cast to integers and then amplified give equal clicks. One click is a test signal.
        if 1 < np.count_nonzero(source) < len(source) / 2 and len(np.unique(source)) <= 3:
            raise UnreadableAudio(f"its samples take at most three values, {CAST}")
        return
    if not peak:
        return
    bits = WIDE_INTEGERS.get(recording.codec[:7], 0)
    if bits and peak * 2 ** (bits - 1) <= FULL_SCALE:
        raise UnreadableAudio(
            f"it holds 16-bit values in {bits}-bit integers, so it plays as silence. Write it "
            "again from an int16 array, as in samples.astype('int16')"
        )
    check_not_cast(recording)
    raise UnreadableAudio(
        f"at the benchmark's rate it peaks below {LEAST_PEAK} of 32767, too few levels to hold "
        "sound. If it was scaled down twice, write it again with full scale at 1"
    )
