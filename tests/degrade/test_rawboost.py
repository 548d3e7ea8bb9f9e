"""RawBoost against its definitions."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.degrade import rawboost
from support.channels import RATE, degrade, hiss, lag, snr_db, voice

seeds = st.integers(0, 10**6)


def boosted(algorithm, samples, seed=1):
    return degrade({"rawboost": {"algorithm": algorithm}}, samples, seed=seed)


def test_a_notch_is_scipys_hamming_band_stop():
    expected = scipy.signal.firwin(51, [900, 1500], window="hamming", scale=False, fs=RATE)
    assert rawboost.band_stop(900, 1500, 51, RATE) == pytest.approx(expected, abs=1e-8)


@given(seeds, st.sampled_from([8000, RATE, 48000]))
def test_a_filter_has_linear_phase_and_peaks_at_its_gain(seed, rate):
    taps = rawboost.random_filter(-12, np.random.default_rng(seed), rate)
    assert 51 <= len(taps) <= 491 and len(taps) % 2
    assert taps == pytest.approx(taps[::-1], abs=1e-9)
    assert 20 * np.log10(np.abs(scipy.signal.freqz(taps)[1]).max()) == pytest.approx(-12, abs=0.1)


def test_convolutive_noise_adds_harmonics_up_to_the_fifth():
    tone = 0.9 * np.sin(2 * np.pi * 500 * np.arange(RATE) / RATE)
    output = rawboost.convolutive(tone, np.random.default_rng(3), RATE)
    heights = np.abs(np.fft.rfft(output[4000:12000])) / 4000
    assert np.flatnonzero(heights[1:] > 1e-7).tolist() == [249, 499, 749, 999, 1249]
    assert abs(output.mean()) < 1e-12


@given(seeds)
def test_impulses_touch_their_share_of_the_samples(seed):
    source = hiss(4000) // 2
    output, record = boosted(2, source, seed)
    share = record["rawboost_impulse_share"]
    assert 0 <= share <= 0.1 and share - 0.005 < np.mean(output != source) <= share
    assert np.abs(output / source - 1).max() <= 2.5


@given(seeds)
def test_stationary_noise_is_at_its_recorded_snr(seed):
    output, record = boosted(3, hiss(4000), seed)
    assert 10 <= record["rawboost_snr_db"] <= 40
    assert snr_db(output, hiss(4000)) == pytest.approx(record["rawboost_snr_db"], abs=0.01)


def test_the_other_algorithms_are_made_of_those_three():
    quiet = voice() // 4
    for algorithm, parts in {4: (1, 2, 3), 5: (1, 2), 6: (1, 3), 7: (2, 3)}.items():
        in_series = quiet
        for part in parts:
            in_series = boosted(part, in_series)[0]
        assert np.abs(boosted(algorithm, quiet)[0] - in_series).max() <= 3
    assert np.abs(boosted(8, quiet)[0] - boosted(1, quiet)[0] - boosted(2, quiet)[0]).max() <= 1


@pytest.mark.parametrize("algorithm", range(1, 9))
def test_no_lag_and_no_wrap_at_full_scale(algorithm):
    loud = (hiss(8000) * 2.7).astype(np.int16)
    output, _ = boosted(algorithm, loud)
    assert lag(output, loud) == 0 and np.corrcoef(output, loud)[0, 1] > 0.7
