import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.detector_runs import command_detector, labelled, score_split, store_split

CONDA = shutil.which("conda") or os.environ.get("CONDA_EXE")


@pytest.mark.slow
@pytest.mark.skipif(not CONDA, reason="needs conda on PATH, or CONDA_EXE")
def test_a_named_environment_wins_when_the_base_and_our_venv_are_both_active(workdir, monkeypatch):
    monkeypatch.setenv("CONDA_ENVS_PATH", str(workdir / "envs"))
    monkeypatch.setenv("CONDA_REGISTER_ENVS", "false")
    subprocess.run([CONDA, "create", "--yes", "--offline", "--name", "model"], check=True)
    python = workdir / "envs/model/bin/python"
    python.parent.mkdir(exist_ok=True)
    python.write_text("#!/bin/sh\necho $0\n")
    python.chmod(0o755)
    base = Path(subprocess.check_output([CONDA, "info", "--base"], text=True).strip())
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{base}/bin", prepend=os.pathsep)
    monkeypatch.setenv("CONDA_PREFIX", str(base))
    monkeypatch.setenv("CONDA_SHLVL", "1")
    store_split("test", labelled("t", 2))
    command = "python > seen; awk -F, 'NR > 1 {print $1, NR}' {manifest} > {scores}"
    score_split(command_detector(command, conda="model"))
    assert Path("seen").read_text() == f"{python}\n"
