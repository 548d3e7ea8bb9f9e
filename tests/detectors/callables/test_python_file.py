import json
import sys
from pathlib import Path

import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import SNR_TASK
from spoofbench.shell.loaded import keeping_loaded
from support.detector_runs import hum, labelled, score_split, store_split

ROWS = labelled("t", 6)


def detector(code, **keys):
    Path("model.py").write_text(code)
    return Detector(**{"name": "d", "python": "model.py:load", "higher_is": "spoof", **keys})


@pytest.fixture(autouse=True)
def clips(workdir):
    store_split("test", ROWS, shard_count=2)


def test_it_loads_once_for_all_shards_and_may_print():
    Path("net.py").write_text("GAIN = 3")
    code = """
import net
def load(offset):
    print("loading")
    open("loads", "a").write("x")
    return lambda samples, rate: print("scoring") or net.GAIN * samples[7] + offset
"""
    with keeping_loaded():
        scores = score_split(detector(code, arguments={"offset": 1}))
    expected = [3 * hum(row["id"], row["hertz"])[7] / 32768 + 1 for row in ROWS]
    np.testing.assert_allclose(scores["score"], expected, rtol=1e-6)
    assert Path("loads").read_text() == "x"


def test_its_file_imports_and_arguments_are_watched():
    for name in ("net.py", "best.pt", "unrelated.py"):
        Path(name).write_text("")
    files = detector("import net", arguments={"weights": ["best.pt"], "size": 2}).user_files()
    assert list(files) == ["best.pt", "model.py", "net.py"]


def test_batches_hold_windows_at_its_own_rate_and_classes_keep_their_names():
    code = """
import json
def load():
    def model(batch, rate):
        print(json.dumps([batch.shape, str(batch.dtype), rate]), file=open("seen", "a"))
        assert (batch[:, :600] == batch[:, 2400:]).all()
        return [[0, 1, 2, 3]] * len(batch)
    return model
"""
    keys = {"window": 3000, "batch_size": 2, "sample_rate": 8000, "higher_is": None}
    keys |= {"task": SNR_TASK.name, "classes": SNR_TASK.classes[::-1]}
    scores = score_split(detector(code, **keys), task=SNR_TASK)
    assert [set(scores[f"score_{name}"]) for name in SNR_TASK.classes] == [{3}, {2}, {1}, {0}]
    shapes, *rest = zip(*map(json.loads, Path("seen").read_text().splitlines()), strict=True)
    assert sum(rows for rows, _ in shapes) == 6 and max(shapes) == [2, 3000]
    assert list(map(set, rest)) == [{"float32"}, {8000}]


def test_it_runs_with_its_own_interpreter():
    Path("python").write_text(f'#!/bin/sh\nOWN=4 exec {sys.executable} "$@"')
    Path("python").chmod(0o755)
    code = "import os\nload = lambda: lambda *_: int(os.environ['OWN'])"
    with keeping_loaded():
        assert set(score_split(detector(code, interpreter="./python"))["score"]) == {4}


@pytest.mark.parametrize(
    ("code", "keys", "message"),
    [
        (
            "load = lambda: lambda *_: 1 / 0",
            {},
            r"(?s)clip t00\d in clean.*Zero.*model.py., line",
        ),
        ("load = lambda: lambda *_: float('nan')", {}, r"NaN or infinity for clip t00\d"),
        ("import os\nload = lambda: lambda *_: os.kill(os.getpid(), 9)", {}, "clip t.*was killed"),
        ("import time\nload = lambda: time.sleep(99)", {"timeout_seconds": 0.1}, "ended after 0.1"),
        ("load = lambda: 3", {}, "must return the model"),
        ("", {}, "has no function 'load'"),
        ("", {"interpreter": "absent/python"}, "is no program"),
    ],
)
def test_a_failure_names_its_cause(code, keys, message):
    with pytest.raises(SpoofbenchError, match=message):
        score_split(detector(code, **keys))


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"python": "env/bin/python"}, "my_model.py:load"), ({"batch_size": 4}, "needs a 'window'")],
)
def test_keys_that_do_not_fit_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        detector("", **keys)


def test_what_it_writes_to_a_path_in_its_arguments_is_not_watched():
    code = "load = lambda notes: lambda *_: open(notes, 'a').write('x')"
    writing = detector(code, arguments={"notes": "notes.txt"})
    with keeping_loaded():
        score_split(writing)
    assert Path("notes.txt").exists() and list(writing.user_files()) == ["model.py"]


def test_its_file_may_have_the_name_of_its_package():
    Path("net").mkdir()
    Path("net/__init__.py").write_text("GAIN = 3")
    Path("net/net.py").write_text("from . import GAIN\nload = lambda: lambda *_: GAIN")
    with keeping_loaded():
        assert set(score_split(detector("", python="net/net.py:load"))["score"]) == {3}
