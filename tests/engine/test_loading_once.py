"""A model is loaded once for all conditions of a shard."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.packing import divide, with_idle_cores
from spoofbench.engine.runner import run_batch
from spoofbench.store import layout
from support import graphs
from support.clips import make_corpus, small_config
from support.runs import make_plan, run_in_process

SUMS = """
import sys
import pyarrow.parquet as pq
audio, features = (pq.read_table(path).to_pydict() for path in sys.argv[1:3])
assert audio["id"] == features["id"]
for name, clip, frames in zip(audio["id"], audio["audio"], features["features"]):
    print(name, sum(clip["bytes"]) + frames[9][9])
"""
NOTES_ITS_LIFE = """
import atexit
def load(name):
    note = lambda sign: print(sign + name, file=open("life.log", "a"))
    note("+")
    atexit.register(note, "-")
    return lambda samples, rate: float(samples.max())
"""
COMMANDS = {
    "manifest": "tail -n +2 {manifest} | while IFS=, read -r id path; "
    'do echo $id $(cksum < "$path" | cut -d" " -f1); done > {scores}',
    "shards": f"{sys.executable} sums.py {{audio}} {{features}} > {{scores}}",
}


def config_with(command, levels, **settings):
    detector = {"name": "d", "command": f"echo >> $PWD/calls; {command}", "higher_is": "spoof"}
    benchmark = {"conditions": [{"noise": {"snr_db": levels}}], "features": ["logmel"]}
    return {**small_config(**benchmark), "detectors": [{**detector, **settings}]}


def scores_and_calls(config):
    Path("calls").write_text("")
    jobs = [job for job in run_in_process(config, ["scores"]) if job.startswith("detect")]
    folder = layout.scores_folder("b", config["detectors"][0]["name"], "test", "clean").parent
    scores = {path.name: pd.read_parquet(path) for path in sorted(folder.iterdir())}
    return pd.concat(scores), len(Path("calls").read_text()), jobs


@pytest.mark.parametrize("reads", COMMANDS)
def test_a_command_that_opts_in_is_called_once_and_scores_the_same(workdir, reads):
    make_corpus(workdir, 4)
    Path("sums.py").write_text(SUMS)
    once = {"name": "once", "load_once": True}
    assert scores_and_calls(config_with(COMMANDS[reads], [10], **once))[1] == 1
    scores, calls, jobs = scores_and_calls(config_with(COMMANDS[reads], [10, 0], **once))
    assert (calls, jobs) == (1, ["detect/b/once/test/snr_0db/00000-of-00001"])
    expected, calls, _ = scores_and_calls(config_with(COMMANDS[reads], [10, 0]))
    assert calls == 3 and expected["score"].nunique() == 12
    pd.testing.assert_frame_equal(scores, expected)


def test_conditions_that_were_finished_survive_a_failure(workdir):
    make_corpus(workdir, 4)
    graphs.energy("m.onnx", then="Asin")
    detector = {"name": "d", "onnx": "m.onnx", "higher_is": "spoof", "window": 100}
    loud = {"name": "loud", "noise": {"source": "white", "snr_db": -20}}
    config = {**small_config(conditions=[loud]), "detectors": [detector]}
    with pytest.raises(SpoofbenchError, match=r"NaN.*loud"):
        run_in_process(config, ["scores"])
    config["benchmarks"][0]["conditions"] = []
    assert not any(job.startswith("detect") for job in run_in_process(config, ["scores"]))


def test_one_load_takes_the_idle_cores_and_scores_the_same(workdir):
    make_corpus(workdir)
    graphs.energy("m.onnx")
    detectors = [{"name": name, "onnx": "m.onnx", "higher_is": "spoof"} for name in "ab"]
    for threads, detector in zip((1, 3), detectors, strict=True):
        config = {**small_config(conditions=[]), "detectors": [detector]}
        run_in_process(config, ["scores"], threads)
    a, b = (pd.read_parquet(layout.scores_folder("b", name, "test", "clean")) for name in "ab")
    assert a["score"].nunique() == 12 and a.equals(b)
    jobs = make_plan(parse_config(config)).of_stage("detect")
    assert with_idle_cores([jobs], 16)[0][0].resources["threads"] == 16


def test_a_model_is_unloaded_before_its_process_loads_the_next(workdir):
    make_corpus(workdir, 2)
    Path("model.py").write_text(NOTES_ITS_LIFE)
    detector = {"python": "model.py:load", "higher_is": "spoof"}
    detectors = [{"name": name, "arguments": {"name": name}, **detector} for name in "ab"]
    config = {**small_config(conditions=[], shards=2), "detectors": detectors}
    run_in_process(config, ["splits"])
    plan = make_plan(parse_config(config))
    run_batch(Batch.of(plan.of_stage("detect"), PlanStatus(plan)))
    assert Path("life.log").read_text().split() == ["+a", "-a", "+b", "-b"]


@pytest.fixture(scope="module")
def full_size():
    levels = {"noise": {"source": "white", "snr_db": list(range(19))}}
    benchmark = {"name": "b", "corpus": "asvspoof2021_df", "conditions": [levels]}
    detectors = [{"name": "aasist", "model": "aasist"}]
    return {"benchmarks": [benchmark], "detectors": detectors, "keep_audio": False}


def test_full_size_takes_64_loads_on_any_number_of_cores(full_size):
    plan = make_plan(parse_config(full_size))
    jobs = plan.of_stage("detect")
    assert len(jobs) == 64 * 20 + 16, "the development split has 16 clean shards"
    for cores in (1, 16, 1600):
        assert len(list(divide(jobs, cores))) == 64
    assert jobs[0].resources["runtime"] * 60 > 533_928 / 64 * 20 * 0.26
    # Else most of the benchmark would lie on disk before one shard had all its conditions.
    renders = [plan.producers[job.inputs[0]] for job in jobs]
    degraded = [job for job in renders if job.outputs[0] in plan.temporary]
    assert len({job.together for job in degraded}) == 64


def test_a_single_shard_is_divided_among_idle_cores(full_size):
    def batches(limit, cores):
        config = {**full_size, "benchmarks": [{**full_size["benchmarks"][0], "limit": limit}]}
        return len(list(divide(make_plan(parse_config(config)).of_stage("detect"), cores)))

    assert [batches(2000, 1), batches(2000, 4), batches(2, 4)] == [1, 4, 1]
