import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.config.conditions import parse_step
from spoofbench.degrade.convolve import convolve
from support.channels import RATE, degrade, hiss, impulse, lag, response_db

FILTERS = [
    ({"lowpass": {"cutoff_hz": 3000}}, None, 3000),
    ({"highpass": {"cutoff_hz": 400}}, 400, None),
    ({"bandpass": {"low_hz": 500, "high_hz": 2000}}, 500, 2000),
    ("telephone", 300, 3400),
]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize(("written", "low", "high"), FILTERS)
def test_measured_response(written, low, high, rate):
    source = hiss(10 * rate) * 2
    output, record = degrade(written, source, rate)
    # The clip's abrupt ends spread over all frequencies, so they are left out.
    gain = response_db(output[rate:-rate] / record["output_gain"], source[rate:-rate], rate)
    hertz = np.arange(5, rate // 2 - 5)
    bottom, top = low or 0, high or rate
    assert np.abs(gain(hertz[(hertz > 1.06 * bottom) & (hertz < 0.94 * top)])).max() < 0.05
    assert gain(hertz[(hertz < 0.94 * bottom) | (hertz > 1.06 * top)]).max() < -80
    for cutoff in filter(None, (low, high)):
        assert gain(cutoff) == pytest.approx(-6.02, abs=0.7)
    assert lag(output, source) == 0


@pytest.mark.parametrize("written", [case[0] for case in FILTERS])
def test_phase_is_zero_at_every_frequency(written):
    output, _ = degrade(written, impulse(8001, 4000))
    assert np.array_equal(output, output[::-1])


def test_a_wider_transition_is_a_gentler_slope():
    source = hiss(4 * RATE)
    output, _ = degrade({"lowpass": {"cutoff_hz": 2000, "transition": 1}}, source)
    assert -20 < response_db(output, source)(2200) < -7


@pytest.mark.parametrize("rate_hz", [4000, 8000, 11025])
def test_resampling_keeps_only_the_lower_band(rate_hz):
    source = hiss(6 * RATE + 1)
    output, _ = degrade({"resample": {"rate_hz": rate_hz}}, source)
    gain = response_db(output[RATE:-RATE], source[RATE:-RATE])
    assert np.abs(gain(np.arange(10, 0.45 * rate_hz))).max() < 0.1
    assert gain(np.arange(0.505 * rate_hz, 7990)).max() < -75
    assert len(output) == len(source) and lag(output, source) == 0


def test_overshoot_is_scaled_not_wrapped():
    square = np.tile(np.repeat(np.array([32767, -32768], np.int16), 40), 50)
    output, record = degrade({"lowpass": {"cutoff_hz": 2000}}, square)
    assert 0.8 < record["output_gain"] < 0.95
    assert np.array_equal(np.sign(output), np.sign(square))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"lowpass": {"cutoff_hz": 8000}}, "at most 7619 Hz"),
        ({"highpass": {"cutoff_hz": 9000}}, "half the sample rate"),
        ({"lowpass": {"cutoff_hz": 4}}, "cutoff_hz"),
        ({"bandpass": {"low_hz": 3000, "high_hz": 300}}, "nothing passes"),
        ({"resample": {"rate_hz": 16000}}, "lower 'rate_hz'"),
    ],
)
def test_impossible_settings(written, message):
    with pytest.raises(ValueError, match=message):
        parse_step(written).check(RATE)


@given(st.integers(1, 300), st.integers(1, 300), st.data())
def test_convolution_equals_the_direct_sum(count, taps, data):
    origin = data.draw(st.integers(0, taps - 1))
    signal, response = hiss(count) / 1e4, hiss(taps, 1) / 1e4
    expected = scipy.signal.convolve(signal, response, method="direct")[origin : origin + count]
    np.testing.assert_allclose(convolve(signal, response, origin), expected, atol=1e-10)
