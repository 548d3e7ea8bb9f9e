"""The audit's cues: simple measurements of a clip that a detector could use as shortcuts.

They are chosen independently of what `prepare` removes. Otherwise the audit could never fail.
"""

from itertools import pairwise
from typing import NamedTuple


class Cue(NamedTuple):
    name: str
    unit: str = ""
    is_trait: bool = False
    """Whether it may be a real trait of synthesis. Other cues are inaudible or due to recording."""
    is_signed: bool = False
    """Whether only the direction counts, because the magnitude is a separate cue."""
    weight: int = 1
    """The cue's relative share of the false alarm rate."""


# The weight of a well-known shortcut. With it, a few dozen clips are enough to show a leak.
KNOWN = 8
BAND_EDGES_HZ = (5, 20, 40, 60, 80, 120, 200, 400, 800, 1600, 3200, 4800, 6400)
# A noise floor this far under the speech is hardly heard. A louder one may be a vocoder's.
FAINT_DB = -45
# Below this frequency there is hum and rumble, but almost no speech.
LOWEST_VOICE_HZ = 80
BANDS = {f"band_{low}_{high}_db": (low, high) for low, high in pairwise(BAND_EDGES_HZ)}
LOW_BANDS = [cue for cue, (_, high) in BANDS.items() if high <= LOWEST_VOICE_HZ]

# The cues that are measured on the samples.
CUES = {
    "duration_s": Cue("duration", "s", weight=KNOWN),
    "leading_silence_s": Cue("leading silence", "s", weight=KNOWN),
    "trailing_silence_s": Cue("trailing silence", "s", weight=KNOWN),
    "level_dbfs": Cue("level", "dBFS", weight=KNOWN),
    "bandwidth_hz": Cue("bandwidth", "Hz", weight=KNOWN),
    "offset_db": Cue("constant offset", "dB", weight=KNOWN),
    "peak_dbfs": Cue("peak level", "dBFS"),
    "digital_silence_share": Cue("digital silence"),
    "start_edge_db": Cue("fade or click at the start", "dB"),
    "end_edge_db": Cue("fade or click at the end", "dB"),
    "clipped_share": Cue("clipping"),
    "faint_floor_db": Cue("faint noise floor", "dB"),
    "skew": Cue("waveform skew", is_signed=True),
    **{
        cue: Cue(f"energy at {low}-{high} Hz", "dB", is_trait=cue not in LOW_BANDS)
        for cue, (low, high) in BANDS.items()
    },
    "band_treble_db": Cue(f"energy above {BAND_EDGES_HZ[-1]} Hz", "dB", is_trait=True),
    "band_top_db": Cue("energy at the top of the band", "dB"),
    "band_last_db": Cue("energy in the last 1 % of the band", "dB"),
    "noise_floor_db": Cue("noise floor in pauses", "dB", is_trait=True),
    "tilt_db": Cue("spectral tilt", "dB per octave", is_trait=True),
    "asymmetry": Cue("waveform asymmetry", is_trait=True),
    "kurtosis": Cue("waveform kurtosis", is_trait=True),
    "slow_modulation_db": Cue("modulation at 2-8 Hz", "dB", is_trait=True),
    "fast_modulation_db": Cue("modulation at 8-25 Hz", "dB", is_trait=True),
}
SPLICE_CUES = {
    "joins": Cue("number of joins", weight=KNOWN),
    "one_speaker": Cue("change of speaker", weight=KNOWN),
}
# `CUES`, plus the cues that are read from the manifest.
EVERY_CUE = {**CUES, "padded_share": Cue("padding", weight=KNOWN), **SPLICE_CUES}
