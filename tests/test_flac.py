import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from spoofbench import flac


@given(
    st.integers(1, 20_000),
    st.sampled_from([0, 1, 30, 3000, 100_000]),
    st.sampled_from([8000, 11_025, 16_000, 96_000]),
)
def test_any_samples_survive_and_libsndfile_agrees(count, level, rate):
    noise = np.random.default_rng(count).normal(0, 1, count) * level
    samples = np.clip(noise, -32768, 32767).astype(np.int16)
    data = flac.encode(samples, rate)
    assert np.array_equal(flac.decode(data), samples)
    theirs, their_rate = soundfile.read(io.BytesIO(data), dtype="int16")
    assert np.array_equal(theirs, samples)
    assert their_rate == rate


@given(st.integers(100, 15_000), st.booleans())
def test_damage_never_passes_for_audio(position, cut):
    data = flac.encode(np.random.default_rng(0).integers(-999, 999, 12_000, np.int16), 16_000)
    rest = b"" if cut else bytes([data[position] ^ 4]) + data[position + 1 :]
    with pytest.raises(ValueError, match=r"."):
        flac.decode(data[:position] + rest)
