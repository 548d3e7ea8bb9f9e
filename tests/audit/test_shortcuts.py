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


def is_alarm(clips):
    return any(found["verdict"] in ("leak", "differs") for found in find_shortcuts(clips))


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


@pytest.mark.parametrize("sizes", [(25, 21), pytest.param((5, 200), marks=pytest.mark.slow)])
def test_useless_cues_are_seldom_called_leaks(sizes):
    rng = np.random.default_rng(1)
    clips = clips_of(np.zeros(sizes[0]), np.zeros(sizes[1]))
    alarms = 0
    for _ in range(100):
        drawn = pd.DataFrame(rng.normal(size=(len(clips), len(CUES))), columns=list(CUES))
        drawn["label"] = clips["label"]
        alarms += is_alarm(drawn)
    assert alarms <= 3  # At 1 %, 4 or more of 100 has a chance of 2 %.


@pytest.mark.parametrize(("speakers", "each"), [(10, 20), (40, 5)])
def test_speakers_who_are_in_one_class_only_raise_no_false_alarm(speakers, each):
    """Every cue is the speaker's own, and the label is drawn by speaker."""
    rng, who = np.random.default_rng(0), np.repeat(np.arange(speakers), each)
    values = rng.normal(size=(speakers, len(CUES)))[who] + rng.normal(0, 0.1, (200, len(CUES)))
    clips = pd.DataFrame(values, columns=list(CUES))
    alarms = blind_alarms = 0
    for _ in range(30):
        drawn = clips.assign(
            label=np.where(rng.permutation(speakers)[who] % 2, "spoof", "bonafide")
        )
        alarms += is_alarm(drawn.assign(speaker=who.astype(str)))
        blind_alarms += is_alarm(drawn)
    assert alarms <= 1 and blind_alarms >= 15


def test_two_synthetic_voices_are_held_fixed_and_shared_speakers_cost_nothing():
    clips = clips_of(np.arange(100.0), np.arange(100.0) + 95)
    (unnamed,) = find_shortcuts(clips)
    voices = [*map(str, range(100)), *["john", "lj"] * 50]
    for speakers in (voices, ["a", "b"] * 100):
        assert find_shortcuts(clips.assign(speaker=speakers)) == [unnamed]
    assert unnamed["verdict"] == "leak"
    (found,) = find_shortcuts(clips.assign(speaker=np.repeat(list("aabbcfghij"), 20)))
    assert found["verdict"] == "few_speakers"


def test_a_trait_is_no_leak_and_a_drawn_sign_hides_the_skew():
    size = np.repeat([0.1, 1.0], 100)
    clips = clips_of(np.ones(100), np.ones(100)).assign(skew=size * ([1, -1] * 100), asymmetry=size)
    verdicts = {entry["cue"]: entry["verdict"] for entry in find_shortcuts(clips)}
    assert verdicts == {"duration_s": "constant", "skew": "none", "asymmetry": "differs"}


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


def test_the_searches_of_all_attacks_share_the_false_alarm_rate():
    clips = clips_of(np.arange(400.0), np.arange(400.0)).assign(level_dbfs=np.arange(800) % 7)
    entries = find_shortcuts(clips.assign(attack=np.resize(list("abcd"), 800)))
    chances = {
        e["target"]: 4 * norm.cdf(4 * (e["chance_floor"] - 0.5) / np.sqrt(1 / e["n"] + 1 / 400))
        for e in entries
    }
    assert 2 * chances["spoof"] == pytest.approx(0.005)
    assert 2 * 4 * chances["attack"] == pytest.approx(0.005)


def test_a_splice_of_two_attacks_may_always_change_speaker():
    clips = clips_of(np.ones(400), np.ones(400))
    clips["attack"] = np.resize(["a", "a", "b", "b", "a+b"], 800)
    assert not is_alarm(clips.assign(one_speaker=clips["attack"] != "a+b"))


def test_fakes_alone_are_searched_by_class_and_not_by_attack():
    clips = clips_of([], np.repeat([1.0, 2.0], 30))
    clips = clips.assign(attack=np.repeat(["a", "b"], 30))
    found = find_shortcuts(clips.assign(class_name=np.repeat(["cloned", "generated"], 30)))
    assert {each["target"]: each["eer"] for each in found} == {"cloned": 0, "generated": 0}
