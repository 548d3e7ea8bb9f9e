import numpy as np
import pandas as pd
import pytest
import scipy.signal
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.conditions import parse_step
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.step import Context
from support.clips import RATE, make_corpus, manifest, small_config, snr_db, stored_audio, write_wav
from support.runs import run_in_process

GRID = [35, 30, 25, 20, 15, 10, 5, 0, -5]


def build(*conditions, **benchmark):
    run_in_process(small_config(conditions=list(conditions), **benchmark), ["splits"])


def test_real_speech_and_noise_meet_every_snr_in_a_paired_sweep(workdir, real_data):
    build(
        {"noise": {"snr_db": GRID}},
        corpus={"kind": "table", "path": str(real_data / "asvspoof2021_df/clips.csv")},
        noise={"kind": "folder", "path": str(real_data / "noise")},
        clip={"seconds": 2},
    )
    clean, draws = stored_audio("clean"), set()
    assert len(clean) == 46
    for level in GRID:
        name = f"snr_{level}db".replace("-", "m")
        rows = manifest(name)
        for clip_id, noisy in stored_audio(name).items():
            measured = snr_db(clean[clip_id], noisy, rows.output_gain[clip_id])
            assert measured == pytest.approx(level, abs=0.05)
            assert rows.measured_snr_db[clip_id] == pytest.approx(measured, abs=1e-6)
        draws.add((*rows.noise_id, *rows.noise_offset))
    assert len(draws) == 1
    excess = (rows.active_snr_db - rows.measured_snr_db).groupby(rows.label).mean()
    assert excess["bonafide"] > excess["spoof"] > 0


def test_a_clip_is_noisy_whichever_step_added_the_noise(workdir):
    make_corpus(workdir)
    build({"name": "both", "chain": [{"mixed": {"share": 0.3}}, {"noise": {"snr_db": 0}}]})
    rows = manifest("both")
    assert rows.snr_db.isna().any() and rows.snr_class.str.endswith("_noisy").all()


def test_the_manifest_rebuilds_every_mixed_clip_from_the_noise_files(workdir):
    make_corpus(workdir, 60)
    build({"mixed": {"share": 0.7, "two_noises": 0.5}})
    rows, clean = manifest("mixed"), stored_audio("clean")
    assert 0.5 < rows.snr_db.notna().mean() < 0.9
    assert 0.15 < rows.second_noise_id.notna().mean() < 0.55
    assert set(rows.snr_db.dropna()) <= set(GRID)
    for clip_id, samples in stored_audio("mixed").items():
        row, total = rows.loc[clip_id], clean[clip_id].astype(float)
        assert row.snr_class == f"{row.label}_{'clean' if pd.isna(row.snr_db) else 'noisy'}"
        for name in ("noise", "second_noise"):
            if pd.notna(row[f"{name}_id"]):
                noise = soundfile.read(f"data/noise/{row[f'{name}_id']}.wav", dtype="int16")[0]
                total += row[f"{name}_gain"] * noise[int(row[f"{name}_offset"]) :][: len(total)]
        assert np.abs(samples - row.output_gain * total).max() < 2.5


def test_mostly_silent_noise_is_redrawn(workdir):
    make_corpus(workdir)
    noise = np.zeros(60 * RATE)
    noise[30 * RATE : 30 * RATE + 800] = 0.3 * np.sin(np.arange(800))
    write_wav("bark/dog.wav", noise)
    build({"noise": {"snr_db": 0}}, noise={"kind": "folder", "path": "bark"})
    rows = manifest("snr_0db")
    assert rows.noise_offset.between(29 * RATE, 30 * RATE + 800).all()
    assert np.allclose(rows.measured_snr_db, 0, atol=0.05)


@pytest.mark.parametrize(("source", "slope"), [("white", 0), ("pink", -3.01), ("brown", -6.02)])
def test_coloured_noise_has_its_slope(source, slope):
    speech = np.full(4 * RATE, 3000, np.int16)
    step = parse_step({"noise": {"source": source, "snr_db": 0}})
    noisy, _ = apply_chain([step], speech, 0, Context("a", RATE))
    hertz, power = scipy.signal.welch(noisy.astype(float), RATE, nperseg=1024)
    band = (hertz > 100) & (hertz < 6000)
    fitted = np.polyfit(np.log2(hertz[band]), 10 * np.log10(power[band]), 1)[0]
    assert fitted == pytest.approx(slope, abs=0.2)


def test_active_snr_ignores_pauses():
    speech = np.concatenate([np.full(RATE, 2000), np.zeros(3 * RATE)]).astype(np.int16)
    step = parse_step({"noise": {"source": "white", "snr_db": 10, "level": "active"}})
    noisy, record = apply_chain([step], speech, 0, Context("a", RATE))
    assert 10 * np.log10(2000**2 / np.mean((noisy - speech.astype(float)) ** 2)) == pytest.approx(
        10, abs=0.01
    )
    assert record["measured_snr_db"] == pytest.approx(10 - 6.02, abs=0.01)


def test_babble_is_other_speakers_and_ignores_labels(workdir):
    table = make_corpus(workdir)
    condition = {"noise": {"source": "babble", "snr_db": 5, "talkers": 3}}
    build(condition)
    rows = manifest("babble_snr_5db")
    for row in rows.itertuples():
        talkers = {part.split("@")[0] for part in row.noise_id.split()}
        assert len(talkers) == 3
        assert row.speaker not in set(rows.speaker[list(talkers)])
    table.assign(label=list(table.label)[::-1]).to_csv("data/clips.csv", index=False)
    build(condition, name="flipped", shards=3)
    assert manifest("babble_snr_5db", name="flipped").pcm_sha256.equals(rows.pcm_sha256)


def test_an_unknown_category_is_an_error_with_a_suggestion(workdir):
    make_corpus(workdir)
    with pytest.raises(SpoofbenchError, match="Did you mean 'hiss'"):
        build({"noise": {"snr_db": 5, "categories": "his"}})
