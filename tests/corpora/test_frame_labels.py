import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.frame_labels import read_frame_labels
from support.miniatures import frame_labels


def read(data):
    return read_frame_labels(io.BytesIO(data), "labels.npy")


def saved(content):
    """As numpy 1 wrote it: pickle protocol 3, and the older module name."""
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
    pickled = pickle.dumps(np.array(content), protocol=3)
    return file.getvalue() + pickled.replace(b"numpy._core", b"numpy.core")


@given(st.text("01", min_size=1, max_size=200))
def test_runs_give_the_frames_back(frames):
    spans = read(frame_labels({"a": frames}))["a"]
    assert "".join("10"[fake] * round(100 * (end - start)) for start, end, fake in spans) == frames
    assert len(spans) == 1 + frames.count("01") + frames.count("10")


@pytest.mark.parametrize("row", [np.array([*"110"], "U21"), [1, 1, 0], [*map(np.str_, "110")]])
def test_older_files_are_read(row):
    assert read(saved({"a": row})) == {"a": [(0, 0.02, False), (0.02, 0.03, True)]}


class Touches:
    def __reduce__(self):
        return open, ("touched", "w")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved({"a": Touches()}), "io.open, which is not data"),
        (saved({"a": np.array([*"102"])}), "those of a are not"),
        (saved({"a": np.array([*"10"])})[:-20], "no frame labels"),
        (b"text", "no frame labels"),
    ],
    ids=range(4),
)
def test_anything_else_is_refused_and_nothing_is_run(workdir, data, message):
    with pytest.raises(SpoofbenchError, match=message):
        read(data)
    assert not Path("touched").exists()
