import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from spoofbench.audio import kernels
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import MANIFEST_COLUMNS, NOISE_COLUMNS
from spoofbench.cli import main
from support.clips import (
    lock_text,
    make_corpus,
    manifest,
    small_config,
    stored_audio,
    voice,
    write_wav,
)
from support.runs import run_in_process

CONDITIONS = [{"noise": {"snr_db": 10}}, "mixed"]


def build(seed=1, **benchmark):
    config = {**small_config(**{"conditions": CONDITIONS, **benchmark}), "seed": seed}
    return run_in_process(config, ["splits"])


def test_the_manifest_and_lock_describe_the_stored_audio(workdir):
    make_corpus(workdir)
    build(shards=3)
    rows, audio = manifest("snr_10db"), stored_audio("snr_10db")
    assert {*MANIFEST_COLUMNS, *NOISE_COLUMNS} <= set(rows) and rows.id.is_monotonic_increasing
    shards = sorted(workdir.glob("results/b/audio/test/snr_10db/*.parquet"))
    lines = ""
    for row in rows.itertuples():
        assert pd.read_parquet(shards[row.shard]).id[row.row] == row.id
        lines += f'"{row.id}" {row.label} {hashlib.sha256(audio[row.id].tobytes()).hexdigest()}\n'
    entry = json.loads(lock_text())["splits"]["test"]["snr_10db"]
    assert entry["digest"] == hashlib.sha256(lines.encode()).hexdigest()
    assert "shard" not in lock_text() and "data" not in lock_text()


def test_the_lock_ignores_shards_row_order_and_location(workdir, monkeypatch):
    table = make_corpus(workdir)
    build(shards=5)
    first = lock_text()
    build(shards=2)
    assert len(list(workdir.glob("results/b/audio/test/clean/*"))) == 2
    shutil.copytree("data", "else where/moved")
    monkeypatch.chdir("else where")
    table.sample(frac=1, random_state=0).to_csv("moved/clips.csv", index=False)
    build(
        corpus={"kind": "table", "path": "moved/clips.csv"},
        noise={"kind": "folder", "path": str(workdir / "else where/moved/noise")},
        conditions=CONDITIONS[::-1],
    )
    assert lock_text() == first == lock_text(workdir)


def test_adding_a_clip_changes_no_other_and_needs_accepting(workdir):
    table = make_corpus(workdir)
    build()
    before = manifest("mixed").pcm_sha256
    write_wav("data/a_new.wav", voice(99))
    table.loc[len(table)] = ["a_new.wav", "spoof", "s0", "A1"]
    table.to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match="13 clips, where the lock has 12"):
        build()
    assert main(["lock"]) == 1
    assert main(["lock", "--update"]) == 0
    build()
    assert manifest("mixed").pcm_sha256.drop("a_new").equals(before)
    assert main(["lock"]) == 0


def test_a_new_seed_replaces_the_entries_with_a_notice(workdir, capsys):
    make_corpus(workdir)
    build()
    before = manifest("snr_10db").pcm_sha256
    assert not [job for job in build(seed=2) if job.startswith(("ingest", "bank"))]
    assert (manifest("snr_10db").pcm_sha256 != before).all()
    assert "settings changed (seed)" in capsys.readouterr().err


def test_other_samples_are_a_warning_only_after_a_step_that_is_not_portable(workdir, capsys):
    make_corpus(workdir)
    aac = {"name": "aac", "chain": [{"codec": {"name": "aac", "kbps": 24}}, CONDITIONS[0]]}
    build(conditions=[aac])
    lock = json.loads(lock_text())
    lock["splits"]["test"]["aac"]["digest"] = "from another CPU"
    (workdir / "manifests/b.lock.json").write_text(json.dumps(lock))
    assert build(conditions=[aac]) == ["lock/b"]
    assert "varies between CPUs" in capsys.readouterr().err
    assert json.loads(lock_text()) == lock
    lock["splits"]["test"]["clean"]["digest"] = "from another CPU"
    (workdir / "manifests/b.lock.json").write_text(json.dumps(lock))
    with pytest.raises(SpoofbenchError, match=r"test/clean: .* the audio samples differ"):
        build(conditions=[aac])


def test_a_changed_label_mapping_decodes_and_renders_nothing(workdir):
    make_corpus(workdir)
    build()
    flipped = {"spoof": "bonafide", "bonafide": "spoof"}
    jobs = build(corpus={"kind": "table", "path": "data/clips.csv", "labels": flipped})
    assert {job.split("/")[0] for job in jobs} == {"index", "check", "manifest", "lock"}
    assert manifest("clean").label["c00"] == "spoof"


def test_compiled_kernels_and_a_pool_of_decoders_change_no_sample(workdir, monkeypatch):
    make_corpus(workdir, 40)
    config = small_config(conditions=CONDITIONS, features=["logmel", "ast"])
    run_in_process(config, ["features"])
    monkeypatch.setattr(kernels, "SAMPLES_WORTH_LOADING", 0)
    config["benchmarks"][0]["name"] = "fast"
    run_in_process(config, ["features"], threads=2)
    for condition in ("clean", "snr_10db", "mixed"):
        assert manifest(condition, name="fast").equals(manifest(condition))
        for feature in ("logmel", "ast"):
            folder = f"features/{feature}/test/{condition}"
            fast, plain = (
                np.array(pq.read_table(f"results/{name}/{folder}")["features"].to_pylist())
                for name in ("fast", "b")
            )
            assert np.abs(fast - plain).max() < 1e-3
    assert main(["verify", "--cores", "1"]) == 0


def test_a_lock_without_an_entry_does_not_match(workdir, capsys):
    make_corpus(workdir, 4)
    build(conditions=[])
    (workdir / "manifests/b.lock.json").unlink()
    assert main(["lock"]) == 1
    assert "lacks a manifest's entry" in capsys.readouterr().err
    assert main(["lock", "--update"]) == main(["lock"]) == 0
