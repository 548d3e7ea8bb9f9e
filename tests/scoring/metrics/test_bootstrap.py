from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from spoofbench.scoring.evaluate.evaluator import Evaluator, Scale, ScoredClips, Tuning
from spoofbench.scoring.evaluate.profile import crossing, snr_at
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.classification import Decisions
from spoofbench.scoring.metrics.detection import eer, error_curve
from spoofbench.scoring.metrics.operating import Threshold
from spoofbench.scoring.metrics.trials import Trials


def simulate(seed, speakers, clips, digits=9, resamples=20):
    rng = np.random.default_rng(seed)
    speaker = np.repeat(np.arange(speakers), clips)
    is_bonafide = rng.random(len(speaker)) < 0.4
    offsets = rng.normal(0, 0.75, (speakers, 2))[speaker, is_bonafide * 1]
    scores = np.round(2.5 * is_bonafide + offsets + rng.normal(size=len(speaker)), digits)
    drawn = bootstrap.draw(pd.Series(speaker.astype(str)), is_bonafide, resamples, seed)
    return Trials(scores, is_bonafide, drawn.units).take(np.argsort(scores)), drawn.weights


@pytest.mark.parametrize(
    ("speakers", "clips", "digits", "curve_error"),
    [(8, 9, 0, 1e-12), (20, 40, 9, 1e-12), (60, 300, 1, 1e-12), (900, 40, 9, 1e-3)],
)
def test_weights_equal_really_repeating_the_clips(speakers, clips, digits, curve_error):
    trials, weights = simulate(1, speakers, clips, digits)
    clips, rows = (
        ScoredClips(Scale("bonafide", output="llr"), None, trials, None),
        np.arange(len(trials.scores)),
    )
    tuning = Tuning(dev_eer=Threshold(1.0))
    figures = Evaluator(clips, weights, tuning=tuning).figures(rows, rows, {})
    minima = []
    for number, row in enumerate(weights):
        repeated = trials.take(
            np.repeat(np.arange(len(trials.scores)), row[trials.units].astype(int))
        )
        real, fake = repeated.scores[repeated.is_bonafide], repeated.scores[~repeated.is_bonafide]
        miss, false_accept, _ = error_curve(real, fake)
        found = {
            name: figure.resamples[number] for name, figure in figures.items() if name != "min_cllr"
        }
        assert found["eer"] == pytest.approx(eer(real, fake), abs=1e-12)
        area = metrics.roc_auc_score(repeated.is_bonafide, repeated.scores)
        assert found["roc_auc"] == pytest.approx(area, abs=curve_error / 20)
        minima.append(min(1.9 * miss + false_accept))
        assert found["miss_at_dev"] == pytest.approx(np.mean(real < 1))
        bits = np.log2(1 + np.exp(-real)).mean() + np.log2(1 + np.exp(fake)).mean()
        assert found["cllr"] == pytest.approx(bits / 2)
    optimism = max(figures["min_dcf"].value - np.mean(minima), 0)
    raised = np.add(minima, 2 * optimism)
    assert figures["min_dcf"].resamples == pytest.approx(raised, abs=2 * curve_error)


def test_class_metrics_equal_scikit_learn_under_weights():
    rng = np.random.default_rng(2)
    truth, predicted, units = (
        rng.integers(3, size=300),
        rng.integers(4, size=300),
        np.arange(300) % 9,
    )
    weights = rng.integers(1, 4, (3, 9)).astype(float)
    figures = Decisions(list("abcde"), ["a"], truth, predicted, units).figures(weights)
    for number, weight in enumerate(weights[:, units]):
        found = {name: figure.resamples[number] for name, figure in figures.items()}
        given = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
        assert found["accuracy"] == pytest.approx(metrics.accuracy_score(**given))
        assert found["macro_f1"] == pytest.approx(metrics.f1_score(**given, average="macro"))
        assert found["f1:b"] == pytest.approx(metrics.f1_score(**given, average=None)[1])
        recall = metrics.recall_score(**given, labels=[0, 1, 2], average="macro")
        assert found["balanced_accuracy"] == pytest.approx(recall)
        assert found["fpr"] == pytest.approx(
            np.average(predicted != 0, weights=weight * (truth == 0))
        )
        assert found["fnr"] == pytest.approx(
            np.average(predicted == 0, weights=weight * (truth != 0))
        )
    assert np.isnan(figures["f1:e"].value)


def test_a_good_detector_on_unbalanced_classes_has_not_collapsed():
    is_bonafide, units = np.arange(100) < 2, np.zeros(100, int)
    assert Decisions.binary(is_bonafide, is_bonafide, units).collapsed_onto(0.95) is None
    assert Decisions.binary(is_bonafide, units > 0, units).collapsed_onto(0.95) == ("spoof", 1)


def test_intervals_cover_the_true_eer_about_95_times_in_100():
    true = NormalDist().cdf(-1)
    covered = []
    for seed in range(300):
        trials, weights = simulate(seed, 15, 40, resamples=400)
        low, high = trials.ranking().eer(weights, 600).interval()
        covered.append(low <= true <= high)
    assert 0.91 <= np.mean(covered) <= 0.985


def test_a_speaker_is_drawn_whole_and_too_few_speakers_give_way_to_clips():
    is_bonafide = np.arange(24) % 2 == 0
    drawn = bootstrap.draw(pd.Series([*"aabbccddeeff", *"-" * 12]), is_bonafide, 50, 1)
    assert drawn.of_what == "speakers"
    assert list(drawn.units[:12:2]) == list(drawn.units[1:12:2])
    assert set(drawn.weights.sum(axis=1)) == {len(set(drawn.units))} == {18}
    few = bootstrap.draw(pd.Series([*"aabbcc"] * 4), is_bonafide, 50, 1)
    assert (few.of_what, len(set(few.units))) == ("clips", 24)


def test_two_synthetic_voices_do_not_stop_the_real_speakers_from_being_drawn():
    is_bonafide = np.arange(24) < 12
    drawn = bootstrap.draw(pd.Series([*"aabbccddeeff", *"xy" * 6]), is_bonafide, 50, 1)
    assert (len(set(drawn.units[:12])), len(set(drawn.units[12:]))) == (6, 12)
    assert drawn.of_what == "clips"


def test_named_voices_do_not_hide_that_the_real_speakers_are_unknown():
    drawn = bootstrap.draw(pd.Series([*"-" * 12, *"aabbccddeeff"]), np.arange(24) < 12, 50, 1)
    assert (drawn.by_speaker, drawn.of_what) == ((False, True), "clips")


@pytest.mark.parametrize(("speakers", "is_widened"), [(1, False), (4, False), (5, True)])
def test_a_difference_is_widened_only_where_speakers_are_drawn(speakers, is_widened):
    rng, is_real = np.random.default_rng(0), np.arange(400) % 2 == 0
    drawn = bootstrap.draw(pd.Series(np.arange(400) // 2 % speakers), is_real, 200, 1)
    both = (Trials(rng.normal(3 * is_real), is_real, drawn.units, drawn.origins) for _ in "ab")
    gap = bootstrap.difference(*(Trials.merged(each).eer(drawn.weights) for each in both))
    assert (gap.interval() != gap.percentiles()) == is_widened


def test_one_speaker_has_no_bootstrap_interval():
    trials, weights = simulate(3, 10, 50)
    figure = trials.take(np.flatnonzero(trials.units == 0)).ranking().eer(weights, 50)
    assert np.isfinite(figure.value)
    assert np.isnan(figure.interval()).all()


def test_the_first_crossing_is_interpolated():
    eers = np.array([[0, 0.05, 0.25], [0, 0.2, 0.05], [0, 0, 0], [0.2, 0, 0], [0.1, 0.2, 0.3]])
    assert crossing([20, 10, 0], 0.1, eers.T) == pytest.approx([7.5, 15, -np.inf, np.inf, 20])


@pytest.mark.parametrize(("level", "expected"), [(0.2, [5, 0, 10]), (0.05, [15, 7.5, np.nan])])
def test_a_crossing_lies_between_those_of_the_intervals_ends(level, expected):
    rows = [(0, 0, 0.1), (0.1, 0, 0.2), (0.3, 0.2, 0.5)]
    eers = [bootstrap.Figure(value, 50, ends=ends) for value, *ends in rows]
    found = snr_at([20, 10, 0], level, eers)
    assert [found.value, *found.interval()] == pytest.approx(expected, nan_ok=True)


def test_fifteen_right_answers_per_class_do_not_show_a_perfect_f1():
    is_real = np.arange(30) < 15
    drawn = bootstrap.draw(pd.Series(["-"] * 30), is_real, 50)
    figures = Decisions.binary(is_real, is_real, drawn.units, drawn.origins).figures(drawn.weights)
    # Either rate could be 21.8 %, which alone would give an F1 of 87.8 or 90.2 %.
    low = 1 - np.hypot(1 - 0.8777, 1 - 0.9017)
    for name in ("f1:bonafide", "f1:spoof", "macro_f1"):
        assert figures[name].interval() == pytest.approx((low, 1), abs=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_an_f1_lies_within_its_interval(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(rng.integers(2, 5), size=rng.choice([4, 12, 200]))
    said = np.where(rng.random(len(truth)) < rng.choice([0, 0.3, 1]), rng.integers(4), truth)
    drawn = bootstrap.draw(pd.Series(rng.integers(7, size=len(truth))), truth == 0, 30, seed)
    figures = Decisions("abcd", "a", truth, said, drawn.units, drawn.origins).figures(drawn.weights)
    for name in ("macro_f1", *(f"f1:{'abcd'[true]}" for true in np.unique(truth))):
        low, high = figures[name].interval()
        assert 0 <= low <= figures[name].value <= high <= 1 or len(set(truth)) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_difference_of_rates_stays_within_100_points(sign):
    resamples = sign * np.linspace(0.8, 0.95, 200)
    gap = bootstrap.Figure(sign * 0.9, 27, resamples, units=27, margin=0.2)
    assert sorted(sign * np.array(gap.interval())) == pytest.approx([0.7, 1])


def test_a_mean_is_no_surer_than_that_of_independent_figures():
    drawn = bootstrap.draw(pd.Series(list("abcd")), np.ones(4, bool), 200, 0)
    wrong = np.array([True, True, False, False])
    # Each errs where the other is right, so their mean is the same in every resample.
    shares = [
        bootstrap.share_of(each, drawn.units, None, drawn.weights) for each in (wrong, ~wrong)
    ]
    ends = np.subtract(bootstrap.average_of(shares).interval(), 0.5)
    assert ends == pytest.approx(np.subtract(shares[0].ends, 0.5) / 2**0.5)
