import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
import soundfile

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.tasks import HSAD_TASK
from spoofbench.shell.environment import shell_arguments
from spoofbench.store import layout, storage
from support.detector_runs import command_detector, hum, labelled, score_split, store_split

IDS = "tail -n +2 {manifest} | cut -d, -f1"
COUNT = IDS + " | awk '{print $1, NR}' > {scores}"
FIRST = "$(sed -n 2p {manifest} | cut -d, -f1)"
SHARD = layout.shard_name(0, 1)


@pytest.fixture(autouse=True)
def scratch(workdir, monkeypatch):
    folder = workdir / "it's $scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    store_split("test", labelled("t", 4))
    layout.manifest("b", "test", "clean").unlink()
    yield folder
    assert not list(folder.iterdir())


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def has_ended(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_awkward_ids_stay_text_and_their_audio_stays_in_scratch(scratch):
    ids = [
        "007",
        "NA",
        "../../x",
        "/abs",
        "a b",
        'say "hi", é',
        "$(touch hit)",
        "x" * 300,
        "A",
        "a",
    ]
    store_split("test", [{"id": clip_id, "label": "spoof"} for clip_id in ids])
    Path("score.py").write_text(
        "import csv, json, sys\n"
        "rows = list(csv.DictReader(open(sys.argv[1], encoding='utf-8')))\n"
        "json.dump([{**r, 'flac': open(r['path'], 'rb').read().hex()} for r in rows],"
        " open('seen.json', 'w'))\n"
        "csv.writer(open(sys.argv[2], 'w')).writerows((r['id'], len(r['id'])) for r in rows)\n"
    )
    command = f"{sys.executable} score.py {{manifest}} '{{scores}}'"
    scores = score_split(command_detector(command, corpus_ids=True))
    assert dict(zip(scores["id"], scores["score"], strict=True)) == {i: len(i) for i in ids}
    for row in json.loads(Path("seen.json").read_text()):
        assert set(row) == {"id", "path", "flac"}
        assert Path(row["path"]).resolve().is_relative_to(scratch)
        samples, _ = soundfile.read(io.BytesIO(bytes.fromhex(row["flac"])), dtype="int16")
        assert (samples == hum(row["id"], 500)).all()
    assert not Path("hit").exists()


def test_stored_shards_and_threads_are_passed(workdir):
    command = "echo {audio} {features} {threads} $OMP_NUM_THREADS > seen; " + COUNT
    audio = workdir / layout.audio("b", "test", "clean", SHARD)
    features = workdir / layout.features("b", "logmel", "test", "clean", SHARD)
    storage.write_table(features, storage.read_table(audio, ["id"]))
    score_split(command_detector(command, corpus_ids=True), feature="logmel", threads=3)
    assert Path("seen").read_text() == f"{audio} {features} 3 3\n"


def test_empty_shards_run_nothing_and_an_old_sharding_is_removed():
    detector = command_detector("echo >> calls; " + COUNT)
    score_split(detector)
    store_split("test", labelled("t", 1), shard_count=6)
    assert list(score_split(detector)["score"]) == [1]
    assert Path("calls").read_text() == "\n\n"
    paths = layout.shards_in(layout.scores_folder("b", "d", "test", "clean"))
    assert len(paths) == 6
    assert len({storage.read_table(path).schema.remove_metadata() for path in paths}) == 1


def test_class_columns_frames_and_intervals():
    four = command_detector(
        IDS + " | sed 's/$/ 1 2 3 4/' > {scores}", task="hsad", classes=HSAD_TASK.classes[::-1]
    )
    assert list(score_split(four, task=HSAD_TASK).iloc[0, 3:]) == [4, 3, 2, 1]
    framed = command_detector(f"{COUNT}; {IDS} | sed 's/$/ 0.5 2/' > {{frames}}", frame_ms=20)
    assert list(score_split(framed)["frame_scores"][3]) == [0.5, 2]
    located = score_split(command_detector(f"{COUNT}; echo {FIRST} 0.1 0.2 > {{frames}}"))
    expected = [[{"start": 0.1, "end": 0.2, "score": None}], [], [], []]
    assert [list(intervals) for intervals in located.sort_values("score")["intervals"]] == expected


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (COUNT + "; exit 3", "exited with code 3"),
        ("false | cat; " + COUNT, "exited with code 1"),
        ("no-such-program {scores}", "A program was not found"),
        ("kill -KILL $$; : {scores}", "lack of memory"),
        (": {scores}", "without writing {scores}"),
        (COUNT + "; : {frames}", "without writing {frames}"),
        ("echo t000 1 > {scores}", r"(?s)missing ids: 4 \(t000, t001.*'corpus_ids: true'"),
        (COUNT + "; echo other 1 >> {scores}", "unknown ids: 1"),
    ],
)
def test_a_failure_shows_its_cause_and_the_end_of_the_log(command, cause):
    with pytest.raises(SpoofbenchError, match=cause) as raised:
        score_split(command_detector(r"seq 5000; printf 'last \377words\n' >&2; " + command))
    assert "| 5000\n  | last" in str(raised.value)
    assert len(str(raised.value)) < 2000
    assert "\n17\n" in Path(f"logs/b/detectors/d/test/clean/{SHARD}.log").read_text("latin-1")
    assert not layout.scores("b", "d", "test", "clean", SHARD).exists()


def test_missing_scores_can_be_allowed():
    detector = command_detector("echo t002 1.5 > {scores}", corpus_ids=True)
    scores = score_split(detector, allow_missing=True)
    expected = pd.DataFrame({"id": ["t002"], "trained_on": "", "fold": "", "score": 1.5})
    pd.testing.assert_frame_equal(scores, expected)


def test_a_timeout_ends_the_children_too():
    command = "(trap '' TERM; exec sleep 600) & echo $! > child; echo stuck; wait; : {scores}"
    with pytest.raises(SpoofbenchError, match=r"(?s)ended after 1 s.*\| stuck"):
        score_split(command_detector(command, timeout_seconds=1))
    assert wait_until(lambda: has_ended("child"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_does_not_outlive_its_job(ending, workdir):
    code = (
        "from spoofbench.shell.process import own_group\n"
        "from spoofbench.shell.scratch import scratch_folder\n"
        "with scratch_folder():\n"
        "    with own_group(['sh', '-c', 'echo $$ > p; mv p child; exec sleep 600']) as program:\n"
        "        program.wait()"
    )
    (temporary := workdir / "temporary").mkdir()
    variables = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", code], env=variables) as job:
        assert wait_until(Path("child").exists)
        job.send_signal(ending)
    assert wait_until(lambda: has_ended("child"))
    assert ending == signal.SIGKILL or not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("program", "settings", "expected"),
    [
        ("conda", {"conda": "torch"}, "run --no-capture-output --name torch bash"),
        (
            "apptainer",
            {"container": "my.sif", "resources": {"gpus": 1}},
            "exec --nv --bind {0} --bind {0}/results --bind",
        ),
    ],
)
def test_arguments_of_an_environment(workdir, monkeypatch, program, settings, expected):
    stand_in = workdir / program
    stand_in.write_text('#!/bin/sh\necho "$@" > seen\nuntil [ "$1" = bash ]; do shift; done\n"$@"')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{workdir}:{os.environ['PATH']}")
    assert len(score_split(command_detector(COUNT, **settings))) == 4
    assert Path("seen").read_text().startswith(expected.format(workdir))


def test_an_image_may_lie_in_the_home_folder(workdir, monkeypatch):
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setenv("HOME", str(workdir))
    for image, given in (("~/my.sif", f"{workdir}/my.sif"), ("docker://a/b", "docker://a/b")):
        assert given in shell_arguments(command_detector(COUNT, container=image), Path("script"))


def test_an_absent_environment_program_is_named(workdir, monkeypatch):
    monkeypatch.setenv("PATH", str(workdir))
    with pytest.raises(SpoofbenchError, match="none of apptainer, singularity is on PATH"):
        score_split(command_detector(COUNT, container="my.sif"))


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_a_real_conda_environment(workdir):
    (workdir / "env/conda-meta").mkdir(parents=True)
    (workdir / "env/conda-meta/history").touch()
    detector = command_detector("echo $CONDA_PREFIX > seen; " + COUNT, conda="env")
    assert sorted(score_split(detector)["score"]) == [1, 2, 3, 4]
    assert Path("seen").read_text() == f"{workdir / 'env'}\n"
