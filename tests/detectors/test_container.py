"""`container:` with the real Apptainer."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from spoofbench import load_scores
from spoofbench.base.errors import SpoofbenchError
from support.clips import make_corpus, small_config
from support.detector_runs import command_detector, labelled, score_split, store_split
from support.runs import run_workflow

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("apptainer"), reason="needs apptainer on PATH"),
]

# Only the image has /inside.
COMMAND = """tail -n +2 {manifest} | while IFS=, read -r id path; do
    test -s "$path"; echo "$id $(cat /inside)"
done > {scores}"""
MODEL = "load = lambda: lambda samples, rate: len(samples) + int(open('/inside').read())"


@pytest.fixture
def image(tmp_path_factory, monkeypatch):
    """An image that borrows this machine's programs."""
    folder = tmp_path_factory.mktemp("image")
    for name in ("usr", "etc", "tmp", "proc", "sys", "dev"):
        (folder / name).mkdir()
    for name in ("bin", "lib", "lib64"):
        (folder / name).symlink_to(f"usr/{name}")
    (folder / "inside").write_text("7")
    monkeypatch.setenv("APPTAINER_BIND", f"/usr,/etc/ld.so.cache,{sys.prefix},{sys.base_prefix}")
    # As root, Apptainer would ask for every capability.
    monkeypatch.setenv("APPTAINER_NO_PRIVS", "1")
    subprocess.run(["apptainer", "build", file := f"{folder}.sif", folder], check=True)
    return file


def test_a_command_and_a_python_file_run_inside(image, workdir):
    make_corpus(run := workdir / "snr=0,10 at 12:30")
    (run / "model.py").write_text(MODEL)
    detectors = [
        {"name": "command", "command": COMMAND},
        {"name": "file", "python": "model.py:load", "interpreter": sys.executable},
    ]
    detectors = [each | {"container": image, "higher_is": "spoof"} for each in detectors]
    run_workflow(run, small_config() | {"detectors": detectors}, "scores")
    scores = load_scores("b", root=run).groupby("detector")["score"]
    assert scores.agg(set).to_dict() == {"command": {7}, "file": {12_800 + 7}}


def test_a_timeout_ends_what_runs_inside(image, workdir):
    store_split("test", labelled("t", 2))
    command = "sleep 300 & echo $! > pid; wait; echo {scores}"
    with pytest.raises(SpoofbenchError, match="timeout_seconds"):
        score_split(command_detector(command, container=image, timeout_seconds=3))
    pid = int(Path("pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
