import numpy as np
import pytest

from spoofbench.detectors.callables import serving


class Tensor:
    """As torch's on a GPU, or with a gradient: numpy cannot read it."""

    def __init__(self, values):
        self.tolist = lambda: values

    def __array__(self, *arguments, **options):
        raise TypeError("it is on another device")


def rows(output, shape, values=1):
    request = {"shape": shape, "type": "float32", "sample_rate": 16_000, "values": values}
    samples = np.zeros(shape, np.float32).tobytes()
    return serving.answer(lambda *_: output, request, samples)["rows"]


@pytest.mark.parametrize(
    "output", [2, 2.0, np.float16(2), np.array([[2]]), Tensor(2.0), Tensor([2]), [Tensor(2)]]
)
def test_whatever_holds_one_number_is_a_score(output):
    assert rows(output, [5]) == rows(output, [1, 5]) == [[2.0]]


def test_a_batch_gives_a_row_per_clip():
    assert rows(Tensor([[1], [2]]), [2, 5]) == rows([1, 2], [2, 5]) == [[1], [2]]
    assert rows([[1, 2, 3], [4, 5, 6]], [2, 5], 3) == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("output", "shape", "values", "message"),
    [
        (None, [5], 1, "returned None"),
        ("0.5", [5], 1, "returned '0.5'"),
        ({"score": 1}, [5], 1, "returned {'score'"),
        ([[0.1, 0.9]], [5], 1, r"shape \[1, 2\]. Return one number"),
        # Two logits of the whole batch must not pass for the scores of its two clips.
        ([[0.1, 0.9]], [2, 5], 1, r"for 2 clips it returned the shape \[1, 2\]"),
        (np.zeros((3, 2)), [2, 5], 3, "Return 3 numbers"),
        (([1, 2], 3), [5], 1, "unlike shapes"),
    ],
)
def test_other_outputs_are_refused(output, shape, values, message):
    with pytest.raises(serving.WrongOutput, match=message):
        rows(output, shape, values)
