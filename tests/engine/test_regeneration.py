"""A reviewer regenerates a folder of which only the config and the lock were committed."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.lock_mode import LOCKED_VARIABLE
from spoofbench.cli import main
from spoofbench.config.load import parse_config
from support.clips import lock_text, make_corpus, manifest, small_config, voice, write_wav
from support.runs import make_plan, run_in_process, run_workflow, write_config

SHARES = {"train": 2, "dev": 1, "test": 2}
CONFIG = small_config(split_by_speaker=SHARES)
MORE_NOISE = small_config(split_by_speaker=SHARES, conditions=[{"noise": {"snr_db": [10, 0]}}])


def build(config=CONFIG):
    return run_in_process(config, ["splits"])


def splits_of_speakers(root="."):
    return {name: split for split in SHARES for name in manifest("clean", split, root).speaker}


@pytest.fixture(scope="module")
def authors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authors")
    table = make_corpus(folder, 20)
    table["speaker"] = [f"person{number // 2}" for number in range(20)]
    table.to_csv(folder / "data/clips.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        build()
    return folder


@pytest.fixture
def committed(authors, workdir):
    """The lock's text. Its layout is not ours, so that any rewriting shows."""
    shutil.copytree(authors / "data", "data")
    Path("manifests").mkdir()
    Path("manifests/b.lock.json").write_text(json.dumps(json.loads(lock_text(authors))))
    return lock_text()


def test_the_same_config_gives_the_same_clips_and_leaves_the_lock_alone(committed):
    build()
    assert build() == [] and lock_text() == committed
    assert main(["verify", "--cores", "1"]) == 0


def test_another_seed_stops_before_any_work(committed, workdir):
    stopped = run_workflow(workdir, CONFIG | {"seed": 2}, check=False)
    assert stopped.returncode and "has other settings (seed) for train/clean" in stopped.stdout
    assert not Path("results").exists() and lock_text() == committed
    write_config(workdir, CONFIG | {"seed": 2})
    assert main(["plan"]) == 1
    assert main(["lock", "--update"]) == 0
    build(CONFIG | {"seed": 2})
    assert json.loads(lock_text())["splits"]["test"]["clean"]["settings"]["seed"] == 2


def test_an_unfinished_run_leaves_the_folder_locked(committed):
    run_in_process(CONFIG, ["manifests/b/test/clean.parquet"])
    with pytest.raises(SpoofbenchError, match="no entry for test/snr_0db"):
        build(MORE_NOISE)


def test_locked_holds_in_a_folder_with_results_too(committed, workdir, monkeypatch):
    build()
    stopped = run_workflow(workdir, MORE_NOISE, "--locked", check=False)
    assert stopped.returncode and "no entry for test/snr_0db" in stopped.stdout
    assert lock_text() == committed
    build(MORE_NOISE)
    assert "snr_0db" in lock_text()
    Path("manifests/b.lock.json").unlink()
    monkeypatch.setenv(LOCKED_VARIABLE, "1")
    with pytest.raises(SpoofbenchError, match=r"b\.lock\.json does not exist"):
        build()


@pytest.mark.parametrize(("file", "named"), [("c07.wav", "c07"), ("noise/hum/n2.wav", "hum/n2")])
def test_a_changed_source_is_named_from_the_lock_alone(committed, file, named):
    write_wav(f"data/{file}", voice(77))
    with pytest.raises(SpoofbenchError, match=rf"recordings are others .* among: {named}\.\n"):
        build()
    assert not Path("results/b/audio/test/snr_10db").exists() and lock_text() == committed


def test_a_new_speaker_stops_the_run_at_once_and_then_moves_nobody(committed, authors):
    table = pd.read_csv("data/clips.csv")
    for number in range(3):
        write_wav(f"data/new{number}.wav", voice(90 + number))
        table.loc[len(table)] = [f"new{number}.wav", "spoof", f"newcomer{number}", "A1"]
    table.to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=r"clips, where the lock has \d+\. .* among: new"):
        build()
    assert not Path("results/b/work/sources").exists() and lock_text() == committed
    assert main(["lock", "--update"]) == 0
    build()
    before = splits_of_speakers(authors).items()
    assert before < splits_of_speakers().items() and "person" not in lock_text()
    assert build() == []
    # The acceptance is spent.
    table[:-1].to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match="clips, where the lock has"):
        build()
    # Without the lock, these speakers are dealt otherwise.
    table.to_csv("data/clips.csv", index=False)
    Path("manifests/b.lock.json").unlink()
    build()
    assert not before < splits_of_speakers().items()


def test_no_model_is_trained_or_run_before_the_lock_is_matched(committed):
    detectors = [{"name": "gmm", "builtin": "lfcc_gmm"}]
    plan = make_plan(parse_config(CONFIG | {"detectors": detectors}))
    for stage in ("train", "detect"):
        assert {"results/b/work/lock_checked.json" in j.after for j in plan.of_stage(stage)} == {
            True
        }


def test_against_names_the_manifests_that_only_one_run_has(authors, workdir, capsys):
    shutil.copytree(authors / "manifests", "manifests")
    assert main(["lock", "--against", str(authors)]) == 0
    Path("manifests/b/test/snr_10db.parquet").rename("manifests/b/test/other.parquet")
    assert main(["lock", "--against", str(authors)]) == 1
    said = capsys.readouterr().out
    assert "other.parquet:\n  is only here" in said and "10db.parquet:\n  is only there" in said


def test_a_split_that_the_corpus_has_lost_stops_the_run_until_it_is_accepted(workdir):
    table = make_corpus(workdir, 4).assign(split=["dev", "dev", "test", "test"])
    table.to_csv("data/clips.csv", index=False)
    config = small_config(conditions=[], noise=None, limit={"dev": 2})
    build(config)
    whole = lock_text()
    table[2:].to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match="dev: no clips, where the lock has 2"):
        build(config)
    assert main(["lock", "--update"]) == 0
    build(config)
    assert list(json.loads(lock_text())["splits"]) == ["test"]
    # A lock that arrives after the clips were listed.
    Path("manifests/b.lock.json").write_text(whole)
    with pytest.raises(SpoofbenchError, match="dev: no clips") as error:
        build(config)
    assert str(error.value).count("dev:") == 1


AFTER_OPUS = [{"codec": {"name": "opus", "kbps": 16}}]


def test_babble_of_other_speakers_is_not_taken_for_another_cpu(workdir):
    table = make_corpus(workdir, 4)
    chain = [{"noise": {"source": "babble", "talkers": 1, "snr_db": 5}}, *AFTER_OPUS]
    config = small_config(noise=None, conditions=[{"name": "x", "chain": chain}])
    build(config)
    table.assign(speaker=["s0", "s1", "s1", "s1"]).to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=r"test/x: .* other speakers"):
        build(config)


def test_other_pools_are_not_taken_for_another_cpu(workdir):
    table = make_corpus(workdir, 4)
    table[:2].to_csv("data/clips.csv", index=False)
    noise = {"kind": "folder", "path": "data/noise", "divide": "auto"}
    chain = [{"noise": {"snr_db": 5}}, *AFTER_OPUS]
    config = small_config(noise=noise, conditions=[{"name": "x", "chain": chain}])
    build(config)
    table.assign(split=["test", "test", "train", "train"]).to_csv("data/clips.csv", index=False)
    with pytest.raises(SpoofbenchError, match=r"test/x: .* other pools"):
        build(config)
