"""MP3 by LAME, at a constant bit rate or a constant quality."""

from functools import partial

from spoofbench.audio.pcm import Floats
from spoofbench.degrade.codecs import libav
from spoofbench.degrade.codecs.coder import Coder, Decoded

MPEG_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
MPEG_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
MPEG_2_5 = MPEG_2[:8]
# FFmpeg's unit of quality.
LAMBDA_PER_STEP = 118
_round_trip = partial(
    libav.round_trip, encoder="libmp3lame", decoder="mp3float", sample_format="fltp"
)


def _bit_rates(sample_rate: int) -> tuple[int, ...]:
    """The valid bit rates. LAME accepts any number, and silently uses the nearest of these."""
    if sample_rate >= 32000:
        return MPEG_1
    return MPEG_2 if sample_rate >= 16000 else MPEG_2_5


def _by_quality(signal: Floats, sample_rate: int, quality: float) -> Decoded:
    options = {"flags": "+bitexact+qscale", "global_quality": str(round(quality * LAMBDA_PER_STEP))}
    return _round_trip(signal, sample_rate, 0, options=options)


MP3 = Coder(
    "MP3",
    sample_rates=(8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
    bit_rates=_bit_rates,
    round_trip=_round_trip,
    by_quality=_by_quality,
)
