"""Ten kinds of degradation at five severities. Frozen: a change here is a new suite."""

from typing import Any

from spoofbench.degrade.suites.suite import Chain, Suite, codec


def _noise(source: str, snr_db: float) -> dict[str, Any]:
    # Use the active level, so that a corpus's pauses do not decide how loud the noise is.
    return {"noise": {"source": source, "snr_db": snr_db, "level": "active"}}


def _room(rt60_seconds: float, drr_db: float) -> dict[str, Any]:
    return {"reverb": {"rt60_seconds": rt60_seconds, "drr_db": drr_db}}


def _loss(rate: float) -> dict[str, Any]:
    return {"packet_loss": {"rate": rate, "burst_packets": 3, "concealment": "repeat"}}


def _line(*codecs: dict[str, Any]) -> Chain:
    return [{"telephone": {}}, *codecs]


def _call(snr_db: float, kbps: float, loss: float) -> Chain:
    return [_noise("ambient", snr_db), {"noise_suppression": {}}, codec("opus", kbps), _loss(loss)]


def _far_field(rt60_seconds: float, drr_db: float, snr_db: float, kbps: float) -> Chain:
    return [_room(rt60_seconds, drr_db), _noise("ambient", snr_db), codec("mp3", kbps)]


# RT60 in seconds, and the direct-to-reverberant ratio in dB.
ROOMS = ((0.3, 12), (0.6, 5), (0.8, 0), (1.2, -3), (1.6, -7))
# Bit rate, and how many times it is coded.
OPUS = ((24, 1), (8, 1), (6, 2), (4, 1), (4, 2))
TANDEM = (codec("g726", 16), codec("gsm"))
CALLS = ((40, 32, 0.01), (22, 20, 0.03), (14, 12, 0.07), (8, 8, 0.11), (4, 6, 0.16))
FAR_FIELDS = (
    (0.2, 15, 35, 64),
    (0.4, 8, 22, 48),
    (0.6, 4, 14, 32),
    (0.8, 2, 8, 24),
    (1.0, 0, 3, 16),
)

ROBUST_1 = Suite(
    {
        "ambient": [[_noise("ambient", snr_db)] for snr_db in (35, 15, 7, 2, -3)],
        "babble": [[_noise("babble", snr_db)] for snr_db in (35, 17, 9, 4, 0)],
        "reverb": [[_room(*room)] for room in ROOMS],
        "bandwidth": [[{"lowpass": {"cutoff_hz": hz}}] for hz in (6000, 2400, 1300, 700, 400)],
        "opus": [[codec("opus", kbps)] * times for kbps, times in OPUS],
        "telephone": [
            [codec("g722")],
            [codec("gsm")],
            _line(codec("g711_mulaw")),
            _line(*TANDEM * 3),
            _line(*TANDEM * 8),
        ],
        "packet_loss": [[_loss(rate)] for rate in (0.02, 0.15, 0.3, 0.45, 0.6)],
        "clipping": [[{"clipping": {"fraction": f}}] for f in (0.005, 0.12, 0.35, 0.6, 0.95)],
        "call": [_call(*settings) for settings in CALLS],
        "far_field": [_far_field(*settings) for settings in FAR_FIELDS],
    },
    "Ten kinds of degradation, each at five severities that were chosen by measured "
    "intelligibility. Both classes are degraded alike.",
)
