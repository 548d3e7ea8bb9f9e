import numpy as np
import pytest
import scipy.signal

from spoofbench.audio import pcm
from spoofbench.base.registry import BANKS
from spoofbench.config.corpora import parse_corpus
from spoofbench.vocoders import pitch

SPEECH = parse_corpus("synthetic")
NOISE = parse_corpus("synthetic", BANKS)


def load(corpus, clip_id):
    return corpus.load({"id": clip_id}, 600).samples


def test_splits_have_their_own_speakers():
    clips = SPEECH.list_clips([]).clips
    sizes = {"train": 40, "dev": 16, "test": 48}
    assert clips["split"].value_counts().to_dict() == SPEECH.expected_clips() == sizes
    assert clips["id"].is_unique and set(clips["label"]) == {"bonafide"}
    assert clips.groupby("speaker")["split"].nunique().max() == 1
    assert SPEECH.about.synthetic and NOISE.about.synthetic


def test_a_clip_does_not_depend_on_the_size_of_the_corpus():
    small = parse_corpus({"kind": "synthetic", "dev_speakers": 0, "utterances": 1})
    assert small.expected_clips() == {"train": 10, "test": 12}
    assert set(small.list_clips([]).clips["id"]) < set(SPEECH.list_clips([]).clips["id"])
    assert np.array_equal(load(small, "test03_00"), load(SPEECH, "test03_00"))


def test_every_clip_is_like_speech():
    for clip_id in SPEECH.list_clips([]).clips["id"][::4]:
        samples, gain = pcm.quantise(load(SPEECH, clip_id))
        assert gain == 1 and 3 <= len(samples) / 16000 <= 4.5
        energies = pcm.frame_energies(samples, 320)
        assert energies.min() > 0 and energies.max() > 1000 * energies.min()
        assert 0.3 < np.mean(pitch.periods(pcm.to_float(samples), 16000, 160) > 0) < 0.9
        hertz, power = scipy.signal.periodogram(np.sqrt(energies), 50)
        assert power[hertz < 8].sum() > 0.7 * power.sum()


def test_a_speaker_keeps_a_pitch_of_their_own():
    def period(clip_id):
        periods = pitch.periods(load(SPEECH, clip_id), 16000, 160)
        return np.median(periods[periods > 0])

    periods = np.array([[period(f"test{i:02d}_{take:02d}") for take in (0, 1)] for i in range(6)])
    assert periods[:, 0] == pytest.approx(periods[:, 1], rel=0.1)
    assert periods.max() > 1.3 * periods.min()


def test_each_kind_of_noise_is_in_both_pools():
    clips = NOISE.list_clips([]).clips
    assert clips.groupby(["category", "pool"]).size().tolist() == [2] * 10
    assert clips["pool"].value_counts().to_dict() == NOISE.expected_clips()
    recordings = [pcm.quantise(load(NOISE, clip_id)) for clip_id in clips["id"]]
    assert len({pcm.pcm_sha256(samples) for samples, _ in recordings}) == 20
    assert all(gain == 1 and pcm.frame_energies(samples, 320).all() for samples, gain in recordings)
