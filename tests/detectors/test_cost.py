import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spoofbench import SpoofbenchError, load_scores
from spoofbench.config.detectors import Detector
from spoofbench.detectors.timing import processor
from spoofbench.store import layout
from support import graphs
from support.clips import make_corpus, small_config
from support.detector_runs import labelled, score_split, store_split
from support.runs import run_in_process, run_workflow

BY_SIZE = (
    "sleep 0.3; tail -n +2 {manifest} | tr -d '\\r' | while IFS=, read id path; "
    'do echo $id $(wc -c < "$path"); done > {scores}'
)
DETECTORS = [
    {"name": "graph", "onnx": "m.onnx", "higher_is": "spoof"},
    {"name": "script", "command": BY_SIZE, "higher_is": "spoof"},
]


def test_times_reach_the_report_and_no_score_shard(workdir):
    make_corpus(workdir, 6)
    graphs.energy("m.onnx")
    run_in_process(config := small_config() | {"detectors": DETECTORS})
    cost = pd.read_csv("results/cost.csv").set_index("detector")
    graph, script = cost.loc["graph"], cost.loc["script"]
    seconds = pd.read_parquet("results/b/work/times/graph")["seconds"].to_numpy()
    assert (graph["n"], graph["timed"], len(set(seconds))) == (12, "per clip", 12)
    assert [graph["median_seconds"], graph["p95_seconds"], graph["real_time_factor"]] == (
        pytest.approx([*np.percentile(seconds, [50, 95]), seconds.sum() / (12 * 0.8)])
    )
    assert (script["n"], script["timed"]) == (12, "per call") and np.isnan(script["p95_seconds"])
    assert script["mean_seconds"] >= 0.3 / 6
    assert "Real-time factor" in (page := layout.REPORT.read_text()) and graph["hardware"] in page

    def shards():
        return {path: path.read_bytes() for path in Path("results/b/scores").rglob("*.parquet")}

    def rescored(*deleted):
        for folder in ("b/scores", "b/work/times", *deleted):
            shutil.rmtree(layout.RESULTS / folder)
        run_in_process(config, ["scores"])
        assert shards() == first
        return pd.read_parquet("results/b/work/times/graph")["seconds"].to_numpy()

    first = shards()
    assert (rescored() == seconds).all()
    assert (rescored("kept_scores") != seconds).any()


def timing_itself(times):
    """`times` is an awk program that gets a line 'id size' for each clip."""
    command = f"{BY_SIZE}; awk '{times}' {{scores}} > {{times}}"
    return {"name": "script", "command": command, "higher_is": "spoof"}


def test_a_command_that_times_its_clips_gets_a_95th_percentile(workdir):
    make_corpus(workdir, 6)
    detector = timing_itself('BEGIN {print "ID;Seconds"} {print $1 ";" $2 / 1000}')
    run_workflow(workdir, small_config() | {"detectors": [detector]})
    seconds = load_scores("b")["score"] / 1000
    (row,) = pd.read_csv("results/cost.csv").itertuples()
    assert (row.n, row.timed) == (12, "per clip") and row.p95_seconds > row.median_seconds
    assert [row.median_seconds, row.p95_seconds] == pytest.approx(np.percentile(seconds, [50, 95]))


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ("NR > 1 {print $1, 0.5}", "missing ids: 1 "),
        ("{print $1, -1}", "times that are negative or no number: 4 "),
        ('{print $1, "5ms"}', "times that are negative or no number: 4 "),
        ("{print $1, 0.5, $2}", "has 3 columns"),
    ],
)
def test_times_that_cannot_be_read_stop_the_run(workdir, times, message):
    store_split("test", labelled("t", 4))
    with pytest.raises(SpoofbenchError, match=f"(?s){{times}}.*{message}"):
        score_split(Detector(**timing_itself(times)))


def test_scores_are_kept_of_a_command_that_dies_before_it_writes_its_times(workdir):
    make_corpus(workdir, 6)
    detector = timing_itself("{print $1, 0.5}")
    detector["command"] = detector["command"].replace("; awk", "; mkdir $PWD/ran && exit 1; awk")
    with pytest.raises(SpoofbenchError, match="so far are kept"):
        run_in_process(config := small_config() | {"detectors": [detector]}, ["scores"])
    run_in_process(config)
    assert len(load_scores("b")) == 12 and list(pd.read_csv("results/cost.csv")["n"]) == [7]


@pytest.mark.parametrize(
    ("visible", "asked", "unasked"),
    [
        ("1", "Card 1; {cpu}", "{cpu}; it may also have used Card 1"),
        ("", "a GPU was asked for, but nvidia-smi names none; {cpu}", "{cpu}"),
    ],
)
def test_the_hardware_names_the_gpus_that_a_command_could_use(
    workdir, monkeypatch, visible, asked, unasked
):
    make_corpus(workdir, 2)
    graphs.energy("m.onnx")
    (stand_in := workdir / "nvidia-smi").write_text('#!/bin/sh\necho "Card ${2#--id=}"')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(workdir), prepend=":")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    on_gpu = DETECTORS[1] | {"name": "asked", "resources": {"gpus": 1}}
    run_workflow(workdir, small_config(conditions=[]) | {"detectors": [*DETECTORS, on_gpu]})
    hardware = pd.read_csv("results/cost.csv", index_col="detector")["hardware"]
    assert (cpu := hardware["graph"]) == f"{processor()}, 1 thread"
    assert list(hardware[["asked", "script"]]) == [asked.format(cpu=cpu), unasked.format(cpu=cpu)]
