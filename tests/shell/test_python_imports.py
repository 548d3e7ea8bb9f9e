from pathlib import Path

import pytest

from spoofbench.shell.python_imports import local_modules


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from . import GAIN", "app/__init__.py"),
        ("sys.path.append(os.path.join(HERE, 'third', 'party'))", "app/third/party/net.py"),
        ("sys.path.insert(0, str(HERE / 'third' / 'party'))", "app/third/party/net.py"),
        ("sys.path.append(f'{HERE}/third/party')", "app/third/party/net.py"),
        ("sys.path += ['third/party']", "app/third/party/net.py"),
        ("sys.path = ['third/party', *sys.path]", "app/third/party/net.py"),
        ("sys.path[:0] = ['third/party']", "app/third/party/net.py"),
        ("LIB = HERE / 'third' / 'party'; sys.path.append(str(LIB))", "app/third/party/net.py"),
        ("A: str = 'third'; A = join(A, 'party'); sys.path += [A]", "app/third/party/net.py"),
        ("A = getenv('A', 'third'); sys.path.append(f'{A}/party')", "app/third/party/net.py"),
        ("for p in ('lib', 'third/party'): sys.path.append(p)", "app/third/party/net.py"),
        ("A = 'third'; sys.path += [A + '/party', A + '/lib']", "app/third/party/net.py"),
        ("site.addsitedir('third/party')", "app/third/party/net.py"),
        ("NAME = 'third.party.a'; import_module(NAME)", "app/third/party/a.py"),
    ],
)
def test_a_module_is_found(workdir, code, expected):
    Path("app/third/party").mkdir(parents=True)
    Path(expected).touch()
    (script := Path("app/score.py")).write_text(f"{code}\nimport net")
    assert local_modules([script], [], [Path()]) == {Path(expected)}


@pytest.mark.parametrize(
    "root",
    [
        "Path(__file__).resolve().parents[2]",
        "Path(__file__).parent.parent.parent",
        "os.path.dirname(dirname(dirname(__file__)))",
        "Path('{workdir}/repo')",
        "Path('~/repo').expanduser()",
    ],
)
def test_a_path_may_start_far_from_the_script(workdir, monkeypatch, root):
    monkeypatch.setenv("HOME", str(workdir))
    for folder in ("repo/lib", "repo/tools/eval"):
        Path(folder).mkdir(parents=True)
    (module := workdir / "repo/lib/net.py").touch()
    code = f"ROOT = {root.format(workdir=workdir)}\nsys.path.append(f'{{ROOT}}/lib')\nimport net"
    (script := Path("repo/tools/eval/score.py")).write_text(code)
    assert {file.resolve() for file in local_modules([script], [], [Path()])} == {module}


def test_a_scripts_own_package_is_found(workdir):
    Path("src/net").mkdir(parents=True)
    for file in (expected := {Path("src/net/__init__.py"), Path("src/net/layers.py")}):
        file.touch()
    (script := Path("src/net/score.py")).write_text("from net.layers import conv")
    assert local_modules([script], [], [Path()]) == expected
