"""A detector is handed only the clips that it has not scored."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from spoofbench import load_scores
from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.config.load import parse_config
from spoofbench.detectors import once
from spoofbench.store import kept_scores
from support.clips import make_corpus, small_config, voice, write_wav
from support.runs import make_plan, run_in_process, run_workflow, spoofbench, write_config

# The score is a checksum of the clip. It stops, in the middle of a line, when $QUOTA is used up.
SCRIPT = """tail -n +2 "$1" | tr -d '\\r' | while IFS=, read -r id path; do
    score=$(cksum < "$path" | cut -d' ' -f1)
    [ $(wc -l < handed.log) = "$QUOTA" ] && { printf "$id 1"; exit 1; }
    echo "$id" >> handed.log; echo "$id $score"
done > "$2"
"""
DETECTOR = {"name": "d", "command": "sh score.sh {manifest} {scores}", "higher_is": "spoof"}
NOISY = {"name": "noisy", "noise": {"snr_db": 10}}


@pytest.fixture(autouse=True)
def project(workdir):
    make_corpus(".")
    Path("score.sh").write_text(SCRIPT)
    Path("handed.log").touch()


def config_of(detector=(), keep_audio=True, **benchmark):
    config = small_config(**{"conditions": [NOISY], "shards": 1, **benchmark})
    return config | {"detectors": [DETECTOR | dict(detector)], "keep_audio": keep_audio}


def handed():
    count = len(Path("handed.log").read_text().splitlines())
    Path("handed.log").write_text("")
    return count


def newly_scored(*arguments, **settings):
    run_in_process(config_of(*arguments, **settings), ["scores"])
    return handed()


def scores():
    return load_scores("b", columns=[]).sort_values(["condition", "id"], ignore_index=True)


@pytest.mark.parametrize("keep_audio", [True, False])
def test_only_new_samples_are_scored(keep_audio):
    assert newly_scored(keep_audio=keep_audio, limit={"per_class": 4}) == 16
    assert newly_scored(keep_audio=keep_audio) == 8
    assert newly_scored(keep_audio=keep_audio, shards=3) == 0
    assert newly_scored(keep_audio=keep_audio, conditions=[NOISY | {"name": "other"}]) == 0
    assert newly_scored(keep_audio=keep_audio, name="twin") == 0
    shutil.rmtree("results/.state")
    assert newly_scored(keep_audio=keep_audio, on_error="skip") == 0
    kept = scores()
    assert newly_scored({"keep_scores": False, "inputs": ["score.sh"], "name": "e"}) == 24
    pd.testing.assert_frame_equal(kept.drop(columns="detector"), scores().drop(columns="detector"))


def test_whatever_could_change_a_score_has_it_scored_again():
    assert newly_scored(conditions=[]) == 12
    write_wav("data/c03.wav", voice(77))
    Path("manifests/b.lock.json").unlink()
    assert newly_scored(conditions=[]) == 1
    assert newly_scored({"name": "next_month"}, conditions=[]) == 12
    Path("score.sh").write_text(f"{SCRIPT}# new weights\n")
    assert newly_scored(conditions=[]) == 12


@pytest.mark.parametrize(
    ("detector", "count"), [({}, 11), ({"corpus_ids": True}, 12), ({"keep_scores": False}, 12)]
)
def test_equal_clips_share_a_score_unless_it_may_depend_on_more(detector, count):
    shutil.copy("data/c00.wav", "data/c02.wav")
    assert newly_scored(detector, conditions=[]) == count
    assert len(pd.read_parquet("results/b/scores/d/test/clean")) == 12


def test_a_command_that_dies_keeps_its_whole_lines_and_whole_conditions(monkeypatch):
    conditions = [{"noise": {"snr_db": [1, 2, 3]}}]
    config = config_of({"load_once": True, "corpus_ids": True}, conditions=conditions)
    run_in_process(config, ["splits"])
    monkeypatch.setenv("QUOTA", "30")
    with pytest.raises(SpoofbenchError, match=r"(?s)exited with code 1.*so far are kept"):
        run_in_process(config, ["scores"])
    assert handed() == 30 and len(list(Path("results/b/scores").rglob("*.parquet"))) == 2
    with pytest.raises(SpoofbenchError, match="has not scored every clip"):
        load_scores("b")
    monkeypatch.delenv("QUOTA")
    run_in_process(config, ["scores"])
    assert handed() == 18 and scores()["score"].min() > 1


def test_a_command_that_fails_after_its_last_score_is_run_again():
    failing = {"command": f"{DETECTOR['command']}; cat ./mend*"}
    for count in (12, 1):
        with pytest.raises(SpoofbenchError, match="exited with code 1"):
            newly_scored(failing, conditions=[])
        assert handed() == count
    Path("mended").touch()
    assert newly_scored(failing, conditions=[]) == 1


def test_scores_are_saved_while_the_command_runs(monkeypatch):
    monkeypatch.setattr(once, "SECONDS_BETWEEN_SAVES", 0.01)
    is_saved = "ls results/kept_scores/d/*/*/*.parquet"
    Path("score.sh").write_text(f"{SCRIPT}until {is_saved}; do sleep 0.05; done\n")
    assert newly_scored({"timeout_seconds": 60}, conditions=[]) == 12


def test_a_damaged_file_of_kept_scores_is_not_used(capsys):
    newly_scored(conditions=[])
    (path,) = kept_scores.FOLDER.rglob("*.parquet")
    data = path.read_bytes()
    path.write_bytes(data[:40] + bytes(8) + data[48:])
    assert newly_scored(conditions=[], shards=2) == 12
    assert "cannot be read, so its clips are scored again" in capsys.readouterr().err


def test_plan_counts_what_is_left(capsys):
    newly_scored(limit={"per_class": 4})
    run_in_process(config_of(), ["splits"])
    write_config(".", config_of())
    assert main(["plan"]) == 0
    assert "d: 8 inferences" in capsys.readouterr().out


@pytest.mark.long
def test_jobs_that_run_at_once_share_the_work_and_forcerun_scores_again(workdir):
    Path("score.sh").write_text(f"sleep 1\n{SCRIPT}")
    config = config_of(conditions=[])
    config["benchmarks"].append(config["benchmarks"][0] | {"name": "twin"})
    run_workflow(workdir, config, "scores")
    assert handed() == 12
    run_workflow(workdir, config, "scores", "--forcerun", "detect")
    assert handed() == 12


@pytest.mark.long
def test_a_forced_run_that_stops_early_is_finished_by_the_next_run(workdir, monkeypatch):
    config = config_of({"load_once": False}, conditions=[{"noise": {"snr_db": [1, 2, 3]}}])
    run_in_process(config, ["scores"])
    assert handed() == 48
    monkeypatch.setenv("QUOTA", "12")
    write_config(workdir, config)
    forced = "run", "scores", "--cores", 1, "--forcerun", "detect"
    assert spoofbench(workdir, *forced, check=False).returncode
    monkeypatch.delenv("QUOTA")
    run_in_process(config, ["scores"])
    assert handed() == 48


def test_a_forced_run_that_the_lock_stops_is_finished_by_the_next_run(workdir):
    config = config_of(conditions=[])
    run_in_process(config, ["scores"])
    assert handed() == 12
    Path("data/c03.wav").rename("aside.wav")
    write_wav("data/c03.wav", voice(77))
    forced = "scores", "--forcerun", "manifest", "detect"
    assert "lock --update" in run_workflow(workdir, config, *forced, check=False).stdout
    Path("aside.wav").rename("data/c03.wav")
    assert "manifest/b/test/clean" in run_in_process(config, ["scores"])
    assert handed() == 12


@pytest.mark.long
def test_forceall_spares_the_scores_that_until_leaves_out(workdir):
    config = config_of(conditions=[])
    run_in_process(config, ["scores"])
    run_workflow(workdir, config, "scores", "--forceall", "--until", "index")
    assert "render" not in str(run_in_process(config, ["scores"])) and handed() == 12


def test_a_command_that_dies_keeps_no_clip_whose_intervals_may_be_unwritten():
    intervals = "touch {frames}; cat ./mend*; sed 's/ .*/ 0.1 0.2/' {scores} > {frames}"
    detector = {"command": f"{DETECTOR['command']}; {intervals}"}
    with pytest.raises(SpoofbenchError, match="exited with code 1"):
        newly_scored(detector, conditions=[], limit={"per_class": 1})
    Path("mended").touch()
    newly_scored(detector, conditions=[], limit={"per_class": 1})
    assert list(pd.read_parquet("results/b/scores/d/test/clean")["intervals"].map(len)) == [1, 1]


def test_without_kept_scores_a_change_of_the_batches_scores_again():
    def recipe(**keys):
        detector = {"command": None, "python": "model.py:load", "window": 100, **keys}
        return next(iter(make_plan(parse_config(config_of(detector))).of_stage("detect"))).recipe

    Path("model.py").touch()
    batches = ({}, {"batch_size": 2}, {"load_once": False})
    kept, unkept = ({recipe(keep_scores=on, **each) for each in batches} for on in (True, False))
    assert (len(kept), len(unkept - kept)) == (1, 3)
