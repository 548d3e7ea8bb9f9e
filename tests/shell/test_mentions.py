from pathlib import Path

import pytest

from spoofbench.shell.mentions import Mentions


@pytest.mark.parametrize(
    "line",
    [
        'python "$(dirname "$0")/src/infer.py"',
        "python $(dirname $0)/src/infer.py",
        'python "$HERE/src/infer.py" $SCRATCH/src',
        "python run.py --net=${HERE}/src/infer.py",
        "bash -ec 'python src/infer.py'",
        "[ $# -eq 2 ] && python src/infer.py  # not src/old.py",
        "python ${HERE#./}/src/infer.py",
        "python ${0%/*}/src/infer.py",
    ],
)
def test_a_shell_script_names_a_file_beside_it(workdir, line):
    Path("tool/src").mkdir(parents=True)
    Path("tool/src/infer.py").touch()
    Path("tool/src/old.py").touch()
    Path("tool/run.sh").write_text(line)
    found = filter(Path.exists, map(Path, Mentions("bash tool/run.sh").paths))
    assert set(map(str, found)) == {"tool/run.sh", "tool/src/infer.py"}


def test_pwd_is_the_runs_folder_wherever_the_run_was_started(workdir, monkeypatch):
    monkeypatch.setenv("PWD", "/elsewhere")
    assert f"{Path.cwd()}/a.pt" in Mentions("score $PWD/a.pt").paths
    assert f"{Path.cwd()}/a.pt" in Mentions('score "${PWD}/a.pt"').paths


def test_a_module_may_follow_joined_options():
    assert Mentions("python -um tool.score").modules == ["tool.score"]


def test_a_file_may_follow_the_first_or_the_last_equals_sign():
    assert "epoch=3.pt" in Mentions("score --weights=epoch=3.pt").paths
    assert "a.pt" in Mentions("score --set=model.weights=a.pt").paths
