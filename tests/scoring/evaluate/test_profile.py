import numpy as np

from spoofbench.scoring.evaluate.profile import breaking_point
from spoofbench.scoring.metrics.bootstrap import Figure


def test_a_break_without_a_stoi_is_named():
    eers = {"clean": Figure(0.0, 99), "mild": Figure(0.0, 99), "trimmed": Figure(0.5, 99)}
    stoi = {"clean": 1.0, "mild": 0.9}
    found = breaking_point(eers, stoi, 0.1)["stoi_at_break"]
    assert found.which == "trimmed" and np.isnan(found.value)
    found = breaking_point(eers | {"mild": Figure(0.2, 99)}, stoi, 0.1)["stoi_at_break"]
    assert (found.which, found.value) == ("mild", 0.9)
