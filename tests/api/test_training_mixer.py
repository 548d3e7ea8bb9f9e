import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

from spoofbench import SpoofbenchError, TrainingMixer, open_split
from spoofbench.audio.pcm import energy
from spoofbench.store import layout
from spoofbench.store.pcm_store import write_store
from support.stored_splits import SEGMENTS, label_of, samples_of, store_split

IDS = [f"clip{number:03d}" for number in range(120)]
ALWAYS = {"noise": {"snr_db": 10}}


def store_noise(root, *pools):
    rows = [{"id": f"{pool}{n}", "category": "hum", "pool": pool} for pool in pools for n in "12"]
    noises = [samples_of(row["id"], length=9000) for row in rows]
    recordings = [
        ({**row, "energy": energy(noise)}, noise) for row, noise in zip(rows, noises, strict=True)
    ]
    write_store(root / layout.bank("b", "noise"), recordings)


@pytest.fixture
def root(tmp_path):
    store_split(tmp_path, IDS, "train")
    store_noise(tmp_path, "test", "train")
    return tmp_path


def test_half_the_clips_get_training_noise_at_the_recorded_snr(root):
    mixer = TrainingMixer("b", root, labels="four_class")
    noisy = 0
    for clip_id in IDS:
        clean = samples_of(clip_id)
        mixed = mixer(clean, clip_id, 0, label_of(clip_id))
        changed = not np.array_equal(mixed.audio, clean)
        assert mixed.noisy == changed
        kind = "noisy" if changed else "clean"
        assert mixer.classes[mixed.target] == f"{label_of(clip_id)}_{kind}"
        if changed:
            noisy += 1
            speech = clean * mixed.record["output_gain"]
            snr_db = 10 * np.log10((speech**2).sum() / ((mixed.audio - speech) ** 2).sum())
            assert snr_db == pytest.approx(mixed.record["snr_db"], abs=0.05)
            assert mixed.record["noise_id"].startswith("train")
            assert (mixed.record["second_noise_id"] or "train").startswith("train")
    assert 45 <= noisy <= 75


def test_rawboost_is_drawn_anew_in_each_epoch_and_a_command_needs_the_runs_folder(root):
    mixer = TrainingMixer("b", root, steps="rawboost")
    first, again, later = (mixer(samples_of("x"), "x", epoch) for epoch in (0, 0, 1))
    assert np.array_equal(first.audio, again.audio) and not np.array_equal(first.audio, later.audio)
    assert first.record["rawboost_algorithm"] == 5 and not first.noisy
    with pytest.raises(SpoofbenchError, match="starts in the run's folder"):
        TrainingMixer("b", root, steps={"command": {"run": "x {manifest} {out}"}})


def test_the_draw_follows_seed_epoch_and_id_and_nothing_else(root):
    clean = samples_of("x")

    def heard(seed=1, clip_id="x", epoch=0, label=None):
        mixer = TrainingMixer("b", root, seed=seed, steps=ALWAYS)
        return mixer(clean, clip_id, epoch, label).audio.tobytes()

    assert heard() == heard(np.int64(1), np.str_("x"), np.int64(0), "spoof")
    assert len({heard(), heard(seed=2), heard(clip_id="y"), heard(epoch=1)}) == 4


def test_an_epoch_does_not_cut_partly_fake_clips(root):
    mixer = TrainingMixer("b", root, steps=[ALWAYS, {"excerpt": {"seconds": 0.1}}])
    mixer.epoch(open_split("b", "train", root=root), 0)
    store_split(root, IDS[:4], "train", segments=SEGMENTS)
    with pytest.raises(SpoofbenchError, match="may lose the fake part"):
        mixer.epoch(open_split("b", "train", root=root), 0)


def test_floats_give_the_same_samples_as_int16(root):
    mixer = TrainingMixer("b", root, steps=[ALWAYS])
    clean = samples_of("x")
    floats = mixer(clean / 32768, "x", 3, "Bona-fide")
    assert (floats.audio.dtype, floats.target) == (np.float32, 0)
    assert np.array_equal(floats.audio * 32768, mixer(clean, "x", 3).audio)
    assert mixer(clean, "x", 3, "fake").target == 1


def test_noise_from_a_later_step_makes_a_clip_noisy(root):
    steps = [{"mixed": {"share": 0.001}}, ALWAYS]
    mixed = TrainingMixer("b", root, steps=steps)(samples_of("x"), "x", 0)
    assert (mixed.record["snr_db"], mixed.noisy) == (None, True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("start", "workers"), [("fork", 3), ("spawn", 2)])
def test_an_epoch_is_the_same_in_any_number_of_workers(root, start, workers):
    epoch = TrainingMixer("b", root).epoch(open_split("b", "train", root=root), 4)
    with multiprocessing.get_context(start).Pool(workers) as pool:
        backwards = pool.map(epoch.__getitem__, reversed(range(len(epoch))))
    for alone, shared in zip(epoch, reversed(backwards), strict=True):
        assert np.array_equal(alone.pop("audio"), shared.pop("audio"))
        assert alone == shared
        assert alone["target"] == ["bonafide", "spoof"].index(label_of(alone["id"]))


def test_the_rate_is_not_that_of_a_dropped_condition(root):
    store_split(root, IDS[:4], "train", "a_dropped_one", sample_rate=8000)
    assert TrainingMixer("b", root).sample_rate == 16_000


def test_a_split_from_before_a_change_of_rate_gets_no_noise_of_the_new_rate(root):
    os.utime(root / layout.manifest("b", "train", "clean"), (0, 0))
    store_split(root, IDS[:4], "test", sample_rate=8000)
    with pytest.raises(SpoofbenchError, match="at 16000 Hz and the mixer at 8000 Hz"):
        TrainingMixer("b", root).epoch(open_split("b", "train", root=root), 0)


def test_a_shared_bank_is_refused(root):
    store_noise(root, "shared")
    with pytest.raises(SpoofbenchError, match=r"serve for testing too.*'divide: official'"):
        TrainingMixer("b", root)


def test_only_recorded_noise_needs_a_bank(root):
    (root / layout.bank("b", "noise")).unlink()
    with pytest.raises(SpoofbenchError, match="Give the benchmark 'noise:"):
        TrainingMixer("b", root)
    white = TrainingMixer("b", root, steps={"noise": {"source": "white", "snr_db": 5}})
    assert white(samples_of("x"), "x", 0).record["measured_snr_db"] == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": [{"nosie": {}}]}, "Did you mean 'noise'"),
        ({"steps": [{"mixed": {"shares": 1}}]}, "Did you mean 'share'"),
        ({"labels": "four-class"}, "Did you mean 'four_class'"),
    ],
)
def test_wrong_settings_are_explained(root, settings, message):
    with pytest.raises(SpoofbenchError, match=message):
        TrainingMixer("b", root, **settings)


@pytest.mark.parametrize(
    ("audio", "label", "message"),
    [
        (np.ones((1, 900), np.float32), None, "one clip at a time"),
        (np.ones(900, np.int32), None, "int16 or floats"),
        (np.full(900, np.nan), None, "NaN"),
        (samples_of("x"), 1, "is no label"),
    ],
)
def test_wrong_input_is_refused(root, audio, label, message):
    with pytest.raises(SpoofbenchError, match=message):
        TrainingMixer("b", root)(audio, "x", 0, label)


def test_an_epoch_needs_clean_audio(root):
    store_split(root, ["x"], "train", "snr_0db")
    mixer = TrainingMixer("b", root)
    with pytest.raises(SpoofbenchError, match="already degraded"):
        mixer.epoch(open_split("b", "train", "snr_0db", root), 0)
    with pytest.raises(SpoofbenchError, match="works on audio"):
        mixer.epoch(open_split("b", "train", root=root, audio=False), 0)


def test_it_runs_without_the_workflows_libraries(root):
    code = """
import sys

class Absent:
    def find_spec(self, name, *_):
        if name in "torch pandas scipy librosa av soxr yaml snakemake webencodings".split():
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
import spoofbench
epoch = spoofbench.TrainingMixer("b").epoch(spoofbench.open_split("b", "train"), 0)
print(len(list(epoch)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "120\n"
