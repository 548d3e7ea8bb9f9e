import numpy as np
import pandas as pd
import pytest
import soxr
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers
from scipy import signal, stats

from spoofbench.audit import measuring
from spoofbench.audit.cues import BANDS, CUES
from spoofbench.audit.noise_band import upper_edge
from spoofbench.audit.shortcuts import find_shortcuts
from support.channels import voice

RATE = 16_000


def measured(samples, rate=RATE):
    return measuring.measure(np.rint(samples).astype(np.int16), rate)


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
def test_any_clip_has_every_cue_and_none_is_infinite(samples):
    found = measuring.measure(samples, RATE)
    assert list(found) == list(CUES) and not np.isinf(list(found.values())).any()
    assert 0 <= found["leading_silence_s"] <= found["duration_s"]
    assert 0 <= found["trailing_silence_s"] <= found["duration_s"]
    assert measuring.SILENT_DB <= found["level_dbfs"] <= 0


def test_band_energies_skew_and_kurtosis_are_scipys():
    samples = voice()[: 2 * RATE].astype(float)
    found = measured(samples)
    hertz, power = signal.periodogram(samples, RATE, np.hanning(len(samples)), 2 * RATE)
    for cue, (low, high) in BANDS.items():
        share = power[(hertz >= low) & (hertz < high)].sum() * hertz[1] / samples.var()
        assert found[cue] == pytest.approx(10 * np.log10(share), abs=0.02)
    assert found["skew"] == pytest.approx(stats.skew(samples), abs=1e-4)
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(samples, fisher=False), abs=1e-4)


def test_tilt_modulation_floor_silence_and_clipping_of_known_signals():
    noise, time = np.random.default_rng(0).normal(0, 2000, 4 * RATE), np.arange(4 * RATE) / RATE
    brown = signal.lfilter([0.05], [1, -0.99], noise)
    assert measured(noise)["tilt_db"] == pytest.approx(0, abs=0.2)
    assert measured(brown)["tilt_db"] == pytest.approx(-5.6, abs=0.5)
    swaying = measured(noise * (1 + 0.5 * np.sin(2 * np.pi * 4 * time)))
    assert swaying["slow_modulation_db"] == pytest.approx(10 * np.log10(0.5**2 / 2), abs=0.3)
    assert swaying["fast_modulation_db"] < -25
    paused = measured(noise * np.repeat([1, 0.001, 1, 0], RATE))
    assert paused["digital_silence_share"] == 0.25
    assert paused["faint_floor_db"] == pytest.approx(-60 + 10 * np.log10(1.5), abs=0.6)
    assert measured(noise)["clipped_share"] == 0
    clipped = measured(noise.clip(-4000, 4000))["clipped_share"]
    assert clipped == pytest.approx(2 * stats.norm.sf(1.98), abs=0.003)


@pytest.mark.parametrize("level", [60, 3000])
def test_a_noise_made_at_8_khz_has_an_edge_and_a_rumble_has_none(level):
    rng = np.random.default_rng(0)
    narrow = signal.resample(rng.normal(0, level, 8000), RATE)
    rumble = signal.lfilter([0.05], [1, -0.99], rng.normal(0, level, RATE))
    hum = level * np.sin(np.arange(RATE)) + rng.normal(0, level / 50, RATE)
    edges = [upper_edge(np.rint(each).astype(np.int16), RATE) for each in (narrow, rumble, hum)]
    assert edges == [pytest.approx(4000, abs=200), None, None]


@pytest.mark.parametrize("end", ["start", "end"])
def test_zeros_a_fade_or_a_click_shorter_than_a_frame(end):
    noise = np.random.default_rng(0).normal(0, 500, RATE + 77)
    plain, zeros, fade, click = (
        measured((noise * np.r_[gains, np.ones(len(noise) - 160)])[:: 1 if end == "start" else -1])
        for gains in (np.ones(160), np.zeros(160), np.linspace(0, 1, 160), [50] * 4 + [1] * 156)
    )
    cue = f"{end}_edge_db"
    assert plain["digital_silence_share"] == plain[cue] == 0
    assert zeros["digital_silence_share"] == pytest.approx(0.01, abs=0.0015)
    assert zeros[cue] < fade[cue] < 0 < click[cue]


def test_one_peak_is_a_leak_until_the_clips_have_one_level():
    rng = np.random.default_rng(0)
    real = [rng.normal(0, 1000 * 2 ** rng.normal(), 800) for _ in range(40)]
    # Spikes vary the level at one peak as much as that of the real clips.
    fake = [np.r_[8000, rng.uniform(-1700, 1700, 799) * 2 ** rng.uniform(-2, 2)] for _ in real]

    def verdicts(signals):
        clips = pd.DataFrame(map(measured, signals))
        entries = find_shortcuts(clips.assign(label=np.repeat(["bonafide", "spoof"], 40)))
        return {entry["cue"]: entry["verdict"] for entry in entries}

    assert measured(fake[0])["peak_dbfs"] == pytest.approx(20 * np.log10(8000 / 32768), abs=0.01)
    found = verdicts(real + fake)
    assert found["peak_dbfs"] == "leak" != found["level_dbfs"]
    assert "peak_dbfs" not in verdicts([1000 * each / each.std() for each in real + fake])


def test_a_refilled_end_of_the_band_is_a_leak_and_an_empty_one_says_nothing_of_the_level():
    rng = np.random.default_rng(0)

    def resampled(level):
        # The treble varies between clips, as it does in speech.
        noise = signal.lfilter([1], [1, -rng.uniform(0, 0.9)], rng.normal(0, level, 12_000))
        return soxr.resample(noise, 24_000, RATE, "VHQ")

    def last_and_top(spoofs):
        clips = pd.DataFrame(map(measured, [resampled(1000) for _ in spoofs] + spoofs))
        entries = find_shortcuts(clips.assign(label=np.repeat(["bonafide", "spoof"], 40)))
        found = {entry["cue"]: entry for entry in entries}
        return found["band_last_db"], found["band_top_db"]

    last, top = last_and_top([resampled(1000) + rng.normal(0, 5, 8000) for _ in range(40)])
    assert last["eer"] == 0 and top["verdict"] != "leak" == last["verdict"]
    assert last_and_top([resampled(100) for _ in range(40)])[0]["verdict"] == "constant"
    # White noise has a hundredth of its energy there.
    white = measured(rng.normal(0, 1000, 8 * RATE))
    assert white["band_last_db"] == pytest.approx(-20, abs=0.7)
