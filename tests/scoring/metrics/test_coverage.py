"""Intervals hold the true figure: seeded corners of the benchmarks that the docs quote."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spoofbench.scoring.evaluate.alarms import outlier
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.bounds import Evidence, Tally, clopper_pearson
from spoofbench.scoring.metrics.extremes import worst_of
from spoofbench.scoring.metrics.new_attacks import eer_of
from spoofbench.scoring.metrics.operating import Threshold, error_rate, rates_at
from spoofbench.scoring.metrics.trials import Trials

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


@pytest.mark.parametrize(
    "corner", [(0.01, 100, 20), (0.001, 15, 2), (0.3, 500, 2), (0.05, 500, 20)]
)
def test_intervals_cover_a_corner_of_the_grid(corner):
    cell = runpy.run_path(BENCHMARKS / "scoring_coverage.py")["cell"]
    covered, widths = cell(*corner, speaker_share=0.2, runs=80)
    assert covered.min() >= 0.92
    assert corner[0] * corner[1] < 5 or widths.max() < (3 if corner[2] == 2 else 1.6)


def test_intervals_cover_where_speakers_differ_strongly():
    cell = runpy.run_path(BENCHMARKS / "scoring_coverage.py")["cell"]
    assert cell(0.05, 1000, 5, speaker_share=0.7, runs=80)[0].min() >= 0.92


@pytest.mark.parametrize(
    ("corpus", "by", "clips", "count"),
    [
        ("mixed sources", "speaker", 1000, 2),
        ("mixed sources", "speaker", 1000, 3),
        ("ASVspoof 2019 LA", "speaker", 100, 5),
        ("ASVspoof 2019 LA", "attack", 1000, 5),
        ("mixed sources", "attack", 1000, 5),
    ],
)
def test_intervals_cover_on_published_scores(real_data, corpus, by, clips, count):
    benchmark = runpy.run_path(BENCHMARKS / "real_coverage.py")
    table = dict(benchmark["corpora"](real_data))[corpus]
    covered = benchmark["coverage"](table, by, clips, count, runs=25).groupby(level=0).min()
    figures = ["eer", "roc_auc", "min_dcf", "fakes_passed"]
    differences = [f"{name} difference" for name in figures]
    assert {*figures, *differences, "min_tdcf"} <= set(covered.index)
    assert ("cllr" in covered) == (by == "speaker")
    if count < 5:
        # A difference holds so few speakers fixed.
        covered = covered[~covered.index.str.endswith("difference")]
    assert covered.min() >= 0.85


def test_derived_intervals_cover_with_two_speakers(real_data, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    corpora = runpy.run_path(BENCHMARKS / "real_coverage.py")["corpora"]
    coverage = runpy.run_path(BENCHMARKS / "derived_coverage.py")["coverage"]
    table = dict(corpora(real_data))["mixed sources"]
    covered = coverage(table, "speaker", 1000, 2, runs=25).groupby(level=0).min()
    covered = covered[~covered.index.str.endswith("difference")]
    assert len(covered) == 7 and covered.min() >= 0.85


def share_in(scores, speakers):
    is_real = np.ones(len(scores), bool)
    drawn = bootstrap.draw(pd.Series(speakers), is_real, 0)
    return Trials.merged(Trials(scores, is_real, drawn.units, drawn.origins)).tally_at(-99).share


@pytest.mark.parametrize(("true", "assumed"), [(0, 0.2), (0.4, 0.4), (0.8, 0.8)])
def test_scores_show_the_speakers_share_without_any_error(true, assumed):
    rng, speakers = np.random.default_rng(0), np.arange(20_000) % 1000
    scores = rng.normal(0, true**0.5, 1000)[speakers] + rng.normal(0, (1 - true) ** 0.5, 20_000)
    assert share_in(scores, speakers) == pytest.approx(assumed, abs=0.04)
    assert share_in(np.exp(scores), speakers) == share_in(scores, speakers)


def test_tied_scores_and_one_speaker_show_no_share():
    assert share_in(np.ones(100), np.arange(100) % 10) == 0.5
    assert share_in(np.arange(100.0), np.zeros(100)) == 0.5


def test_an_attack_of_one_voice_that_always_passes_stands_out():
    attacks = np.arange(500) % 5
    scores = np.random.default_rng(0).normal(10.0 * (attacks == 0))
    drawn = bootstrap.draw(pd.Series(attacks), is_real := np.zeros(500, bool), 200)
    fakes = Trials(scores, is_real, drawn.units, drawn.origins)

    def passed(chosen):
        return error_rate(
            Trials.merged(fakes.take(np.flatnonzero(chosen))), Threshold(5), drawn.weights
        )

    slices = {f"voice {each}": passed(attacks == each) for each in range(5)}
    assert outlier(slices, worst_of(slices), passed(~is_real), 0.1) == "voice 0"


@pytest.mark.parametrize("count", [5, 10, 40])
def test_attacks_that_never_pass_leave_room_for_one_that_always_does(count):
    attacks, is_real = pd.Series(np.arange(200 * count) % count), np.zeros(200 * count, bool)
    drawn = bootstrap.draw(pd.Series("-", attacks.index), is_real, 200, attacks=attacks)
    scores = np.random.default_rng(0).normal(size=len(attacks))
    fakes = Trials.merged(Trials(scores, is_real, drawn.units, drawn.origins))
    passed = rates_at(fakes, Threshold(9), drawn.weights, drawn.attack_weights)["fakes_passed"]
    assert passed.interval()[1] < 0.004
    assert passed.new_attacks_interval() == pytest.approx((0, 1 / (count + 1)))


@pytest.mark.filterwarnings("error")
def test_a_difference_has_an_interval_for_new_attacks_only_round_its_usual_one():
    found = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        is_real = np.arange(rng.choice([4, 12, 60])) % 2 == 0
        speakers, attacks = (pd.Series(rng.integers(n, size=len(is_real))) for n in (8, 3))
        drawn = bootstrap.draw(speakers, is_real, 50, seed, attacks=attacks)
        scores = (rng.normal(rng.choice([-9, 0, 2, 9]) * is_real) for _ in range(2))
        trials = (Trials.merged(Trials(at, is_real, drawn.units, drawn.origins)) for at in scores)
        gap = bootstrap.difference(
            *(eer_of(t, drawn.weights, drawn.attack_weights) for t in trials)
        )
        (low, high), (new_low, new_high) = gap.interval(), gap.new_attacks_interval()
        if np.isfinite(new_low):
            found.append([-1, new_low, low, high, new_high, 1])
    assert len(found) > 50 and np.all(np.diff(found) >= 0)


def test_folds_without_speakers_join_to_the_exact_bound():
    for errors in range(1, 50):
        joined = Tally.joined(Tally(errors, 50, 50), Tally(0, 50, 50))
        exact = clopper_pearson(errors / 100, 100)
        assert Evidence(errors / 100, (joined,)).ends() == pytest.approx(exact)
