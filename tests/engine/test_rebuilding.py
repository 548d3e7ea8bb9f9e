"""What real Snakemake reruns, and what it leaves alone."""

import copy
import shutil
import sys

import pandas as pd
import pytest

from spoofbench.store import layout
from spoofbench.store.contents import REMEMBERED_BYTES
from support.clips import lock_text, make_corpus, manifest, small_config, voice, write_wav
from support.runs import run_in_process, run_workflow, spoofbench, write_config

pytestmark = pytest.mark.long

# Scores each clip by the size of its file.
SCRIPT = """import csv, os, sys
with open(sys.argv[2], "w") as out:
    for row in csv.DictReader(open(sys.argv[1])):
        print(row["id"], os.path.getsize(row["path"]), file=out)
"""
DETECTOR = {
    "name": "size",
    "command": f"{sys.executable} score.py {{manifest}} {{scores}}",
    "higher_is": "spoof",
    "inputs": ["score.py"],
}
CONFIG = {**small_config(shards=2), "detectors": [DETECTOR]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a run's $folder")
    make_corpus(folder)
    (folder / "score.py").write_text(SCRIPT)
    return folder, run_workflow(folder, CONFIG)


@pytest.fixture
def run(built, workdir):
    shutil.copytree(built[0], workdir, dirs_exist_ok=True)
    return workdir


def changed(**benchmark):
    config = copy.deepcopy(CONFIG)
    config["benchmarks"][0].update(benchmark)
    return config


def stages(result):
    return {job.split("/")[0] for job in result.jobs}


def test_a_run_ends_with_a_summary_and_a_second_does_nothing(built):
    folder, first = built
    assert "Report: " in first.stdout and "size" in first.stdout
    assert "Finished detect/b/size/test/snr_10db/00001-of-00002: " in first.stdout
    assert "jobid" not in first.stdout and len(first.stdout.splitlines()) < len(first.jobs) + 40
    second = run_workflow(folder, CONFIG)
    assert second.jobs == [] and "Nothing to be done" in second.stdout


def test_one_core_and_one_shard_give_the_same_lock(built, workdir):
    shutil.copytree(built[0] / "data", "data")
    run_in_process(changed(shards=1, name="b") | {"detectors": []}, ["splits"])
    assert lock_text() == lock_text(built[0])


def test_additions_build_only_what_is_new(run):
    config = changed(conditions=[{"noise": {"snr_db": [10, 0]}}])
    jobs = run_workflow(run, config, "scores").jobs
    assert {job for job in jobs if "snr_0db" not in job} == {"lock/b"}
    config["benchmarks"][0] |= {"features": ["logmel"], "conditions": []}
    config["detectors"].append({**DETECTOR, "name": "second"})
    jobs = run_workflow(run, config, "scores", "features").jobs
    assert {job.rsplit("/", 3)[0] for job in jobs} == {
        "check",
        "features/b/logmel",
        "detect/b/second",
        "lock",
    }


def test_a_corrected_label_renders_nothing_and_the_lock_notices(run):
    table = pd.read_csv("data/clips.csv")
    table.loc[0, "label"] = "spoof"
    table.to_csv("data/clips.csv", index=False)
    result = run_workflow(run, CONFIG, check=False)
    assert result.returncode == 1 and "Traceback" not in result.stdout
    assert "labels differ" in result.stdout[-800:] and "RuleException" not in result.stdout
    assert not stages(result) & {"ingest", "render", "detect", "metrics"}
    spoofbench(run, "lock", "--update")
    result = run_workflow(run, CONFIG, "results/b/metrics.csv")
    assert stages(result) == {"index", "check", "manifest", "lock", "sample", "metrics"}
    assert pd.read_csv("results/b/metrics.csv").query("metric == 'n_spoof'").value.max() == 7


def test_a_replaced_file_rebuilds_one_shard(run):
    write_wav("data/c03.wav", voice(77))
    result = run_workflow(run, CONFIG, "scores", "--keep-going", check=False)
    assert "is among: c03." in result.stdout and not stages(result) & {"render", "detect"}
    spoofbench(run, "lock", "--update")
    jobs = result.jobs + run_workflow(run, CONFIG, "scores").jobs
    shard = f"{manifest('clean').shard['c03']:05d}-of-00002"
    heavy = [job for job in jobs if job.startswith(("ingest", "render", "detect"))]
    assert len(heavy) == 5 and all(job.endswith(shard) for job in heavy)


def test_a_dry_run_with_a_new_checkpoint_writes_only_in_the_snakemake_folder(run):
    def files():
        found = (path for path in run.rglob("*") if ".snakemake" not in path.parts)
        return {path: path.read_bytes() for path in found if path.is_file()}

    (run / "weights").write_bytes(bytes(REMEMBERED_BYTES + 1))
    write_config(run, CONFIG | {"detectors": [DETECTOR | {"inputs": ["weights"]}]})
    before = files()
    assert "detect" in spoofbench(run, "run", "--dry-run").stdout
    assert files() == before and any(layout.REMEMBERED_DIGESTS.iterdir())


def test_changes_are_noticed_without_the_snakemake_folder(run):
    shutil.rmtree(".snakemake")
    assert "Nothing to be done" in run_workflow(run, CONFIG, "--dry-run").stdout
    assert "render" in run_workflow(run, {**CONFIG, "seed": 2}, "--dry-run").stdout
    (run / "score.py").write_text(SCRIPT + "# a new checkpoint\n")
    result = run_workflow(run, CONFIG, "scores")
    assert (
        stages(result) == {"detect"} and "changed since these jobs ran: detect (4)" in result.stdout
    )


def test_storage_saving_keeps_scores_and_regenerates_exactly(built, workdir):
    shutil.copytree(built[0] / "data", "data")
    shutil.copy(built[0] / "score.py", "score.py")
    config = {**changed(shards=1), "keep_audio": False}
    run_workflow(workdir, config, "scores")
    assert not list(workdir.glob("results/b/audio/test/snr_10db/*"))
    assert lock_text() == lock_text(built[0])
    assert "12 clips match" in spoofbench(workdir, "verify").stdout
    config["detectors"] = [DETECTOR, {**DETECTOR, "name": "second"}]
    jobs = run_workflow(workdir, config, "scores").jobs
    assert {job.split("/test")[0] for job in jobs} == {"render/b", "detect/b/second"}
    first, second = (
        pd.read_parquet(f"results/b/scores/{d}/test/snr_10db") for d in ("size", "second")
    )
    assert first.equals(second)
    assert run_workflow(workdir, config, "scores").jobs == []


def test_the_config_of_another_directory_is_used_and_its_mistakes_are_plain(workdir):
    write_config(workdir / "there", {**CONFIG, "sed": 1})
    result = spoofbench(workdir, "run", "-d", "there", check=False)
    assert result.returncode == 1
    assert "Did you mean 'seed'" in result.stdout and "Traceback" not in result.stdout


def test_a_config_that_snakemake_cannot_decode_is_named(workdir):
    (workdir / "c.yaml").write_text("seed: 1", encoding="utf-16")
    result = spoofbench(workdir, "run", "--configfile", "c.yaml", check=False)
    assert (result.returncode, result.stdout) == (
        1,
        "Error: c.yaml is not UTF-8 text. Save it as UTF-8.\n",
    )
