"""The installed package does the main job in an empty folder, far from the checkout.

The wheel goes into a new environment with all its dependencies, so that test needs a package index.
"""

import csv
import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.runs import write_config

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).resolve().parents[1]
BUNDLED = ("Snakefile", "workflow", "profiles", "config")
SPEAKERS = {"train_speakers": 3, "dev_speakers": 0, "test_speakers": 3, "utterances": 2}
TINY = {
    "benchmarks": [
        {
            "name": "tiny",
            "corpus": {"kind": "synthetic", **SPEAKERS},
            "vocoders": ["lpc"],
            "clip": {"seconds": 1},
            "shards": 1,
            "conditions": [{"name": "noisy", "noise": {"source": "white", "snr_db": 0}}],
        }
    ],
    "detectors": [{"name": "baseline", "builtin": "lfcc_gmm"}],
    "exports": ["huggingface"],
}


def call(*command, cwd=None):
    # No environment is active, as after pipx: jobs must find the package without PATH.
    environment = {**os.environ, "PATH": os.defpath}
    environment.pop("PYTHONPATH", None)
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, (result.stdout + result.stderr)[-6000:]
    return result.stdout


def git(*arguments, cwd):
    return call(shutil.which("git"), *arguments, cwd=cwd)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it would be committed, in a repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    git("init", cwd=copy)
    git("add", ".", cwd=copy)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    git(*author, "commit", "--no-gpg-sign", "--no-verify", "--message", "All", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    options = ["--no-deps", "--no-build-isolation", "--wheel-dir", folder]
    call(sys.executable, "-m", "pip", "wheel", *options, repository)
    (built,) = folder.glob("*.whl")
    return built


def new_environment(folder):
    call(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def check_main_job(programs, folder):
    folder.mkdir()
    where = call(programs / "python", "-c", "import spoofbench; print(spoofbench.__file__)")
    assert Path(where.strip()).is_relative_to(programs.parent)
    spoofbench = programs / "spoofbench"
    call(spoofbench, "init", "demo", cwd=folder)
    demo = (CHECKOUT / "config" / "demo.yaml").read_bytes()
    assert (folder / "config" / "config.yaml").read_bytes() == demo
    assert "report" in call(spoofbench, "run", "--dry-run", "--quiet", "rules", cwd=folder)

    write_config(folder, TINY)
    call(spoofbench, "run", "all", "export", "--cores", 2, cwd=folder)
    assert "baseline" in (folder / "results" / "report.html").read_text()
    with (folder / "results" / "tiny" / "metrics.csv").open() as file:
        eers = {row["condition"] for row in csv.DictReader(file) if row["metric"] == "eer"}
    assert eers == {"clean", "noisy"}
    card = (folder / "results" / "tiny" / "exports" / "huggingface" / "README.md").read_text()
    assert "config_name: clean" in card
    assert "config_name: noisy" in card
    call(spoofbench, "verify", cwd=folder)


def test_the_wheel_holds_the_whole_package_and_workflow(repository, wheel):
    expected = set()
    for name in git("ls-files", "pipeline", *BUNDLED, cwd=repository).splitlines():
        in_package = name.startswith("pipeline/")
        expected.add(name.removeprefix("pipeline/") if in_package else f"spoofbench/bundled/{name}")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_from_the_wheel_with_only_its_declared_dependencies(wheel, tmp_path):
    programs = new_environment(tmp_path / "environment")
    call(programs / "pip", "install", "--quiet", "--no-compile", wheel)
    check_main_job(programs, tmp_path / "empty folder")


def test_from_a_git_url(repository, tmp_path):
    programs = new_environment(tmp_path / "environment")
    # Our dependencies are lent, to save minutes. A path in a .pth file does not bring that
    # folder's own .pth files along, so the editable checkout stays out of sight.
    (packages,) = programs.parent.glob("lib/*/site-packages")
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    call(programs / "pip", "install", *options, f"git+{repository.as_uri()}")
    check_main_job(programs, tmp_path / "empty folder")
