import shutil

import numpy as np
import pytest
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.degrade.impulse_response import simulate
from spoofbench.stages.bank import divide
from spoofbench.store import layout, storage
from spoofbench.store.bank import Bank
from support.clips import make_corpus, manifest, small_config, write_wav
from support.runs import make_plan, run_in_process

BOTH = [{"noise": {"snr_db": 5}, "splits": ["train", "test"]}]


def test_training_and_test_noise_are_disjoint_even_with_a_copied_file(workdir):
    table = make_corpus(workdir, 40)
    table.assign(split=["train", "test"] * 20).to_csv("data/clips.csv", index=False)
    shutil.copy("data/noise/hum/n0.wav", "data/noise/hum/n0_copy.wav")
    run_in_process(small_config(conditions=BOTH), ["splits"])
    train, test = (manifest("snr_5db", split) for split in ("train", "test"))
    assert not set(train.noise_id.str.removesuffix("_copy")) & set(
        test.noise_id.str.removesuffix("_copy")
    )
    assert set(train.noise_category) == set(test.noise_category) == {"hum", "hiss"}


def test_a_single_recording_is_shared_and_noted(workdir):
    make_corpus(workdir)
    write_wav("one/x.wav", np.full(100, 0.1))
    run_in_process(small_config(noise={"kind": "folder", "path": "one"}), ["splits"])
    assert "share" in storage.read_about(layout.bank("b", "noise"))["notes"][0]


def test_own_noise_declares_what_30_minutes_at_192_khz_were_seen_to_take(workdir):
    make_corpus(workdir, 2)
    plan = make_plan(parse_config(small_config()))
    assert plan.jobs["bank/b/noise"].resources["mem_mb"] > 5891


def test_the_fourier_resampler_declares_memory_by_the_longest_recording(workdir):
    make_corpus(workdir, 2)
    write_wav("data/noise/hum/long.wav", np.zeros(4_000_037, np.int16), 8000)
    (workdir / "data/noise/hum/broken.wav").write_text("not audio")

    def declared(rate):
        config = parse_config(small_config(resampler="fourier", sample_rate=rate))
        return make_plan(config).jobs["bank/b/noise"].resources["mem_mb"]

    # Raising the rate takes up to 175 bytes per new sample.
    assert declared(96_000) > 48 * 175 and declared(8000) == declared(16_000) == 6500


def test_official_pools_lose_training_copies_of_test_noise():
    rows = [
        {"id": name, "category": "x", "pool": pool, "pcm_sha256": content}
        for name, pool, content in [("a", "test", "1"), ("b", "train", "1"), ("c", "train", "2")]
    ]
    kept, notes = divide(rows, "official")
    assert [row["id"] for row in kept] == ["a", "c"]
    assert "1 training recordings" in notes[0]


def test_silent_noise_and_an_empty_folder_are_refused_by_name(workdir):
    make_corpus(workdir)
    write_wav("data/noise/hum/nothing.wav", np.zeros(100))
    with pytest.raises(SpoofbenchError, match=r"nothing\.wav.*zero"):
        run_in_process(small_config(), ["splits"])
    (workdir / "empty").mkdir()
    with pytest.raises(SpoofbenchError, match="empty holds no audio"):
        run_in_process(small_config(noise={"kind": "folder", "path": "empty"}), ["splits"])


def test_auto_halves_the_noise_only_where_there_is_a_training_split(workdir):
    table = make_corpus(workdir)
    noise = {"kind": "folder", "path": "data/noise", "divide": "auto"}
    config = small_config(noise=noise, limit={"per_class": 5})

    def pools():
        return sorted(storage.read_table(layout.bank("b", "noise"))["pool"].to_pylist())

    run_in_process(config | {"report": {"audio_examples": 0}})
    assert pools() == ["shared"] * 4
    assert manifest("snr_10db").noise_id.nunique() > 2
    findings = storage.read_json(layout.audit("b"))["findings"]
    assert [each["kind"] for each in findings if each["topic"] == "shared_noise"] == ["info"]
    assert "Accuracy and F1 refer to this balanced sample" in layout.REPORT.read_text()
    table.assign(split=["train", "test", "test"] * 4).to_csv("data/clips.csv", index=False)
    run_in_process(config, [str(layout.bank("b", "noise"))])
    assert pools() == ["test", "test", "train", "train"]


def test_test_clips_draw_from_the_banks_test_folder_alone(workdir):
    make_corpus(workdir)
    shutil.move("data/noise/hum", "data/noise/train")
    shutil.move("data/noise/hiss", "data/noise/test")
    run_in_process(small_config(), ["splits"])
    assert set(manifest("snr_10db").noise_id) == {"test/n1", "test/n3"}


def test_the_level_at_which_a_room_was_saved_does_not_matter(workdir):
    make_corpus(workdir, 2)
    room = simulate(0.8, 0, 48_000, np.random.default_rng(1))
    for name, peak in (("loud", 0.9), ("faint", 0.005)):
        (workdir / "rooms" / name).mkdir(parents=True)
        soundfile.write(f"rooms/{name}/a.wav", np.r_[np.zeros(480), room] * peak, 48_000, "PCM_24")

    def decay_times(**settings):
        rooms = {"kind": "folder", "path": "rooms", "divide": "shared", **settings}
        conditions = [{"reverb": {"categories": [["loud"], ["faint"]]}}]
        run_in_process(small_config(impulse_responses=rooms, conditions=conditions), ["splits"])
        rows = (manifest(f"reverb_{name}").iloc[0] for name in ("loud", "faint"))
        return [row.reverb_measured_rt60_seconds for row in rows]

    assert decay_times() == pytest.approx([0.8, 0.8], abs=0.02)
    assert decay_times(normalise=False)[1] < 0.6


def test_noise_is_scaled_only_where_16_bits_would_round_it_and_cast_noise_is_refused(workdir):
    make_corpus(workdir, 2)
    noise = np.random.default_rng(0).integers(-100, 101, 8000).astype(np.int16)
    (workdir / "own").mkdir()
    soundfile.write("own/exact.wav", noise, 16_000)
    soundfile.write("own/faint.wav", noise * 1e-8, 16_000, "FLOAT")
    config = small_config(noise={"kind": "folder", "path": "own", "divide": "shared"})
    run_in_process(config, [str(layout.bank("b", "noise"))])
    bank = Bank(layout.bank("b", "noise"), "test")
    exact, faint = map(bank.read, bank.rows)
    assert np.array_equal(exact, noise) and np.abs(faint - noise * 327.67).max() < 0.51
    soundfile.write("own/cast.wav", noise // 100, 16_000)
    with pytest.raises(SpoofbenchError, match=r"cast\.wav.*cast to integers"):
        run_in_process(config, [str(layout.bank("b", "noise"))])
