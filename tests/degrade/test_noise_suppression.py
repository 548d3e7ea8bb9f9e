import numpy as np
import pytest

from support.channels import RATE, degrade, hiss, lag, snr_db, voice


@pytest.mark.parametrize("rate", [8000, RATE, 22050, 48000])
def test_speech_keeps_its_length_and_timing(rate):
    output, _ = degrade("noise_suppression", voice(rate), rate)
    assert len(output) == len(voice(rate)) and lag(output, voice(rate)) == 0


@pytest.mark.parametrize(("level", "fall_db"), [("low", 6), ("moderate", 12), ("high", 18)])
def test_steady_noise_falls_by_the_levels_amount_from_the_start(level, fall_db):
    noise = hiss(2 * RATE) // 10
    output, record = degrade({"noise_suppression": {"level": level}}, noise)
    assert 20 * np.log10(noise[:4000].std() / output[:4000].std()) == pytest.approx(fall_db, abs=3)
    assert record["noise_suppression_kept_energy"] == pytest.approx(
        output.var() / noise.var(), 0.01
    )


def test_noisy_speech_comes_nearer_to_the_clean():
    noisy, _ = degrade({"noise": {"source": "white", "snr_db": 5}}, voice())
    assert snr_db(degrade("noise_suppression", noisy)[0], voice()) > 7
