import numpy as np
import pytest

from spoofbench.scoring.evaluate import benchmark
from spoofbench.scoring.evaluate.profile import breaking_point
from spoofbench.scoring.metrics.bootstrap import Figure
from support.metrics_stage import detector, noisy_scores, notes, run, store


def test_a_break_without_a_stoi_is_named():
    eers = {"clean": Figure(0.0, 99), "mild": Figure(0.0, 99), "trimmed": Figure(0.5, 99)}
    stoi = {"clean": 1.0, "mild": 0.9}
    found = breaking_point(eers, stoi, 0.1)["stoi_at_break"]
    assert found.which == "trimmed" and np.isnan(found.value)
    found = breaking_point(eers | {"mild": Figure(0.2, 99)}, stoi, 0.1)["stoi_at_break"]
    assert (found.which, found.value) == ("mild", 0.9)


def run_a_sweep(**scoring):
    for condition in ("clean", "white_snr_10db", "white_snr_0db"):
        store({"score": noisy_scores(50)}, condition)
    conditions = [{"noise": {"source": "white", "snr_db": [10, 0]}}]
    return run([detector()], conditions=conditions, slices=[], scoring=scoring)


@pytest.mark.parametrize("stoi", [0.5, 0.9])
def test_laundering_needs_an_intelligible_condition(workdir, monkeypatch, stoi):
    means = {"test": {"clean": 1.0, "white_snr_10db": stoi}}
    monkeypatch.setattr(benchmark, "mean_stoi", lambda _: means)
    assert (run_a_sweep()("laundered_eer", condition="all") is None) == (stoi == 0.5)


@pytest.mark.parametrize("level", [0.01, 0.3])
def test_an_eer_stays_below_a_level_only_if_its_interval_does(workdir, level):
    run_a_sweep(eer_level=level)
    assert ("cannot show that the true EER does" in notes("info")) == (level == 0.01)
