import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from spoofbench.audit.cues import CUES
from spoofbench.audit.shortcuts import find_shortcuts
from spoofbench.base.schema import SPEECH_CLASSES


def clips_of(bonafide, spoof):
    labels = ["bonafide"] * len(bonafide) + ["spoof"] * len(spoof)
    return pd.DataFrame({"label": labels, "duration_s": np.concatenate([bonafide, spoof])})


@pytest.mark.parametrize(("shift", "rule"), [(2, "higher"), (-2, "lower")])
def test_the_eer_of_two_gaussians_is_the_theoretical_one(shift, rule):
    rng = np.random.default_rng(0)
    (found,) = find_shortcuts(clips_of(rng.normal(size=20_000), rng.normal(shift, size=20_000)))
    assert found["eer"] == pytest.approx(norm.cdf(-1), abs=0.005)
    assert (found["verdict"], found["rule"]) == ("leak", rule)


def test_spoofs_of_one_length_amid_varied_clips_are_a_leak():
    (found,) = find_shortcuts(clips_of(np.linspace(1, 5, 100), np.full(100, 3.0)))
    assert (found["verdict"], found["rule"], found["eer"]) == ("leak", "more typical", 0)


def test_perfect_separation_of_a_few_clips_is_not_called_a_leak():
    (found,) = find_shortcuts(clips_of([1, 2, 3], [4, 5, 6]))
    assert (found["eer"], found["verdict"]) == (0, "unclear")


def test_a_faint_cue_is_no_leak_however_many_clips_show_it():
    rng = np.random.default_rng(0)
    (found,) = find_shortcuts(clips_of(rng.normal(size=50_000), rng.normal(0.1, size=50_000)))
    assert found["eer"] < found["chance_floor"]
    assert found["verdict"] == "none"


@pytest.mark.parametrize("sizes", [(6, 6), (25, 21), (5, 200), (100, 100)])
def test_useless_cues_are_seldom_called_leaks(sizes):
    rng = np.random.default_rng(1)
    clips = clips_of(np.zeros(sizes[0]), np.zeros(sizes[1]))
    alarms = 0
    for _ in range(300):
        drawn = clips.assign(**{cue: rng.normal(size=len(clips)) for cue in CUES})
        alarms += any(found["verdict"] == "leak" for found in find_shortcuts(drawn))
    assert alarms <= 7  # 1 % of 300 is 3, and 8 or more has a chance of 1 %.


def test_joins_that_only_hybrids_have_give_that_class_away():
    names = np.repeat(SPEECH_CLASSES, 30)
    clips = pd.DataFrame(
        {"label": np.where(names == "human", "bonafide", "spoof"), "class_name": names}
    )
    leaking = {f["target"]: f for f in find_shortcuts(clips.assign(joins=1 * (names == "hybrid")))}
    assert (leaking["hybrid"]["verdict"], leaking["hybrid"]["eer"]) == ("leak", 0)
    assert {found["verdict"] for found in find_shortcuts(clips.assign(joins=1))} == {"constant"}


def test_one_class_has_no_shortcut():
    assert find_shortcuts(clips_of([], [1.0, 2.0])) == []
