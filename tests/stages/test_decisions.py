"""Figures at the operating point, from one run through Snakemake on made-up scores."""

import numpy as np
import pandas as pd
import pytest
import soundfile

import spoofbench
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.store import layout
from support.decisions import CLEAN_SCORES, CLIPS, GIVEN, HARSH, IS_TEST, MILD, REAL, SHORT, Results
from support.report_pages import RATE, burst
from support.runs import run_workflow

# Both classes move alike, so the EER stays as it is while the errors at the threshold soar.
SCORES = {
    "clean": CLEAN_SCORES,
    MILD: CLEAN_SCORES + 2,
    HARSH: CLEAN_SCORES - 3,
    SHORT: CLEAN_SCORES / 2,
}
THRESHOLD = np.sort(CLEAN_SCORES[REAL & ~IS_TEST])[2]
CONFIG = {
    "benchmarks": [
        {
            "name": "b",
            "corpus": {"kind": "table", "path": "clips.csv"},
            "conditions": [
                {"noise": {"source": "white", "snr_db": [40, 0]}},
                {"first": {"seconds": 0.25}},
            ],
            "groups": ["accent"],
            "cross": ["accent", "attack"],
        }
    ],
    "detectors": [
        {"name": "tuned", **GIVEN},
        {"name": "own", **GIVEN, "threshold": 1, "conditions": ["clean", MILD]},
    ],
    "scoring": {"operating_point": {"real_flagged": 0.1}, "bootstrap": 200, "quality_clips": 8},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("decisions"), np.random.default_rng(0)
    for number, clip in enumerate(CLIPS["id"]):
        # Two of the test clips are copies of the first.
        audio = burst(np.random.default_rng(1) if number in (0, 2, 4) else rng)
        soundfile.write(folder / f"{clip}.wav", audio, RATE)
    CLIPS.assign(path=CLIPS["id"] + ".wav").to_csv(folder / "clips.csv", index=False)
    for condition, scores in SCORES.items():
        for split, rows in CLIPS.assign(score=scores).groupby("split"):
            path = folder / f"{split}-{condition}.txt"
            rows[["id", "score"]].to_csv(path, sep=" ", header=False, index=False)
    run_workflow(folder, CONFIG)
    return Results(folder)


def test_each_detector_has_its_errors_at_its_own_operating_point(run):
    for detector, at, origin in (("tuned", THRESHOLD, "dev_rate"), ("own", 1, "declared")):
        assert run.row(
            "threshold", detector, "clean", "operating_point", origin
        ).value == pytest.approx(at)
        for condition in ("clean", MILD):
            passed = SCORES[condition] >= at
            flagged = run.row("real_flagged", detector, condition)
            assert (flagged.errors, flagged.n) == ((~passed[REAL & IS_TEST]).sum(), 60)
            by_attack = pd.Series(passed)[~REAL & IS_TEST].groupby(CLIPS["attack"]).mean()
            worst = run.row("worst_fakes_passed", detector, condition, "worst", "attack")
            assert (worst.which, worst.value) == (
                by_attack.idxmax(),
                pytest.approx(by_attack.max()),
            )
    assert "it has 20 real clips, and about 30 are needed" in run.warned("small_dev")
    failures = pd.read_csv(run.folder / layout.failures("b")).query("detector == 'tuned'")
    assert failures["threshold"].to_numpy() == pytest.approx(THRESHOLD)


def test_a_condition_that_flags_real_callers_is_warned_of_though_the_eer_stays(run):
    assert run.row("eer", condition=HARSH).value == run.row("eer").value
    assert run.row("real_flagged", condition=HARSH).value > 0.8
    flagged = 100 * run.row("real_flagged", condition=HARSH).value
    ending = " ".join((run.folder / "results/summary.txt").read_text().split())
    assert f"Warning: Flags {flagged:.1f} % of real clips in 'White, 0 dB'" in ending


def test_laundering_is_given_at_the_threshold(run):
    expected = np.mean(SCORES[MILD][~REAL & IS_TEST] >= THRESHOLD)
    assert run.row("laundered_fakes_passed", condition="all").value == pytest.approx(expected)
    assert run.warned("laundering")


def test_detectors_are_compared_on_the_conditions_that_they_share(run):
    assert run.row("eer", "own", HARSH) is None
    assert run.row("worst_real_flagged", condition="all").which == "clean"
    assert run.row("worst_real_flagged", "tuned", "all", "own_conditions").which == HARSH
    assert HARSH in run.warned("shared_conditions")
    loaded = spoofbench.load_scores("b", root=run.folder).groupby("detector")["condition"].nunique()
    assert loaded.to_dict() == {"own": 2, "tuned": 4}


def test_groups_cells_lengths_calibration_and_copies(run):
    small = [run.row("too_small", slice="accent", value=name).value for name in ("north", "rare")]
    assert small == [0, 1]
    assert run.row("real_flagged_gap", slice="gap", value="accent").ci_low == 0
    cells = run.table.query("detector == 'tuned' and split == 'test' and condition == 'clean'")
    cells = cells[cells["slice"].str.startswith("cross:")]["value"]
    assert (len(cells), cells.mean()) == (
        6,
        pytest.approx(run.row("mean_eer", slice="cross").value),
    )
    assert run.row("mean_seconds", condition=SHORT).value == 0.25 < run.row("mean_seconds").value
    assert (
        run.row("min_cllr").value
        < run.row("cllr_calibrated").value
        < run.row("cllr_calibrated", condition=HARSH).value
    )
    assert run.notes["copies"] == {"test": [["c000", "c002", "c004"]]}
    assert run.row("real_flagged").n_effective < 58 and "c000, c002, c004" in run.warned("copies")


@pytest.mark.parametrize(
    "rates", [{}, {"real_flagged": 1}, {"real_flagged": 0.1, "fakes_passed": 0.1}]
)
def test_an_operating_point_is_one_fraction(rates):
    with pytest.raises(SpoofbenchError, match="operating_point"):
        parse_config(CONFIG | {"scoring": {"operating_point": rates}})
