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
    ],
)
def test_a_module_is_found(workdir, code, expected):
    Path("app/third/party").mkdir(parents=True)
    Path(expected).touch()
    (script := Path("app/score.py")).write_text(f"{code}\nimport net")
    assert local_modules([script], [], [Path()]) == {Path(expected)}


def test_a_scripts_own_package_is_found(workdir):
    Path("src/net").mkdir(parents=True)
    for file in (expected := {Path("src/net/__init__.py"), Path("src/net/layers.py")}):
        file.touch()
    (script := Path("src/net/score.py")).write_text("from net.layers import conv")
    assert local_modules([script], [], [Path()]) == expected
