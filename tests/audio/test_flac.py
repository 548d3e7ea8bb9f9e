import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from spoofbench.audio import flac, kernels
from spoofbench.audio.decode import decode


def signal(kind, count, level):
    noise = np.random.default_rng(count).normal(0, level, count)
    shapes = {
        "noise": noise,
        "smooth": np.sin(np.arange(count) / 30) * level + noise / 1000,
        "walk": np.cumsum(noise) / 50,
        "clicks": noise * (np.arange(count) % 1500 == 700),
    }
    return np.clip(shapes[kind], -32768, 32767).astype(np.int16)


def using_kernels(on):
    return kernels.for_job() if on else kernels.for_job(0)


def assert_every_decoder_agrees(samples, rate, on):
    with using_kernels(on):
        data = flac.encode(samples, rate)
    by_libflac, its_rate = soundfile.read(io.BytesIO(data), dtype="int16")
    by_ffmpeg = decode(data, max_seconds=2000)
    assert its_rate == by_ffmpeg.sample_rate == rate
    for decoded in (by_libflac, by_ffmpeg.samples * 32768, flac.decode(data)):
        assert np.array_equal(decoded, samples)


@settings(max_examples=300)
@given(
    st.sampled_from(["noise", "smooth", "walk", "clicks"]),
    st.integers(1, 70) | st.integers(4090, 4170) | st.integers(1, 20_000),
    st.sampled_from([0, 1, 30, 3000, 100_000]),
    st.sampled_from([8000, 11_025, 16_000, 96_000]),
    st.booleans(),
)
def test_any_samples_survive_in_libflac_and_ffmpeg(kind, count, level, rate, on):
    assert_every_decoder_agrees(signal(kind, count, level), rate, on)


def test_the_longest_clip_has_frame_numbers_of_three_bytes():
    samples = np.tile(signal("walk", 16_000, 300), 600)
    assert_every_decoder_agrees(samples, 16_000, on=True)


@settings(max_examples=300)
@given(st.integers(100, 15_000), st.integers(0, 255), st.booleans())
def test_damage_never_passes_for_audio(position, flips, on):
    with using_kernels(on):
        data = flac.encode(signal("noise", 12_000, 900), 16_000)
    rest = bytes([data[position] ^ flips]) + data[position + 1 :] if flips else b""
    with pytest.raises(ValueError, match=r"."):
        flac.decode(data[:position] + rest)
