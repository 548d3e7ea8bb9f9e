"""The workflow as an ordinary part of someone else's."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from spoofbench.base.bundle import ROOT
from support.clips import make_corpus, manifest, small_config
from support.runs import noting_jobs, run_in_process, run_workflow

NOISY = "manifests/b/test/noisy.parquet"
RULE = f"""
rule paper:
    input: "{NOISY}"
    output: "paper.parquet"
    shell: "cp {{input}} {{output}}"
"""
INCLUDE = f"""
configfile: "mine.yaml"
include: "{ROOT}/workflow/Snakefile"
"""
MODULE = f"""
import yaml
module bench:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: yaml.safe_load(open("mine.yaml"))
use rule * from bench as bench_*
"""


def config_at(snr_db):
    return small_config(conditions=[{"name": "noisy", "noise": {"snr_db": snr_db}}])


def snakemake(snakefile, snr_db, *arguments):
    Path("Snakefile").write_text(snakefile + RULE)
    Path("mine.yaml").write_text(yaml.safe_dump(config_at(snr_db)))
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
    with noting_jobs(".", jobs := []):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    result.jobs = jobs
    return result


@pytest.fixture
def run(workdir):
    make_corpus(workdir, 4)
    run_in_process(config_at(10), ["splits"])
    return workdir


def test_a_users_rule_gets_current_files(workdir):
    make_corpus(workdir, 4)
    for snakefile, snr_db in ((MODULE, 20), (INCLUDE, -5)):
        result = snakemake(snakefile, snr_db, "paper")
        assert result.returncode == 0, result.stderr
        assert set(manifest("noisy").snr_db) == {snr_db}
        assert Path("paper.parquet").read_bytes() == Path(NOISY).read_bytes()
    assert [job.split("/")[0] for job in result.jobs] == ["manifest", "render"]


def test_forcerun_forces_only_what_it_names(run):
    assert run_workflow(run, config_at(10), NOISY, "--forcerun", "bank").jobs == ["bank/b/noise"]


def test_touch_keeps_the_scores_that_it_is_told_to_force(run):
    command = "tail -n +2 {manifest} | sed 's/,.*/ 1/' > {scores}"
    config = config_at(10) | {
        "detectors": [{"name": "d", "command": command, "higher_is": "spoof"}]
    }
    run_in_process(config, ["scores"])
    run_workflow(run, config, "scores", "--touch", "--forceall")
    assert run_in_process(config, ["scores"]) == []


def test_until_is_refused_where_it_would_stop_between_turns(workdir):
    make_corpus(workdir, 2)
    config = small_config(conditions=[{"noise": {"snr_db": [0, 1, 2]}}]) | {"keep_audio": False}
    config["detectors"] = [{"name": "d", "command": "true {scores}", "higher_is": "spoof"}]
    result = run_workflow(workdir, config, "--until", "render", check=False)
    assert "Name a target instead" in result.stdout and not result.jobs


def test_summary_and_delete_all_output_know_the_real_files(run):
    shard = "results/b/audio/test/noisy/00000-of-00001.parquet"
    summary = run_workflow(run, config_at(0), "splits", "--summary").stdout
    states = {line.split("\t")[0]: line.split("\t")[-1] for line in summary.splitlines()}
    assert states[shard] == "update pending"
    assert states[shard.replace("noisy", "clean")] == "no update"
    run_workflow(run, config_at(10), "splits", "--delete-all-output")
    kept = [path for top in ("results/b", "manifests") for path in Path(top).rglob("*.*")]
    assert kept == [Path("manifests/b.lock.json")]


def test_a_prefix_is_refused_in_a_sentence(run):
    result = snakemake(MODULE.replace("use rule", '    prefix: "sub"\nuse rule'), 10, "-n")
    assert result.returncode == 1
    assert "cannot take a module 'prefix'" in result.stderr and "Traceback" not in result.stderr


def test_a_detector_keeps_the_default_partition(run):
    detector = {"name": "d", "command": "true {scores}", "higher_is": "spoof"}
    config = {**config_at(10), "detectors": [detector]}
    options = ["--dry-run", "--quiet", "host", "--default-resources", "slurm_partition=other"]
    shown = run_workflow(run, config, "scores", *options, "--printshellcmds").stdout
    assert "slurm_partition=other" in shown.partition("rule detect:")[2].partition("\n\n")[0]
