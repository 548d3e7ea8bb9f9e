"""A run keeps within the machine: its disk, its GPUs, and folders that cannot be written."""

import os
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from spoofbench.config.load import parse_config
from spoofbench.engine import packing, runner
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.packing import divide, join_small
from spoofbench.engine.saved_plans import latest_plan, started_plan
from spoofbench.engine.stamps import STAMPS
from spoofbench.engine.turns import turns_of
from support.clips import make_corpus, small_config
from support.runs import make_plan, run_in_process, run_workflow, spoofbench, write_config

SCORE = "awk -F, 'NR > 1 {print $1, NR}' {manifest} > {scores}"
CONDITIONS = [{"noise": {"snr_db": [1, 2, 3, 4]}}]


def config_of(*commands, conditions=CONDITIONS, **settings):
    detectors = [
        {"name": f"d{at}", "command": command, "higher_is": "spoof", **settings}
        for at, command in enumerate(commands)
    ]
    return small_config(conditions=conditions, shards=1) | {"detectors": detectors}


def degraded_shards():
    return len(list(Path("results/b/audio/test").glob("snr*/*.parquet")))


@pytest.fixture(autouse=True)
def corpus(workdir):
    make_corpus(".", 4)


@pytest.mark.long
def test_little_audio_waits_behind_a_slow_detector(workdir):
    Path("count.sh").write_text("sleep 1; ls results/b/audio/test/snr*/*.parquet | wc -l >> seen")
    config = config_of(f"sh count.sh; {SCORE}", resources={"gpus": 1}) | {"keep_audio": False}
    run_workflow(workdir, config, "scores", "--resources", "gpu=1")
    seen = list(map(int, Path("seen").read_text().split()))
    assert len(seen) == 5 and 1 <= max(seen) <= 2 and degraded_shards() == 0


@pytest.mark.long
def test_little_audio_is_left_behind_a_broken_detector(workdir):
    config = config_of("false {manifest} {scores}") | {"keep_audio": False}
    assert run_workflow(workdir, config, "scores", "--keep-going", check=False).returncode == 1
    assert degraded_shards() == 2


@pytest.mark.parametrize("load_once", [True, False])
def test_test_audio_takes_turns_also_for_a_model_that_the_run_trains(load_once):
    table = make_corpus(".")
    table.assign(split=["train"] * 6 + ["test"] * 6).to_csv("data/clips.csv", index=False)
    conditions = [CONDITIONS[0] | {"splits": ["train", "test"]}]
    trained = {"name": "g", "builtin": "lfcc_gmm", "train_conditions": ["snr_1db", "snr_2db"]}
    config = config_of(conditions=conditions) | {"keep_audio": False}
    plan = make_plan(parse_config(config | {"detectors": [trained | {"load_once": load_once}]}))
    batches = list(divide(PlanStatus(plan).due(plan.targets["all"]), cores=2))
    held = {job.name for turn in turns_of(batches) for at in turn.writers for job in batches[at]}
    assert held == {f"render/b/test/snr_{snr}db/00000-of-00001" for snr in (1, 2, 3, 4)}


@pytest.mark.parametrize(("keep_audio", "sizes"), [(True, [5, 5, 5]), (False, [3] * 5)])
def test_many_loads_share_batches_and_keep_their_turns(monkeypatch, keep_audio, sizes):
    monkeypatch.setattr(packing, "MOST_BATCHES_OF_MODELS", 3)
    plan = make_plan(parse_config(config_of(SCORE, SCORE, SCORE) | {"keep_audio": keep_audio}))
    apart = list(divide(PlanStatus(plan).due(plan.targets["scores"]), cores=2))
    joined = packing.join_many_loads(apart, plan)
    assert [len(jobs) for jobs in joined if jobs[0].stage == "detect"] == sizes
    assert len(turns_of(joined)) == len(turns_of(apart)) == (0 if keep_audio else 4)


def test_each_job_gets_a_gpu_of_its_own(workdir, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    meet = "echo $CUDA_VISIBLE_DEVICES >> seen; until [ $(wc -l < seen) = 2 ]; do sleep 0.1; done"
    Path("meet.sh").write_text(meet)
    commands = [f"sh meet.sh; {SCORE}"] * 2
    config = config_of(*commands, conditions=[], resources={"gpus": 1}, timeout_seconds=60)
    run_workflow(workdir, config, "scores")
    assert sorted(Path("seen").read_text().split()) == ["3", "5"]


@pytest.mark.long
def test_a_second_run_with_another_config_leaves_the_first_its_plan(workdir):
    write_config("other", config_of(conditions=[]) | {"seed": 2})
    second = f"{sys.executable} -m spoofbench run download --configfile other/config/config.yaml"
    Path("second.sh").write_text(f"cd {workdir}; {second} 2> said; true")
    run_workflow(workdir, config_of(f"sh second.sh; {SCORE}", conditions=[]), "scores")
    assert "Another run is using results/b" in Path("said").read_text()
    assert started_plan().config["seed"] == latest_plan("b").config["seed"] == 1


def test_a_stamp_that_arrives_late_is_waited_for():
    config = config_of(conditions=[])
    run_in_process(config, ["splits"])
    plan = make_plan(parse_config(config))
    batch = Batch.of([plan.jobs["check/b"]], PlanStatus(plan))
    stamp = STAMPS / "index/b.json"
    threading.Timer(0.2, stamp.rename("elsewhere").rename, [stamp]).start()
    batch.latency_seconds = 60
    runner.run_batch(batch)
    assert stamp.exists()


def test_a_folder_that_cannot_be_written_gets_one_line(workdir):
    write_config(workdir, config_of())
    Path("plain").touch()
    home = {**os.environ, "HOME": str(workdir / "plain"), "XDG_CACHE_HOME": ""}
    said = spoofbench(workdir, "run", env=home, check=False).stdout
    assert "Set XDG_CACHE_HOME" in said and said.count("\n") == 1
    said = spoofbench(workdir, "run", "-d", "plain/run", check=False).stdout
    assert "--directory" in said and said.count("\n") == 1
    Path("results").symlink_to("purged/scratch")
    assert "links to purged/scratch" in spoofbench(workdir, "run", check=False).stdout


@pytest.mark.parametrize(("long_stages", "count"), [(["ingest"], 1), (["ingest", "bank"], 4)])
def test_a_longer_batch_joins_the_short_ones_unless_another_could_run_beside_it(long_stages, count):
    plan = make_plan(parse_config(config_of()))
    due = PlanStatus(plan).due(plan.targets["splits"])
    due = [replace(job, seconds=60) if job.stage in long_stages else job for job in due]
    assert len(join_small(list(divide(due, cores=2)), plan, cores=2)) == count
