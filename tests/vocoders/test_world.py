import numpy as np
import pytest
import scipy.signal

from spoofbench.vocoders import pitch, world

RATE = 16_000
FORMANTS = np.array([600, 1400, 2500, 3400])


def vowel(hertz, tract, rate=RATE):
    """Pulses with a slow vibrato, through four resonances."""
    times = np.arange(rate) / rate
    phase = np.cumsum(hertz * (1 + 0.05 * np.sin(2 * np.pi * 2 * times))) / rate
    signal = sum(np.cos(2 * np.pi * k * phase) for k in range(1, int(0.45 * rate / hertz)))
    for centre in FORMANTS[FORMANTS * tract < rate / 2] * tract:
        radius = np.exp(-np.pi * 120 / rate)
        poles = [1, -2 * radius * np.cos(2 * np.pi * centre / rate), radius**2]
        signal = scipy.signal.lfilter([1], poles, signal)
    return 0.05 * signal / signal.std()


def formants_of(signal):
    """By linear prediction, which owes nothing to WORLD."""
    from scipy.linalg import solve_toeplitz

    windowed = signal * np.hanning(len(signal))
    lags = np.array([windowed[lag:] @ windowed[: len(signal) - lag] for lag in range(9)])
    roots = np.roots([1, *-solve_toeplitz(lags[:-1], lags[1:])])
    return np.sort(np.angle(roots[roots.imag > 0])) * RATE / (2 * np.pi)


def converted(source, target, rate=RATE):
    return world.convert(source, rate, *(world.measure_voice(s, rate) for s in (source, target)))


@pytest.mark.parametrize(("hertz", "tract"), [(190, 1.16), (90, 0.9)])
def test_pitch_and_formants_become_the_targets(hertz, tract):
    source = vowel(120, 1.0)
    made = converted(source, vowel(hertz, tract))
    periods = pitch.periods(made, RATE, 160)
    assert RATE / np.median(periods[periods > 0]) == pytest.approx(hertz, rel=0.03)
    assert formants_of(made)[:3] == pytest.approx(FORMANTS[:3] * tract, rel=0.04)
    assert len(made) == len(source)
    assert made.std() == pytest.approx(source.std(), rel=0.01)


def test_telephone_speech_stays_voiced():
    made = converted(vowel(120, 1.0, 8000), vowel(180, 1.1, 8000), 8000)
    assert np.mean(pitch.periods(made, 8000, 80) > 0) > 0.9


def test_a_recording_without_voice_is_refused():
    with pytest.raises(ValueError, match="no voiced speech"):
        world.measure_voice(np.full(100, 0.1), RATE)
