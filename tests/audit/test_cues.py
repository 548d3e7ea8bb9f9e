import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers

from spoofbench.audit import cues

RATE = 16_000


def measured(samples, rate=RATE):
    return dict(zip(cues.CUES, cues.measure(np.rint(samples).astype(np.int16), rate), strict=True))


def test_a_tone_between_pauses():
    tone = 16384 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)
    found = measured(np.concatenate([np.zeros(4800), tone, np.zeros(11_300)]))
    assert found["duration_s"] == 32_100 / RATE
    assert found["leading_silence_s"] == pytest.approx(0.3)
    assert found["trailing_silence_s"] == pytest.approx(11_300 / RATE)
    assert found["level_dbfs"] == pytest.approx(10 * np.log10(0.125 * RATE / 32_100), abs=0.01)
    assert 1000 <= found["bandwidth_hz"] <= 1300


def test_silence_need_not_be_digital():
    noise = np.random.default_rng(0).normal(size=RATE)
    found = measured(noise * np.repeat([10, 3000, 3000, 3000, 3000], RATE // 5))
    assert (found["leading_silence_s"], found["trailing_silence_s"]) == (0.2, 0)


@pytest.mark.parametrize(("rate", "cutoff"), [(16_000, 4000), (16_000, 7000), (44_100, 16_000)])
def test_bandwidth_finds_a_low_pass_filter(rate, cutoff):
    count = rate + 77
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 3000, count))
    spectrum[np.fft.rfftfreq(count, 1 / rate) > cutoff] = 0
    assert cutoff <= measured(np.fft.irfft(spectrum), rate)["bandwidth_hz"] <= cutoff + 300


@given(arrays(np.int16, integers(0, 1500)))
def test_any_clip_has_finite_cues(samples):
    duration, leading, trailing, level, bandwidth, offset = cues.measure(samples, RATE)
    assert 0 <= leading <= duration
    assert 0 <= trailing <= duration
    assert cues.SILENT_DBFS <= level <= 0
    assert cues.LEAST_OFFSET_DB <= offset <= 1e-9
    assert 0 <= bandwidth <= RATE / 2
