import librosa
import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.audio import pcm
from spoofbench.base.registry import VOCODERS
from spoofbench.vocoders import framing, lpc, pieces, pitch
from spoofbench.vocoders.mel import MelBank
from support.channels import RATE, hiss, lag, real_speech, snr_db, voice

each_vocoder = pytest.mark.parametrize("name", list(VOCODERS))


def vocode(name, samples, rate=RATE, seed=0):
    vocoder = VOCODERS.load(name)
    copy = vocoder.resynthesise(pcm.to_float(samples), rate, np.random.default_rng(seed))
    result, gain = pcm.quantise(copy)
    assert gain == 1 and len(result) == len(samples)
    return result


def level_change_db(copy, original):
    return pcm.decibels(pcm.energy(copy) / pcm.energy(original))


def band_levels(samples, rate):
    """dB in 16 bands below 4 kHz, every 10 ms."""
    frame = rate // 25
    power = scipy.signal.spectrogram(samples * 1.0, rate, "hann", frame, frame * 3 // 4)[2]
    return 10 * np.log10(power[:160].reshape(16, 10, -1).sum(axis=1) + 1e-2)


def check_is_a_copy(copy, original, rate=RATE):
    assert abs(level_change_db(copy, original)) < 0.01
    assert snr_db(copy, original) < 3
    before, after = band_levels(original, rate), band_levels(copy, rate)
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.9
    assert abs(lag(*(np.diff(levels.mean(axis=0)) for levels in (after, before)))) <= 1


@each_vocoder
def test_real_speech_keeps_its_spectrum_and_level_but_not_its_waveform(name, real_data):
    for speech in real_speech(real_data, 5):
        check_is_a_copy(vocode(name, speech), speech)


@each_vocoder
@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_any_sample_rate(name, rate):
    speech = voice(rate)[: 2 * rate + 1]
    check_is_a_copy(vocode(name, speech, rate), speech, rate)


@each_vocoder
def test_a_clip_at_full_scale_keeps_its_level(name):
    loud = np.clip(voice() * 8.0, -32768, 32767).astype(np.int16)
    assert abs(level_change_db(vocode(name, loud), loud)) < 0.1


@each_vocoder
@pytest.mark.parametrize("rate", [4000, 16000, 96000])
def test_odd_input(name, rate):
    tone = pcm.quantise(0.3 * np.sin(np.arange(4000) * 0.3))[0]
    for samples in (hiss(1), hiss(2), hiss(100), tone, np.full(3000, 500, np.int16)):
        assert abs(level_change_db(vocode(name, samples, rate), samples)) < 0.1
    assert not vocode(name, np.zeros(3000, np.int16), rate).any()


@each_vocoder
def test_digital_silence_stays_silent(name):
    copy = vocode(name, np.pad(voice()[:RATE], 8000))
    assert not copy[:6000].any() and not copy[-6000:].any()


@each_vocoder
def test_the_generator_decides_the_copy(name):
    first, again, other = (vocode(name, voice()[:8000], seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_long_recording_is_cut_in_its_pauses():
    signal = hiss(1_300_000) / 32768
    signal[400_000:400_640] = signal[900_000:900_640] = 0
    lengths = []

    def negate(piece, rate, rng):
        lengths.append(len(piece))
        return -piece

    assert np.array_equal(pieces.in_pieces(negate)(signal, RATE, None), -signal)
    assert np.cumsum(lengths) == pytest.approx([400_320, 900_320, 1_300_000], abs=320)


@given(st.integers(1, 500), st.integers(1, 40))
def test_frames_add_up_to_the_signal(count, hop):
    signal = hiss(count) * 1.0
    total = framing.overlap_add(framing.split(signal, hop), hop, count)
    assert np.array_equal(total, framing.OVERLAP * signal)


def test_mel_bands_equal_librosas_and_invert():
    bank = MelBank(RATE, 1024, 80)
    expected = librosa.filters.mel(sr=RATE, n_fft=1024, n_mels=80, htk=True, norm=None)
    np.testing.assert_allclose(bank.apply(np.eye(513)).T, expected, atol=1e-5)
    mel = bank.apply(np.abs(scipy.signal.stft(voice() * 1.0, nperseg=1024)[2].T))
    magnitudes = bank.invert(mel)
    assert magnitudes.min() >= 0
    assert np.linalg.norm(bank.apply(magnitudes) - mel) < 0.1 * np.linalg.norm(mel)


def test_the_predictor_solves_the_normal_equations():
    frame = voice()[8000:8640] * np.hanning(640)
    correlation = np.correlate(frame, frame, "full")[639:658]
    column = correlation[:-1].copy()
    column[0] *= 1 + lpc.NOISE_FLOOR
    expected = scipy.linalg.solve_toeplitz(column, -correlation[1:])
    np.testing.assert_allclose(lpc.predictor(correlation[None])[0], [1, *expected], atol=1e-7)


@pytest.mark.parametrize("hertz", [80, 125, 220, 350])
def test_pitch_is_found_and_survives_the_lpc_vocoder(hertz):
    buzz = pcm.quantise(0.2 * scipy.signal.sawtooth(2 * np.pi * hertz * np.arange(RATE) / RATE))[0]
    for samples in (buzz, vocode("lpc", buzz)):
        periods = pitch.periods(pcm.to_float(samples), RATE, 160)[5:-5]
        assert periods == pytest.approx(RATE / hertz, rel=0.02)


def test_noise_has_no_pitch():
    assert np.mean(pitch.periods(hiss(RATE) / 32768, RATE, 160) > 0) < 0.05
