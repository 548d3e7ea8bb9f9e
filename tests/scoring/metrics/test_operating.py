import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.calibration import Calibration, min_cllr, reliability
from spoofbench.scoring.metrics.detection import eer_point
from spoofbench.scoring.metrics.extremes import largest_gap, worst_of
from spoofbench.scoring.metrics.operating import (
    Threshold,
    at_eer,
    at_rate,
    bpcers,
    error_rate,
    rates_at,
)
from spoofbench.scoring.metrics.ranks import rises
from spoofbench.scoring.metrics.trials import Trials


def trials_of(scores, is_bonafide, speakers=None, resamples=200, **origins):
    speakers = pd.Series(["-"] * len(scores) if speakers is None else speakers)
    drawn = bootstrap.draw(speakers, is_bonafide, resamples, 1, **origins)
    unsorted = Trials(np.asarray(scores, float), is_bonafide, drawn.units, drawn.origins)
    return unsorted.take(np.argsort(scores, kind="stable")), drawn.weights


def random_trials(seed, digits):
    rng = np.random.default_rng(seed)
    real = rng.random(300) < 0.4
    scores = np.round(2 * real + rng.normal(size=300), digits)
    attacks = pd.Series(rng.integers(3, size=300))
    return trials_of(scores, real, rng.integers(12, size=300), 20, attacks=attacks)


def rate_of(errors, clips, **options):
    trials, weights = trials_of(np.arange(clips) - errors, np.ones(clips, bool), **options)
    return error_rate(trials, Threshold(0), weights)


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("name", ["real_flagged", "fakes_passed"])
def test_a_threshold_is_the_best_that_keeps_its_rate_in_every_resample(name, digits):
    trials, weights = random_trials(digits, digits)
    threshold = at_rate(trials, name, 0.1, weights)
    found = rates_at(trials, threshold, weights)[name]
    clips = trials.of_class(name == "real_flagged")

    def rate(at, draws):
        return np.average(clips.wrong_at(at), weights=draws[clips.units])

    towards_errors = np.inf if name == "real_flagged" else -np.inf
    every = zip([threshold.value, *threshold.resamples[::-1]], bootstrap.with_sample(weights))  # noqa: B905
    for at, draws in every:
        assert rate(at, draws) <= 0.1 + 1e-9 < rate(np.nextafter(at, towards_errors), draws)
    assert found.resamples == pytest.approx(list(map(rate, threshold.resamples, weights)))


@pytest.mark.parametrize(("gap", "digits"), [(2, 0), (2, 9), (20, 9)])
def test_the_eer_threshold_of_a_resample_is_that_of_the_clips_that_it_draws(gap, digits):
    real = np.arange(100) < 40
    scores = np.round(gap * real + np.random.default_rng(0).normal(size=100), digits)
    trials, weights = trials_of(scores, real, resamples=20)
    for at, draws in zip(at_eer(trials, weights).resamples[::-1], weights.astype(int), strict=True):
        classes = map(trials.of_class, (True, False))
        assert at == eer_point(*(np.repeat(c.scores, draws[c.units]) for c in classes))[1]


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_bpcer_and_the_costs_equal_brute_force_and_scikit_learn(digits):
    trials, weights = random_trials(digits, digits)
    scores, real, attack = trials.scores, trials.is_bonafide, trials.origins["attack"]
    allowed = [
        np.mean(scores[real] < at)
        for at in [*scores, np.inf]
        if all(np.mean(scores[attack == each] >= at) <= 0.1 for each in (1, 2, 3))
    ]
    assert bpcers(trials, weights)["bpcer_at_apcer_10"].value == min(allowed)

    balance = np.where(real, 0.5 / real.sum(), 0.5 / (~real).sum())
    best = IsotonicRegression().fit_transform(scores, real, sample_weight=balance)
    expected = -(balance * np.log2(np.where(real, best, 1 - best))).sum()
    assert min_cllr(trials.ranking()) == pytest.approx(expected)
    model = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-10)
    model.fit(scores[:, None], real)
    fitted = Calibration.fit(trials)
    assert [fitted.slope, fitted.offset] == pytest.approx(
        [*model.coef_[0], *model.intercept_], 1e-4
    )


def test_a_bpcer_allows_for_small_attacks_and_for_the_choice_of_the_hardest():
    def interval(fakes, attacks):
        scores = np.r_[np.arange(1000) / 500, np.tile(np.arange(fakes) / fakes, attacks)]
        codes = pd.Series((np.arange(len(scores)) - 1000) // fakes)
        trials, weights = trials_of(scores, np.arange(len(scores)) < 1000, attacks=codes)
        return bpcers(trials, weights)["bpcer_at_apcer_10"].interval()

    assert interval(36, 1)[1] < 0.6 and interval(35, 1)[1] == 1
    assert interval(100, 100)[0] < interval(100, 2)[0] - 0.01


@pytest.mark.parametrize("scores", [[0, 1, 2, 3], [5, 5, 5, 5], [-1e300, 1, 0, 1e300]])
def test_calibration_is_finite_for_separated_constant_and_huge_scores(scores):
    trials, _ = trials_of(scores, np.arange(4) > 1)
    assert np.isfinite(Calibration.fit(trials).applied(trials).scores).all()


def test_true_likelihood_ratios_lie_on_the_diagonal_and_doubled_ones_do_not():
    real = np.arange(40_000) % 4 == 0
    llrs = np.random.default_rng(0).normal(np.where(real, 2, -2), 2)
    for factor, is_true in ((1, True), (2, False)):
        bins = reliability(trials_of(factor * llrs, real, resamples=0)[0]).values()
        gaps = [abs(each["stated_real"].value - each["observed_real"].value) for each in bins]
        assert (max(gaps) < 0.04) == is_true


@pytest.mark.parametrize(("errors", "clips"), [(0, 15), (1, 15), (15, 15), (2, 400)])
def test_few_errors_of_independent_clips_get_the_exact_interval(errors, clips):
    exact = binomtest(errors, clips).proportion_ci()
    assert rate_of(errors, clips).interval() == pytest.approx((exact.low, exact.high))


def test_copies_count_once_and_few_speakers_widen_the_interval():
    copied = rate_of(0, 150, originals=np.arange(150) % 15)
    assert copied.interval() == pytest.approx((0, 0.218), abs=1e-3)
    highs = [
        rate_of(0, 600, speakers=np.arange(600) % count).interval()[1] for count in (600, 20, 2)
    ]
    assert highs[0] < highs[1] < 0.02 and 0.4 < highs[2] < 0.5


def test_two_perfect_detectors_may_differ_and_a_rise_must_be_shown():
    perfect, one, seven = (rate_of(errors, 15) for errors in (0, 2, 9))
    assert bootstrap.difference(perfect, perfect).interval() == pytest.approx(
        (-0.218, 0.218), abs=1e-3
    )
    assert (rises(one, perfect, 0.1), rises(seven, perfect, 0.1)) == (False, True)


def test_the_worst_allows_for_its_choice_only_where_there_is_one():
    bad, fine = rate_of(100, 200), rate_of(2, 200)
    alone = worst_of({"fine": fine, "bad": bad})
    assert (alone.which, alone.interval()) == ("bad", bad.interval())
    among = worst_of({str(errors): rate_of(errors, 200) for errors in range(93, 101)})
    assert among.interval()[0] < bad.interval()[0] < among.value == bad.value
    assert largest_gap({"a": fine, "b": bad}).interval()[0] > 0.3
    assert largest_gap({"a": rate_of(5, 200), "b": fine}).interval()[0] == 0


@pytest.mark.parametrize("sentinel", [-3.4e38, -9999])
@pytest.mark.parametrize("gap", [3, 12])
def test_a_sentinel_score_does_not_flatten_the_calibration(sentinel, gap):
    real = np.arange(200) % 2 == 1
    scores = np.r_[sentinel, np.random.default_rng(0).normal(gap * real[1:])]
    fitted, without = (Calibration.fit(trials_of(scores[at:], real[at:])[0]) for at in (0, 1))
    assert fitted.slope == pytest.approx(without.slope, rel=0.05)


@pytest.mark.filterwarnings("error")
def test_a_calibrated_sentinel_score_stays_finite():
    trials = trials_of(np.array([-1.7e308, 0, 1]), np.array([True, False, True]))[0]
    none = np.ones((0, 3))
    cllr = Calibration(4.0, 0.0).applied(trials).calibration(none, trials.eer(none))["cllr"]
    assert 1e300 < cllr.value < np.inf
