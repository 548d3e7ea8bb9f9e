"""Test signals, a way to put one through a step, and measurements that share no code with steps."""

from functools import cache

import numpy as np
import scipy.signal
import soundfile

from spoofbench.audio import flac, pcm
from spoofbench.audio.resample import resample
from spoofbench.config.conditions import parse_step
from spoofbench.corpora.synthetic.corpus import SyntheticSpeech
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.step import Context
from spoofbench.store.bank import Bank
from spoofbench.store.pcm_store import write_store

RATE = 16000


def degrade(written, samples, rate=RATE, clip_id="clip", seed=1, **context):
    """The samples as they would be read back from a shard, and their record."""
    step = parse_step(written)
    step.check(rate)
    result, record = apply_chain([step], samples, seed, Context(clip_id, rate, **context))
    assert result.dtype == np.int16
    return flac.decode(flac.encode(result, rate)), record


@cache
def voice(rate=RATE, clip_id="test00_00"):
    signal = SyntheticSpeech(kind="synthetic").load({"id": clip_id}, 600).samples
    samples = pcm.quantise(resample(signal, RATE, rate))[0]
    samples.flags.writeable = False
    return samples


def real_speech(real_data, count):
    """Up to 4 s each, spread over the speakers."""
    paths = sorted((real_data / "librispeech").rglob("*.flac"))
    chosen = paths[:: len(paths) // count][:count]
    return [soundfile.read(path, frames=4 * RATE, dtype="int16")[0] for path in chosen]


def chirp(count=16001, rate=RATE):
    times = np.arange(count) / rate
    return pcm.quantise(0.5 * scipy.signal.chirp(times, 100, count / rate, 0.45 * rate))[0]


def impulse(count, at):
    samples = np.zeros(count, np.int16)
    samples[at] = 30000
    return samples


def hiss(count, seed=0):
    """White noise with no zero in it."""
    rng = np.random.default_rng(seed)
    return (rng.integers(1, 12000, count) * rng.choice([-1, 1], count)).astype(np.int16)


def lag(output, source):
    return int(scipy.signal.correlate(output * 1.0, source * 1.0).argmax()) - len(source) + 1


def lag_above_the_pitch(output, source):
    """Speech codecs have a high-pass filter, which turns the phase of a low voice's fundamental."""
    high_pass = scipy.signal.butter(4, 600, "highpass", fs=RATE, output="sos")
    return lag(*(scipy.signal.sosfiltfilt(high_pass, x * 1.0) for x in (output, source)))


def envelope_lag(output, source):
    """For a codec that keeps the loudness of each moment, but not the waveform."""
    window = np.hanning(321)
    levels = (np.sqrt(np.convolve(signal**2.0, window, "same")) for signal in (output, source))
    return lag(*(level - level.mean() for level in levels))


def snr_db(output, source):
    return 10 * np.log10(np.sum(source**2.0) / np.sum((output * 1.0 - source) ** 2))


def response_db(output, source, rate=RATE):
    """A function from frequencies to the power gain there."""
    (hertz, after), (_, before) = (
        scipy.signal.welch(signal * 1.0, rate, "blackmanharris", rate, detrend=False)
        for signal in (output, source)
    )
    return lambda at: np.interp(at, hertz, 10 * np.log10(after / before))


def schroeder_rt60(response, rate=RATE):
    """T30, from the times at which the decay curve passes -5 and -35 dB."""
    remaining = np.cumsum(response[::-1] ** 2.0)[::-1]
    start, end = (np.argmax(remaining < remaining[0] * 10 ** (-db / 10)) for db in (5, 35))
    return 2 * (end - start) / rate


def make_bank(path, recordings):
    """A test split's bank of `{'category/name': samples}`."""
    rows = []
    for name, samples in recordings.items():
        row = {"id": name, "category": name.split("/")[0], "pool": "shared"}
        levels = {"energy": pcm.energy(samples), "peak_at": int(np.abs(samples).argmax())}
        rows.append(({**row, **levels}, samples))
    write_store(path, rows)
    return Bank(path, "test")
