import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spoofbench.degrade.snr_mixing import Mixer
from support.clips import snr_db, voice

COUNT = 8000


def noise_of(kind, rng):
    shapes = {
        "gaussian": rng.normal(0, 2000, COUNT),
        "faint": rng.integers(-1, 2, COUNT),
        "square": np.sign(np.sin(np.arange(COUNT) / 9 + 0.1)) * 500,
        "one half": rng.normal(0, 5000, COUNT) * (np.arange(COUNT) > COUNT // 2),
        "clicks": rng.normal(0, 8000, COUNT) * (np.arange(COUNT) % 400 == 0),
    }
    return shapes[kind].astype(np.int16)


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10_000),
    level_dbfs=st.floats(-50, -3),
    snr=st.floats(-40, 35),
    kind=st.sampled_from(["gaussian", "faint", "square", "one half", "clicks"]),
    spike=st.sampled_from([0, 32767, -32768]),
)
def test_snr_is_true_of_the_rounded_samples(seed, level_dbfs, snr, kind, spike):
    speech = voice(seed, 0.5).astype(float)
    speech *= 32768 * 10 ** (level_dbfs / 20) / np.sqrt(np.mean(speech**2))
    speech = np.clip(np.rint(speech), -32768, 32767).astype(np.int16)
    speech[100] = spike
    noise = noise_of(kind, np.random.default_rng(seed))
    speech_energy = np.sum(speech.astype(float) ** 2)
    mixture = Mixer(speech, noise).mix(speech_energy / 10 ** (snr / 10))
    measured = snr_db(speech, mixture.samples, mixture.output_gain)
    assert measured == pytest.approx(snr, abs=0.05)
    assert 10 * np.log10(speech_energy / mixture.noise_energy) == pytest.approx(measured, abs=1e-6)
    # Scaled, never clipped or wrapped: every sample is the recorded sum, rounded.
    exact = mixture.output_gain * (speech + mixture.noise_gain * noise)
    assert np.abs(mixture.samples - exact).max() <= 0.5001


def test_a_clip_too_quiet_for_the_snr_still_gets_noise_and_its_real_snr():
    speech = np.zeros(COUNT, np.int16)
    speech[:10] = 1
    mixture = Mixer(speech, noise_of("gaussian", np.random.default_rng(0))).mix(10 / 10**3.5)
    assert snr_db(speech, mixture.samples, 1) == pytest.approx(10)
    assert mixture.noise_energy == 1


def test_silence_has_no_snr():
    with pytest.raises(ValueError, match="no SNR"):
        Mixer(np.zeros(COUNT, np.int16), voice(0, 0.5)).mix(0.0)
