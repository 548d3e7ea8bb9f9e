import numpy as np
import pandas as pd
import pytest

from spoofbench.audit.snr import check_snr


def noisy_clips(count, gap_db, spread_db=0.5):
    rng = np.random.default_rng(0)
    requested = rng.choice([0.0, 20.0], 2 * count)
    lift = np.repeat([2 + gap_db, 2], count) + rng.normal(0, spread_db, 2 * count)
    return pd.DataFrame(
        {
            "id": [f"clip{number}" for number in range(2 * count)],
            "label": np.repeat(["bonafide", "spoof"], count),
            "snr_db": requested,
            "measured_snr_db": requested + 0.01,
            "active_snr_db": requested + lift,
        }
    )


def test_a_clip_that_misses_its_snr_is_named():
    clips = noisy_clips(10, 0)
    clips.loc[3, "measured_snr_db"] -= 1.01
    found = check_snr(clips, by_active_speech=False)
    assert (found["missed"], found["missed_examples"]) == (1, ["clip3"])
    assert found["largest_error_db"] == pytest.approx(1)


def test_a_gap_is_taken_at_equal_requested_snr():
    found = check_snr(noisy_clips(200, 1.6), by_active_speech=False)
    assert found["gap_db"] == pytest.approx(1.6, abs=0.15)
    assert found["confounded"]


def test_a_gap_that_chance_explains_is_no_confound():
    found = check_snr(noisy_clips(6, 2, spread_db=3), by_active_speech=False)
    assert abs(found["gap_db"]) > 1
    assert not found["confounded"]


def test_clean_clips_of_a_mixed_condition_are_left_out():
    clips = noisy_clips(10, 0)
    clips.loc[:4, ["snr_db", "measured_snr_db", "active_snr_db"]] = np.nan
    found = check_snr(clips, by_active_speech=False)
    assert (found["n"], found["missed"]) == (15, 0)
    assert check_snr(clips.head(5), by_active_speech=False) is None
