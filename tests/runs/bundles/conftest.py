"""A run of two detectors, and a co-author's run of one of them in another folder."""

import shutil
from contextlib import chdir

import pytest

from spoofbench.cli import main
from support.runs import run_in_process, run_workflow
from support.two_detectors import config_of, write_inputs


@pytest.fixture(scope="session")
def joint(tmp_path_factory):
    """The run of both detectors. It holds `all.zip`, and `loud.zip` of one detector."""
    folder = tmp_path_factory.mktemp("hidden_place")
    with chdir(folder):
        write_inputs(folder)
        run_in_process(config_of(folder, "loud", "given"))
        assert main(["bundle", "all.zip"]) == 0
        assert main(["bundle", "loud.zip", "--detector", "loud"]) == 0
    return folder


@pytest.fixture(scope="session")
def coauthor(joint, tmp_path_factory):
    """Builds the samples anew from the lock, through Snakemake, and has the other detector."""
    folder = tmp_path_factory.mktemp("coauthor")
    with chdir(folder):
        write_inputs(folder)
    (folder / "manifests").mkdir()
    shutil.copy(joint / "manifests/b.lock.json", folder / "manifests")
    run_workflow(folder, config_of(folder, "given"))
    assert main(["bundle", str(folder / "given.zip"), "--directory", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def merged(joint, coauthor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("merged")
    bundles = joint / "loud.zip", coauthor / "given.zip"
    assert main(["merge", *map(str, bundles), "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def command(capsys):
    def command(*words, code=0):
        capsys.readouterr()
        found = main(list(map(str, words)))
        text = "".join(capsys.readouterr())
        assert found == code, text
        return text

    return command
