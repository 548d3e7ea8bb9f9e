"""Declined clips and other corner cases at the operating point, from stored score shards."""

import numpy as np
import pandas as pd
import pytest

from support.decisions import CLEAN_SCORES, CLIPS, HARSH, IS_TEST, MILD, NUMBER, REAL, from_shards


def declining(refused):
    reasons = pd.Series(np.where(refused, "too_short", None), dtype="str")
    return {"score": np.where(refused, np.nan, CLEAN_SCORES), "declined": reasons}


def test_a_service_gains_nothing_by_declining_a_whole_condition(workdir):
    scores = {
        (name, "test", condition): {"score": CLEAN_SCORES}
        for name in ("tuned", "service")
        for condition in ("clean", MILD)
    }
    scores["tuned", "test", HARSH] = {"score": -CLEAN_SCORES}
    scores["service", "test", HARSH] = declining(NUMBER >= 0)
    noise = [{"noise": {"source": "white", "snr_db": [40, 0]}}]
    detectors = [{"name": "tuned"}, {"name": "service"}]
    found = from_shards(CLIPS, scores, detectors, {"bootstrap": 0}, conditions=noise)
    for metric in ("mean_eer", "worst_eer"):
        assert found.row(metric, "tuned", "all").value == found.row(metric, "service", "all").value
    assert HARSH in found.warned("shared_conditions")


def test_declined_clips_are_not_counted_again_for_each_fold(workdir):
    tasks = [{"name": "folded", "column": "label", "classes": ["bonafide", "spoof"], "folds": 3}]
    scores = {("tuned", "test", "clean"): declining(NUMBER < 5)}
    detectors = [{"name": "tuned", "task": "folded"}]
    table = from_shards(CLIPS, scores, detectors, {"bootstrap": 0}, tasks=tasks).table
    assert set(table["declined_bonafide"][table["fold"] == "mean"]) == {3}


def test_declined_clips_are_counted_beside_every_figure(workdir):
    scores = {
        ("tuned", "test", "clean"): declining(NUMBER < 5),
        ("tuned", "test", HARSH): declining(NUMBER >= 0),
    }
    scoring = {"operating_point": {"real_flagged": 0.1}, "bootstrap": 50}
    noise = [{"noise": {"source": "white", "snr_db": 0}}]
    found = from_shards(CLIPS, scores, [{"name": "tuned"}], scoring, conditions=noise)
    counts = found.table.groupby("condition")[["declined_bonafide", "declined_spoof"]]
    assert counts.min().equals(counts.max()) and not found.table["declined_spoof"].isna().any()
    assert counts.min().loc[["clean", HARSH]].to_numpy().tolist() == [[3, 2], [60, 60]]
    assert found.row("eer").n == 115 and found.row("eer", condition=HARSH) is None
    assert "3 of 60 real and 2 of 60 fake clips: too_short" in found.warned("declined")
    assert "set on the clean test clips" in found.warned("set_on_test")


@pytest.mark.parametrize("threshold", [None, 1.0])
def test_probabilities_per_class_are_cut_on_their_log_odds_or_not_at_all(workdir, threshold):
    real = 1 / (1 + np.exp(-CLEAN_SCORES))
    columns = {"score_bonafide": real, "score_spoof": 1 - real}
    detector = {"name": "tuned", "classes": ["real", "fake"], "output": "probability"}
    scores = {("tuned", split, "clean"): columns for split in ("dev", "test")}
    found = from_shards(CLIPS, scores, [detector | {"threshold": threshold}], {"bootstrap": 20})
    point = found.row("threshold", "tuned", "clean", "operating_point", "declared")
    if threshold is None:
        assert (
            point is None and found.row("threshold", "tuned", "clean", "operating_point", "dev").n
        )
    else:
        assert found.row("real_flagged").errors == (CLEAN_SCORES[REAL & IS_TEST] < 1).sum()


def test_fifteen_clips_without_an_error_are_warned_of(workdir):
    scores = {("tuned", "test", "clean"): {"score": REAL[:30] * 1.0}}
    found = from_shards(CLIPS[:30], scores, [{"name": "tuned", "threshold": 0.5}], {})
    for metric in ("eer", "real_flagged", "fakes_passed"):
        assert found.row(metric).ci_high == pytest.approx(0.218, abs=1e-3)
    assert "21.8 %" in found.warned("no_errors")


def test_the_worst_does_not_skip_a_condition_in_which_a_class_has_no_scores(workdir):
    scores = {
        ("tuned", "test", "clean"): {"score": CLEAN_SCORES},
        ("tuned", "test", HARSH): declining(~REAL),
    }
    noise = [{"noise": {"source": "white", "snr_db": 0}}]
    found = from_shards(CLIPS, scores, [{"name": "tuned"}], {"bootstrap": 20}, conditions=noise)
    for metric in ("mean_eer", "worst_eer", "worst_fakes_passed"):
        assert np.isnan(found.row(metric, condition="all").value)
    assert found.row("worst_real_flagged", condition="all").which == "clean"


def test_a_threshold_far_from_the_eer_is_left_to_the_first_page_which_warns_of_it(workdir):
    scores = {("tuned", "test", "clean"): {"score": CLEAN_SCORES}}
    found = from_shards(CLIPS, scores, [{"name": "tuned", "threshold": -1}], {"bootstrap": 50})
    assert found.row("fakes_passed").value > 0.7 and not found.warned("threshold")
