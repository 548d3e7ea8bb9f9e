import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.strategies import integers, lists

from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.detection import eer
from spoofbench.scoring.metrics.pooling import Pool
from spoofbench.scoring.metrics.ranks import Rank, joint_intervals, ranks
from spoofbench.scoring.metrics.trials import Trials


def figures(values, deviation=1.0, shared=0.0, seed=0):
    rng = np.random.default_rng(seed)
    common = shared * rng.normal(size=1000)
    return [Figure(v, 9, v + common + deviation * rng.normal(size=1000), 500) for v in values]


def test_only_sure_differences_narrow_a_range():
    assert ranks(figures([20, 0, 0.5, 40])) == [(3, 3, 3), (1, 1, 2), (2, 1, 2), (4, 4, 4)]


def test_errors_that_detectors_share_do_not_widen_it():
    assert ranks(figures([0, 1], deviation=0.1, shared=10)) == [(1, 1, 1), (2, 2, 2)]


def test_ties_share_a_rank_and_what_is_undefined_has_none():
    tied = [Figure(0.1 + 0.2, 9), Figure(np.nan, 9), Figure(0.3, 9), Figure(0.4, 9)]
    assert ranks(tied) == [Rank(1), Rank(), Rank(1), Rank(3)]


@given(lists(integers(0, 8), min_size=1, max_size=5))
def test_a_range_holds_its_rank(values):
    for value, (rank, best, worst) in zip(values, ranks(figures(values)), strict=True):
        assert 1 <= best <= rank == 1 + sorted(values).index(value) <= worst <= len(values)


def test_joint_intervals_are_as_wide_as_theory_says():
    (one,) = figures([0])
    assert joint_intervals([one]) == joint_intervals([one, one])[:1] == [one.interval()]
    # Sidak's bound for five independent normal figures is 2.57.
    assert np.abs(joint_intervals(figures([0] * 5))).mean() == pytest.approx(2.57, abs=0.15)


def clips(prefix, speakers):
    numbers = np.arange(60)
    return pd.DataFrame(
        {
            "id": [f"{prefix}{n}" for n in numbers],
            "speaker": [f"{speakers}{n // 6}" if speakers else "-" for n in numbers],
            "is_bonafide": numbers % 2 == 0,
        }
    )


def draws(pool, position):
    drawn = pool.resampling(position)
    return drawn.weights[:, drawn.units]


def test_sets_are_resampled_together_only_if_they_share_speakers_or_clips():
    sets = [clips("a", "s"), clips("b", "t"), clips("c", "s"), clips("d", ""), clips("d", "")]
    pool = Pool(sets, 200, 1)
    assert np.array_equal(draws(pool, 0), draws(pool, 2))
    assert np.array_equal(draws(pool, 3), draws(pool, 4))
    assert (draws(pool, 1).sum(axis=1) == 60).all()
    assert abs(np.corrcoef(draws(pool, 0).ravel(), draws(pool, 1).ravel())[0, 1]) < 0.1


def test_an_attack_that_two_sets_name_is_drawn_once_for_both():
    names = {"a": "uvw", "b": "wvu", "c": "xyz", "d": "uvv"}
    sets = [clips(name, name).assign(attack=list(each) * 20) for name, each in names.items()]
    same, shuffled, other, fewer = (
        Pool(sets, 200, 1).resampling(at).attack_weights[:, 1:] for at in range(4)
    )
    assert np.array_equal(same, shuffled) and not np.array_equal(same, other)
    assert fewer.any(axis=1).all()


def test_each_resample_equals_a_direct_computation():
    rng, sets = np.random.default_rng(0), [clips("a", "s"), clips("b", "")]
    pool, real = Pool(sets, 20, 1), sets[0]["is_bonafide"].to_numpy()
    scores = [np.round(rng.normal(real + offset), 1) for offset in (0, 2)]
    trials = {
        at: Trials(each, real, pool.resampling(at).units).take(np.argsort(each))
        for at, each in enumerate(scores)
    }
    found = pool.eers(trials)
    for resample in range(20):
        counts = [draws(pool, at)[resample].astype(int) for at in trials]
        drawn = [
            [np.repeat(each[side], count[side]) for side in (real, ~real)]
            for each, count in zip(scores, counts, strict=True)
        ]
        average, pooled = (found[name].resamples[resample] for name in found)
        assert average == pytest.approx(np.mean([eer(*each) for each in drawn]))
        assert pooled == pytest.approx(eer(*map(np.concatenate, zip(*drawn, strict=True))))


@pytest.mark.slow
def test_ranges_cover_the_true_ranks_of_near_ties():
    script = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "rank_coverage.py"))
    for _, held in script["coverage"](3, 30, 0.001, runs=200, resamples=200):
        assert 91 <= held["all ranks at once"] <= 99.5
        assert 91 <= held["value"] <= 99
