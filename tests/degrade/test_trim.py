import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.channels import degrade, hiss


@given(st.integers(0, 3000), st.integers(0, 3000), st.sampled_from([8000, 16000, 44100]))
def test_the_ends_go_and_a_pause_stays(before, after, rate):
    sound = np.concatenate([hiss(2000), np.zeros(3000, np.int16), hiss(2000)])
    source = np.concatenate([hiss(before) // 1000, sound, hiss(after) // 1000])
    output, record = degrade("trim", source, rate)
    start, end = record["trim_start"], record["trim_end"]
    assert np.array_equal(output, source[start:end])
    assert abs(start - before) < rate // 50 and abs(end - before - len(sound)) < rate // 50


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, (3200, 6400)),
        ({"margin_ms": 50}, (2400, 7200)),
        ({"margin_ms": 5000}, (0, 9600)),
        ({"below_peak_db": 50}, (0, 6400)),
    ],
)
def test_threshold_and_margin(settings, kept):
    source = np.concatenate([hiss(3200) // 100, hiss(3200), np.zeros(3200, np.int16)])
    _, record = degrade({"trim": settings}, source)
    assert (record["trim_start"], record["trim_end"]) == kept
