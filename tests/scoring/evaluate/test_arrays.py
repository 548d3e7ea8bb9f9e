import numpy as np
import pytest

from spoofbench import SpoofbenchError, score_arrays

LABELS = ["bonafide", "spoof", "spoof"]


@pytest.mark.parametrize(
    ("labels", "scores"), [(LABELS, [np.ones(2), np.ones(1)]), ([1.0, 2.0, 3.0], LABELS)]
)
def test_a_list_of_batches_and_swapped_arguments_are_explained(labels, scores):
    with pytest.raises(SpoofbenchError, match="not one number per clip"):
        score_arrays(labels, scores, "bonafide")
