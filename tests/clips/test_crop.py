import numpy as np

from spoofbench.clips.crop import crop, why_uncroppable
from spoofbench.config.clips import Clip
from support.clips import RATE, voice


def test_crops_land_on_the_speech():
    samples = np.concatenate([voice(0, 3, level=3), voice(1, 1.5), voice(2, 3, level=3)])
    offsets = {crop(samples, Clip(seconds=1), RATE, seed, "a")[1] for seed in range(30)}
    assert len(offsets) > 5
    assert all(2.7 * RATE <= offset <= 3.8 * RATE for offset in offsets)


def test_a_single_sound_at_the_very_end_is_found():
    samples = np.zeros(3 * RATE + 7, np.int16)
    samples[-1] = 5
    assert crop(samples, Clip(seconds=1), RATE, 0, "a")[0].any()
    assert "all zero" in why_uncroppable(samples, Clip(seconds=1, crop="start"), RATE)


def test_short_clips_follow_the_padding_rule():
    samples = voice(0, 0.3)
    repeated, _ = crop(samples, Clip(seconds=1), RATE, 0, "a")
    assert np.array_equal(repeated, np.tile(samples, 4)[:RATE])
    placed, offset = crop(samples, Clip(seconds=1, pad="zeros_random"), RATE, 0, "a")
    assert offset < 0
    assert np.array_equal(placed, np.roll(np.pad(samples, (0, RATE - len(samples))), -offset))


def test_with_crop_error_only_a_longer_recording_is_refused():
    clip = Clip(seconds=1, crop="error")
    assert why_uncroppable(voice(0, 1), clip, RATE) is None
    assert "16,016 samples" in why_uncroppable(voice(0, 1.001), clip, RATE)
