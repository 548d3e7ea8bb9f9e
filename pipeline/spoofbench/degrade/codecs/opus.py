"""Opus by libopus: 20 ms frames, full complexity, constrained variable bit rate."""

from functools import partial

from spoofbench.degrade.codecs import libav
from spoofbench.degrade.codecs.coder import Coder, Span

OPUS = Coder(
    "Opus",
    sample_rates=(8000, 12000, 16000, 24000, 48000),
    bit_rates=lambda sample_rate: Span(4, 256),
    round_trip=partial(
        libav.round_trip,
        encoder="libopus",
        decoder="libopus",
        sample_format="flt",
        options={"vbr": "constrained", "application": "audio", "compression_level": "10"},
    ),
    # The speech layer runs up to 0.1 ms early or late, by the bandwidth that the encoder chooses.
    delay_doubt_seconds=0.000125,
)
