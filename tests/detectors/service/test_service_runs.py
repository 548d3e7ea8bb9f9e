import os
import signal
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from support.clips import make_corpus, small_config, stored_audio
from support.runs import run_in_process, run_workflow, spoofbench, write_config
from support.service import Reply, mean_power, scoring_service

TOKEN = "s3cret-token"
BEARER = {"Authorization": "Bearer ${VENDOR_TOKEN}"}


def check_scores(folder, conditions):
    for condition in conditions:
        scores = pd.read_parquet(folder / "results/b/scores/vendor/test" / condition)
        audio = stored_audio(condition, root=folder)
        powers = {name: mean_power(samples / 32768, 0) for name, samples in audio.items()}
        assert dict(zip(scores["id"], scores["score"], strict=True)) == powers


def test_plan_counts_the_calls_that_are_left_and_makes_none(workdir, capsys):
    make_corpus(workdir)
    with scoring_service() as service:
        vendor = service.detector(max_calls=10) | {"conditions": ["snr_10db"]}
        write_config(workdir, config := small_config() | {"detectors": [vendor]})
        assert main(["plan", "--time"]) == 0 and not service.calls
        said = capsys.readouterr()
        assert f"vendor: 12 calls to {service.origin}" in said.out and "would stop" in said.out
        assert "audio leaves this machine" in said.err
        with pytest.raises(SpoofbenchError, match="'max_calls' is 10"):
            run_in_process(config, ["scores"])
        capsys.readouterr()
        assert main(["plan"]) == 0 and len(service.calls) == 10
        said = capsys.readouterr()
        assert "vendor: 2 calls" in said.out and "10 made so far" in said.out
        assert "leaves this machine" not in said.err


@pytest.mark.long
def test_jobs_share_one_rate_and_no_file_holds_the_token(workdir, monkeypatch):
    make_corpus(workdir)
    monkeypatch.setenv("VENDOR_TOKEN", TOKEN)
    with scoring_service() as service:
        vendor = service.detector(headers=BEARER, per_minute=600)
        config = small_config(shards=2) | {"detectors": [vendor]}
        service.replies = [Reply(503, f"busy, {TOKEN}", {"Retry-After": 0})]
        result = run_workflow(workdir, config)
        assert f"posts each clip to {service.origin}" in result.stdout
        times = sorted(call.time for call in service.calls)
        # One call may be late by the time that a process takes to send it.
        assert len(times) == 25 and times[-1] - times[0] > 2.0
        check_scores(workdir, ["clean", "snr_10db"])
        files = [path for path in workdir.rglob("*") if path.is_file()]
        assert not [path for path in files if TOKEN.encode() in path.read_bytes()]
        assert TOKEN not in result.stdout
        monkeypatch.setenv("VENDOR_TOKEN", "another-token")
        vendor["http"]["per_minute"] = 30
        assert run_in_process(config, ["scores"]) == []
        forced = run_workflow(workdir, config, "scores", "--forcerun", "detect")
        assert forced.stdout.count("reuses its stored answers") == 1 and len(service.calls) == 25


@pytest.mark.slow
def test_the_calls_are_made_by_a_local_rule(workdir):
    make_corpus(workdir)
    with scoring_service() as service:
        write_config(workdir, small_config() | {"detectors": [service.detector()]})
        planned = spoofbench(workdir, "run", "scores", "--dry-run", "--profile", "slurm").stdout
        assert "call_service" in planned and "\ndetect " not in planned and not service.calls


@pytest.mark.slow
def test_a_run_that_is_killed_ten_times_pays_only_for_the_calls_in_flight(workdir):
    make_corpus(workdir, 30)
    to_kill, countdown, turn = [], iter(()), threading.Lock()

    def model(samples, sample_rate):
        with turn:
            if to_kill and next(countdown, None) is None:
                os.killpg(to_kill.pop().pid, signal.SIGKILL)
        return mean_power(samples, sample_rate)

    with scoring_service(model) as service:
        config = small_config(shards=2) | {"detectors": [service.detector()]}
        run_in_process(config, ["splits"])
        write_config(workdir, config)
        for answered in np.random.default_rng(0).integers(2, 6, 10):
            countdown = iter(range(answered))
            command = [sys.executable, "-m", "spoofbench", "run", "scores", "--cores", "2"]
            to_kill.append(run := subprocess.Popen(command, start_new_session=True))
            assert run.wait() == -signal.SIGKILL
        run_workflow(workdir, config, "scores")
    paid = Counter(call.wav for call in service.calls)
    print(f"{paid.total()} calls for {len(paid)} clips")
    # Each of the two jobs has at most one call in flight.
    assert len(paid) == 60 and 10 <= paid.total() - 60 <= 20
    check_scores(workdir, ["clean", "snr_10db"])
