"""Ten kinds of degradation at five severities. Frozen: a change here is a new suite."""

from typing import Any

from spoofbench.degrade.suites.suite import Chain, Suite, codec


def _noise(source: str, snr_db: float) -> dict[str, Any]:
    # By the active level, so that a corpus's pauses do not decide how loud the noise is.
    return {"noise": {"source": source, "snr_db": snr_db, "level": "active"}}


def _room(rt60_seconds: float, drr_db: float) -> dict[str, Any]:
    return {"reverb": {"rt60_seconds": rt60_seconds, "drr_db": drr_db}}


def _loss(rate: float) -> dict[str, Any]:
    return {"packet_loss": {"rate": rate, "burst_packets": 2, "concealment": "repeat"}}


def _line(*codecs: dict[str, Any]) -> Chain:
    return [{"telephone": {}}, *codecs]


def _call(snr_db: float, kbps: float, loss: float) -> Chain:
    return [_noise("ambient", snr_db), {"noise_suppression": {}}, codec("opus", kbps), _loss(loss)]


def _far_field(rt60_seconds: float, drr_db: float, snr_db: float, kbps: float) -> Chain:
    return [_room(rt60_seconds, drr_db), _noise("ambient", snr_db), codec("mp3", kbps)]


ROBUST_1 = Suite(
    {
        "ambient": [[_noise("ambient", snr_db)] for snr_db in (30, 15, 8, 2, -4)],
        "babble": [[_noise("babble", snr_db)] for snr_db in (30, 15, 9, 4, 0)],
        "reverb": [[_room(*room)] for room in ((0.2, 15), (0.4, 8), (0.6, 4), (0.8, 1), (1.2, -2))],
        "bandwidth": [
            [{"lowpass": {"cutoff_hz": hertz}}] for hertz in (6000, 3000, 1600, 1000, 500)
        ],
        "opus": [
            [codec("opus", kbps)] * times
            for kbps, times in ((24, 1), (12, 1), (6, 1), (6, 3), (4, 6))
        ],
        "telephone": [
            [codec("g722")],
            _line(codec("g711_mulaw")),
            _line(codec("gsm")),
            _line(codec("g726", 16), codec("gsm")),
            _line(*[codec("g726", 16), codec("gsm")] * 4),
        ],
        "packet_loss": [[_loss(rate)] for rate in (0.02, 0.08, 0.16, 0.28, 0.4)],
        "clipping": [[{"clipping": {"fraction": share}}] for share in (0.005, 0.05, 0.2, 0.5, 0.9)],
        "call": [
            _call(*each)
            for each in ((30, 32, 0.01), (20, 20, 0.03), (15, 12, 0.06), (10, 8, 0.1), (5, 6, 0.15))
        ],
        "far_field": [
            _far_field(*each)
            for each in (
                (0.2, 15, 35, 64),
                (0.3, 10, 25, 48),
                (0.4, 6, 18, 32),
                (0.6, 4, 12, 24),
                (0.8, 2, 6, 16),
            )
        ],
    },
    "Ten kinds of degradation, each at five severities that were chosen by measured "
    "intelligibility. Both classes are degraded alike.",
)
