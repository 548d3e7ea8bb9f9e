"""What a figure is bound to: samples, files, and the versions of the code."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.cli import main
from spoofbench.config.load import parse_config
from spoofbench.engine.batches import Batch
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.runner import run_batch
from spoofbench.stages.metrics import Metrics
from support.changes import DETECTOR, SCRIPT
from support.clips import make_corpus, manifest, small_config, voice, write_wav
from support.runs import make_plan, run_in_process

METRICS = "results/b/metrics.csv"
SCORES = "results/b/scores/d/test"
CONFIG = {**small_config(), "detectors": [DETECTOR], "scoring": {"bootstrap": 0}}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bound")
    make_corpus(folder)
    (folder / "score.sh").write_text(SCRIPT)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_in_process(CONFIG, [METRICS])
    return folder


@pytest.fixture(autouse=True)
def run(built, workdir):
    shutil.copytree(built, workdir, dirs_exist_ok=True)


def rerun(**changes):
    return {job.split("/")[0] for job in run_in_process(CONFIG | changes, [METRICS])}


def eers(detector):
    rows = pd.read_csv(METRICS).query("metric == 'eer' and slice == 'all' and versus.isna()")
    return rows[rows.detector == detector].set_index("condition").value.to_dict()


def test_score_shards_name_the_samples():
    scores = pd.read_parquet(f"{SCORES}/snr_10db").set_index("id").sort_index()
    assert list(scores.pcm_sha256) == list(manifest("snr_10db").pcm_sha256)


def test_a_detector_is_rescored_by_content_alone():
    for path in ("score.sh", "data/c01.wav"):
        os.utime(path, (1, 1))
    assert not rerun() & {"render", "detect"}
    assert rerun(detectors=[DETECTOR | {"output": "llr"}]) == {"metrics"}
    # It is named in the command, but not in `inputs`, and keeps its size and time.
    Path("score.sh").write_text(SCRIPT.replace("-n +2", "-n+2 "))
    os.utime("score.sh", (1, 1))
    assert rerun() == {"detect", "metrics"}


def test_figures_catch_up_with_a_partial_run():
    run_in_process(CONFIG | {"seed": 2}, ["splits"])
    assert rerun(seed=2) == {"detect", "sample", "quality", "metrics"}


def test_a_commands_own_log_rescores_nothing():
    logging = DETECTOR | {"command": f"date +%N | tee -a my.log; {DETECTOR['command']}"}
    assert "detect" in rerun(detectors=[logging])
    assert not rerun(detectors=[logging])


def test_a_new_version_of_a_stage_rebuilds_it(monkeypatch):
    monkeypatch.setattr(Metrics, "version", "later")
    assert rerun() == {"metrics"}


def test_imported_scores_do_not_follow_the_samples_to_another_seed():
    for condition in ("clean", "snr_10db"):
        pd.read_parquet(f"{SCORES}/{condition}")[["id", "score"]].to_csv(condition, index=False)
    imported = [{"name": "far", "scores": "{condition}", "higher_is": "spoof"}]
    expected = eers("d")
    rerun(detectors=imported)
    assert eers("far") == expected
    with pytest.raises(SpoofbenchError, match="audio has changed and this file has not"):
        rerun(detectors=imported, seed=2)


def test_score_shards_can_be_sent_to_someone_with_the_same_samples(capsys):
    shutil.copytree(SCORES, "sent")
    expected = eers("d")
    imported = [{"name": "far", "scores": "sent/{condition}", "higher_is": "spoof"}]
    rerun(detectors=imported)
    assert eers("far") == expected
    command = ["score", "--key", "manifests/b/test/snr_10db.parquet", "--higher-is", "spoof"]
    capsys.readouterr()
    assert main([*command, "--json", "--scores", str(next(Path("sent/snr_10db").iterdir()))]) == 0
    assert json.loads(capsys.readouterr().out)["eer"] == pytest.approx(expected["snr_10db"])
    assert main([*command, "--scores", "sent/clean"]) == 1
    assert "other samples than the manifest" in capsys.readouterr().err
    with pytest.raises(SpoofbenchError, match="other samples than the manifest"):
        rerun(detectors=imported, seed=2)


def test_verify_names_scores_of_other_samples(capsys):
    shutil.copytree(f"{SCORES}/clean", f"{SCORES}/snr_10db", dirs_exist_ok=True)
    assert main(["verify", "--cores", "1"]) == 1
    assert f"{SCORES}/snr_10db scores other samples" in capsys.readouterr().out


def test_a_table_that_is_edited_after_planning_stops_the_job():
    plan = make_plan(parse_config(CONFIG))
    table = Path("data/clips.csv")
    table.write_text(table.read_text().replace("spoof", "bonafide", 1))
    batch = Batch.of([plan.jobs["index/b"]], PlanStatus(plan, forced=["index/b"]))
    with pytest.raises(SpoofbenchError, match="changed after the run began"):
        run_batch(batch)


@pytest.mark.parametrize(
    ("change", "cause", "clips"),
    [
        (
            lambda: write_wav("data/c03.wav", voice(77)),
            r"the speech recordings are others \(12 here, 12 in the lock\)",
            "1 clips come from other speech: c03",
        ),
        (
            lambda: [Path(f"data/noise/hum/n{number}.wav").unlink() for number in (0, 2)],
            r"the noise recordings are others \(2 here, 4 in the lock\)",
            "drew other noise",
        ),
    ],
)
def test_a_lock_mismatch_names_its_cause(built, capsys, change, cause, clips):
    change()
    with pytest.raises(SpoofbenchError, match=cause):
        rerun()
    assert main(["lock", "--update"]) == 0
    rerun()
    assert main(["lock", "--against", str(built)]) == 1
    assert clips in capsys.readouterr().out


def test_paths_take_variables_and_the_lock_does_not_care(monkeypatch):
    benchmarks = small_config(corpus={"kind": "table", "path": "${CLIPS}/clips.csv"})["benchmarks"]
    with pytest.raises(SpoofbenchError, match=r"\$\{CLIPS\}, which is not set"):
        rerun(benchmarks=benchmarks)
    monkeypatch.setenv("CLIPS", str(Path("data").absolute()))
    assert not rerun(benchmarks=benchmarks) & {"render", "detect"}


def test_a_removed_condition_is_neither_exported_nor_in_the_figures():
    rerun(benchmarks=small_config(conditions=[])["benchmarks"])
    assert main(["export", "csv"]) == 0
    assert [path.name for path in Path("results/b/exports/csv_wav/test").iterdir()] == ["clean"]
    assert list(eers("d")) == ["clean"]
    assert pq.read_table("manifests/b/test/snr_10db.parquet").num_rows == 12


def test_a_slice_column_named_all_spares_the_headline():
    expected = eers("d")
    pd.read_csv("data/clips.csv").assign(all=["all", "all", "x", "x"] * 3).to_csv(
        "data/clips.csv", index=False
    )
    rerun(benchmarks=small_config(slices=["all"])["benchmarks"])
    assert eers("d") == expected
    assert set(pd.read_csv(METRICS).query("slice == 'corpus_all'").slice_value) == {"all", "x"}
