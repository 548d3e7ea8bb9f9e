"""Slices and groups, as `spoofbench score` shows them."""

import json

import numpy as np
import pytest

from spoofbench import score_arrays
from spoofbench.cli import main
from support.metrics_stage import CLIPS, NUMBER, REAL, noisy_scores

pytestmark = pytest.mark.usefixtures("workdir")


@pytest.fixture
def score(capsys):
    def score(clips, words):
        clips.to_csv("key.csv", index=False)
        clips[["id"]].assign(score=noisy_scores(2)).to_csv("scores.csv", index=False)
        given = "score --key key.csv --scores scores.csv --higher-is bonafide --bootstrap 0"
        assert main(f"{given} {words}".split()) == 0
        return capsys.readouterr().out

    return score


def test_a_row_without_spoofs_has_no_cells_by_attack(score):
    clips = CLIPS.assign(language=CLIPS["language"].mask(REAL & (NUMBER < 30), "fr"))
    table = score(clips, "--by language attack").partition("eer (%), language by attack")[2]
    assert ["fr", "n/a", "n/a", "n/a"] in map(str.split, table.splitlines())


def test_a_column_of_groups_that_is_named_twice_keeps_its_groups(score):
    once = score(CLIPS, "--groups language --json")
    assert score(CLIPS, "--groups language language --json") == once


def test_the_threshold_that_is_shown_gives_the_rates_that_are_shown(score):
    shown = score(CLIPS, "--fakes-passed 0.05").partition("threshold  ")[2].partition(",")[0]
    exact = json.loads(score(CLIPS, "--fakes-passed 0.05 --json"))["operating_point"]
    assert float(shown) == exact["threshold"]


def test_a_missed_target_is_not_blamed_on_the_test_clips_alone():
    scores = np.arange(1000.0)
    dev = {"dev_labels": ["bonafide"] * 19, "dev_scores": scores[50::50]}
    found = score_arrays("bonafide", scores, "bonafide", real_flagged=0.01, bootstrap=20, **dev)
    assert "or were too few" in found["warnings"][-1]


def test_no_better_threshold_is_promised_for_scores_that_tie():
    scores = 1.0 * (REAL | (NUMBER < 150))
    found = score_arrays(CLIPS["label"], scores, "bonafide", threshold=0.5, bootstrap=20)
    assert "Unless scores tie, another threshold" in found["warnings"][-1]


def test_a_wide_interval_does_not_prove_that_a_detector_is_at_chance():
    found = score_arrays(CLIPS["label"], noisy_scores(1.6), "bonafide", speakers="one", bootstrap=0)
    assert found["eer"] < 0.3 and "not shown to beat chance" in found["warnings"][0]


def test_an_attack_that_passes_is_warned_of_and_not_one_of_a_single_clip():
    attacks = np.array(["-"] * 200 + ["A0"] + ["A1"] * 40 + ["A2"] * 359)
    labels = np.where(attacks == "-", "bonafide", "spoof")
    scores = np.random.default_rng(0).normal(size=600) + 20 * (np.arange(600) < 237)
    found = score_arrays(labels, scores, "bonafide", threshold=10, by={"attack": attacks})
    (warning,) = found["warnings"]
    assert warning.startswith("Fakes passed is 90 % (")
    assert warning.endswith("where 'attack' is A1, against 9.25 % over all clips.")


@pytest.mark.parametrize("gap", [4, 20])
def test_no_actual_cost_is_bounded_below_the_lowest_cost(gap):
    labels = np.repeat(["bonafide", "spoof"], 15)
    scores = np.random.default_rng(0).normal(np.repeat([gap / 2, -gap / 2], 15))
    found = score_arrays(labels, scores, "bonafide", dev_labels=labels, dev_scores=scores)
    # Both rates may be at the exact bound for no error in 15 clips.
    for name in ("min_dcf", "act_dcf", "act_dcf_calibrated"):
        assert found["intervals"][name][1] >= 2.9 * (1 - 0.025 ** (1 / 15)) - 1e-9


def test_arrays_get_the_warnings_on_speakers_that_files_get(score):
    clips = CLIPS.assign(speaker=NUMBER % 10.0)
    clips.loc[40:, "speaker"] = None
    dev = CLIPS.assign(id="dev" + CLIPS["id"], speaker=NUMBER % 10 + 7)
    dev.to_csv("dev.csv", index=False)
    dev[["id"]].assign(score=noisy_scores(2)).to_csv("dev.txt", index=False)
    of_files = json.loads(score(clips, "--dev-key dev.csv --dev-scores dev.txt --json"))["warnings"]
    given = {"speakers": clips["speaker"], "dev_speakers": dev["speaker"], "bootstrap": 0}
    given |= {"dev_labels": dev["label"], "dev_scores": noisy_scores(2)}
    of_arrays = score_arrays(clips["label"], noisy_scores(2), "bonafide", **given)["warnings"]
    assert of_arrays == of_files
    assert of_arrays[-2].startswith("3 of the 10 dev speakers have the names of test speakers")
    assert of_arrays[-1].startswith("200 clips name no speaker")


def test_long_numbers_that_are_held_as_floats_stay_apart():
    by = {"caller": 4_915_100_000.0 + NUMBER % 2, "snr_db": np.float32(2.3) * (NUMBER % 2 > 0)}
    found = score_arrays(CLIPS["label"], noisy_scores(2), "bonafide", by=by, bootstrap=0)["by"]
    assert [*found["caller"], *found["snr_db"]] == ["4915100000", "4915100001", "0", "2.3"]
