from itertools import groupby

import numpy as np
import pytest

from spoofbench.config.conditions import parse_step
from support.channels import degrade, hiss


def loss(**settings):
    return {"packet_loss": settings}


@pytest.mark.parametrize(("rate", "burst"), [(0.05, None), (0.3, None), (0.1, 4), (0.5, 1.5)])
def test_measured_rate_and_burst_length(rate, burst):
    source = hiss(16 * 60_000)
    output, record = degrade(loss(rate=rate, burst_packets=burst, packet_ms=1), source)
    lost = ~output.reshape(-1, 16).any(axis=1)
    assert lost.mean() == record["packet_loss_measured_rate"] == pytest.approx(rate, rel=0.08)
    runs = [len(list(run)) for is_lost, run in groupby(lost) if is_lost]
    assert np.mean(runs) == pytest.approx(burst or 1 / (1 - rate), rel=0.06)


def test_short_clips_lose_the_same_share():
    written, source = loss(rate=0.2, burst_packets=20), hiss(640)
    shares = [np.mean(degrade(written, source, clip_id=str(i))[0] == 0) for i in range(600)]
    assert np.mean(shares) == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_the_recorded_gaps_are_all_that_changed(rate):
    source = hiss(rate + 7)
    output, record = degrade(loss(rate=0.5), source, rate)
    expected = source.copy()
    for gap in record["packet_loss_gaps"].split():
        start, end = map(int, gap.split(":"))
        assert start % (rate // 50) == 0
        expected[start:end] = 0
    assert np.array_equal(output, expected)


def test_repeating_fills_a_gap_with_the_last_packet_received():
    source = hiss(320 * 100)
    silent, repeated = (
        degrade(loss(rate=0.4, concealment=how), source)[0].reshape(-1, 320)
        for how in ("silence", "repeat")
    )
    last = np.zeros(320)
    for arrived, played in zip(silent, repeated, strict=True):
        last = arrived if arrived.any() else last
        assert np.array_equal(played, last)


def test_a_sweep_is_paired():
    light, heavy = (degrade(loss(rate=rate), hiss(64000))[0] == 0 for rate in (0.1, 0.3))
    assert light.any() and heavy[light].all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"rate": 10}, "rate"), ({"rate": 0.8, "burst_packets": 2}, "above 4")],
)
def test_impossible_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        parse_step(loss(**settings))
