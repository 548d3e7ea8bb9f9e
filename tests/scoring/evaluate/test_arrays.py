import numpy as np
import pandas as pd
import pytest

from spoofbench import SpoofbenchError, score_arrays

LABELS = ["bonafide", "spoof", "spoof"]


@pytest.mark.parametrize(
    ("labels", "scores"), [(LABELS, [np.ones(2), np.ones(1)]), ([1.0, 2.0, 3.0], LABELS)]
)
def test_a_list_of_batches_and_swapped_arguments_are_explained(labels, scores):
    with pytest.raises(SpoofbenchError, match="not one number per clip"):
        score_arrays(labels, scores, "bonafide")


@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_masked_scores_are_not_scored(shape):
    scores = np.reshape([1.0, -999, 0], shape)
    with pytest.raises(SpoofbenchError, match="1 detector scores are masked"):
        score_arrays(LABELS, np.ma.masked_equal(scores, -999), "bonafide")
    assert score_arrays(LABELS, np.ma.masked_equal(scores, 5), "bonafide", bootstrap=0)["eer"] == 0


def test_columns_may_be_a_data_frame_and_need_names():
    given, attacks = (LABELS, [1, 2, 0], "bonafide"), pd.Series(["-", "a", "b"])
    result = score_arrays(*given, by=attacks.to_frame("attack"), bootstrap=0)
    assert list(result["by"]["attack"]) == ["a", "b"]
    for unnamed in (attacks, attacks.tolist(), attacks.to_numpy()):
        with pytest.raises(SpoofbenchError, match="Name the columns"):
            score_arrays(*given, groups=unnamed)
