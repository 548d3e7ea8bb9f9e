import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.strategies import integers

from spoofbench.cli import main
from spoofbench.scoring.metrics.bounds import ORIGIN
from spoofbench.scoring.metrics.sasv import KINDS, min_a_dcf, t_eer

SCORES = ["spk", "filename", "cm-score", "asv-score", "sasv-score"]
KEY = ["spk", "filename", "cm-label", "asv-label"]


def trials_of(cm, asv, kinds):
    """A clip is in two trials, as a target's is when another speaker claims it."""
    numbers = np.arange(len(cm))
    columns = {
        "spk": [f"E_{n % 20}" for n in numbers],
        "filename": [f"F_{n // 2}" for n in numbers],
    }
    columns |= {"cm-score": cm, "asv-score": asv, "sasv-score": cm + asv, "asv-label": kinds}
    trials = pd.DataFrame(columns)
    return trials.assign(**{"cm-label": np.where(kinds == "spoof", "spoof", "bonafide")})


def made_up(seed=0, count=240):
    rng, kinds = np.random.default_rng(seed), np.arange(count) % 3
    return rng.normal(2.0 * (kinds < 2)), rng.normal(np.array([2, 0, 1])[kinds]), kinds


TRIALS = trials_of(*made_up()[:2], np.array(KINDS)[made_up()[2]])


@pytest.fixture
def score(workdir, capsys):
    def score(key, *files, options=(), fails=False, as_json=True):
        key.to_csv("key.tsv", sep="\t", index=False, header="gender" not in key)
        for number, scores in enumerate(files):
            scores[SCORES].sample(frac=1, random_state=0).to_csv(
                f"s{number}", sep="\t", index=False
            )
        names = [f"s{number}" for number in range(len(files))]
        arguments = ["score", "--key", "key.tsv", "--scores", *names, *options]
        assert main(arguments + ["--json"] * as_json) == int(fails)
        out, error = capsys.readouterr()
        return error if fails else json.loads(out) if as_json else out

    return score


def test_the_organisers_values(score, real_data):
    dev = pd.read_csv(real_data / "scores" / "sasv" / "dev_scores_label.csv")
    kinds = dev["sasv_label"].map({1: "target", 2: "nontarget", 0: "spoof"})
    trials = trials_of(dev["cm_score"], dev["asv_score"], kinds)
    single = trials.assign(**{"sasv-score": dev["asv_score"], "cm-score": "-", "asv-score": "-"})
    result = score(trials[KEY], trials, single)
    both, alone = result["systems"].values()
    assert (round(both["min_a_dcf"], 6), round(alone["min_a_dcf"], 6)) == (0.156670, 0.333637)
    assert (round(both["t_eer"], 8), round(both["min_tdcf_2021"], 6)) == (0.01989699, 0.102424)
    assert (both["n_target"], both["n_nontarget"], both["n_spoof"]) == (1484, 5768, 22296)
    assert (alone["t_eer"], alone["min_tdcf_2021"], alone["eer"]) == (None, None, None)
    assert result["ranks"]["s1"] == {"rank": 2, "rank_low": 2, "rank_high": 2}
    own = score(trials[KEY], trials, options=["--asv-scores", "s0", "--bootstrap", "0"])
    # From their `compute_tDCF`, with the ASV system's rate of accepted spoofs.
    assert round(own["min_tdcf_2021"], 6) == 0.108650


def rates(scores, sides):
    """The share of each side that is accepted, at every threshold."""
    thresholds = np.append(np.unique(scores), np.inf)[:, None]
    return [(scores[side] >= thresholds).mean(axis=1) for side in sides]


def plain_a_dcf(scores, kinds):
    target, nontarget, spoof = rates(scores, [kinds == kind for kind in range(3)])
    return (0.9405 * (1 - target) + 0.095 * nontarget + 0.5 * spoof).min() / 0.595


@given(integers(0, 1000))
def test_min_a_dcf_and_its_resamples_equal_a_plain_search(seed):
    _, scores, kinds = made_up(seed, 60)
    scores, units = np.round(scores, 1), (np.arange(60) // 6).astype(np.int16)
    weights = np.random.default_rng(seed).integers(1, 4, (3, 10))
    found = min_a_dcf(scores, kinds, units, weights.astype(float), np.ones(60, ORIGIN))
    assert found.value == pytest.approx(plain_a_dcf(scores, kinds))
    plain = np.array([plain_a_dcf(*(v.repeat(w[units]) for v in (scores, kinds))) for w in weights])
    raised = plain + 2 * max(found.value - plain.mean(), 0)
    assert found.resamples == pytest.approx(np.minimum(raised, 1))


def test_t_eer_is_where_the_three_rates_meet():
    cm, asv, kinds = made_up(count=3000)
    passed, fooled = rates(cm, [kinds < 2, kinds == 2])
    target, nontarget, spoof = (r[::5, None] for r in rates(asv, [kinds == k for k in range(3)]))
    three = np.array([1 - passed * target, passed * nontarget, fooled * spoof]).reshape(3, -1)
    assert t_eer(cm, asv, kinds) == pytest.approx(
        three[:, np.ptp(three, 0).argmin()].mean(), abs=3e-3
    )


def test_the_corpus_protocol_is_a_key_too_and_has_attacks(score):
    attacks = np.where(TRIALS["asv-label"] == "spoof", ["A17", "A18"] * 120, "bonafide")
    key = TRIALS[SCORES[:2]].assign(gender="F", attack=attacks, kind=TRIALS["asv-label"])
    result = score(key, TRIALS, options=["--by", "attack"])
    assert result["t_eer"] == score(TRIALS[KEY], TRIALS)["t_eer"]
    facing = attacks != "A18"
    expected = plain_a_dcf(TRIALS["sasv-score"].to_numpy()[facing], made_up()[2][facing])
    assert result["by"]["attack"]["A17"]["min_a_dcf"] == pytest.approx(expected)
    single = TRIALS.assign(**{"cm-score": "-", "asv-score": "-"})
    for files in ([TRIALS], [single], [single, TRIALS]):
        text = score(key, *files, options=["--by", "attack"], as_json=False)
        assert text.startswith("80 target, 80 non-target and 80 spoof trials.")
        assert f"{expected:.4f}" in text


def test_a_key_that_has_each_clip_once_scores_clips_if_a_column_is_named(score, capsys):
    trials = TRIALS.assign(filename=[f"F_{n}" for n in range(240)])
    tandem = score(trials[KEY], trials)
    trials[["filename", "cm-score"]].to_csv("cm", index=False)
    command = ["score", "--key", "key.tsv", "--scores", "cm", "--higher-is", "bonafide", "--json"]
    assert main(command) == 1
    assert "--score-column" in capsys.readouterr().err
    main([*command, "--score-column", "cm-score"])
    plain = json.loads(capsys.readouterr().out)
    assert (plain["eer"], "min_a_dcf" in plain, "min_a_dcf" in tandem) == (tandem["eer"], 0, 1)


def changed(column, value):
    return TRIALS.assign(**{column: [value, *TRIALS[column][1:]]})


@pytest.mark.parametrize(
    ("key", "scores", "message"),
    [
        (TRIALS, TRIALS[1:], "missing ids: 1 (E_0 F_0)"),
        (TRIALS[1:], TRIALS, "unknown ids: 1 (E_0 F_0)"),
        (TRIALS, changed("cm-score", "-"), "no number: 1 (E_0 F_0: '-')"),
        (changed("asv-label", "maybe"), TRIALS, "line 2: the asv-label is 'maybe'"),
        (changed("cm-label", "spoof"), TRIALS, "line 2: the cm-label 'spoof' does not go"),
        (changed("spk", "E_1"), TRIALS, "line 3: the trial 'E_1 F_0' is listed twice"),
    ],
)
def test_faults_are_named(score, key, scores, message):
    assert message in score(key[KEY], scores, fails=True)


def test_no_t_eer_where_the_verifier_alone_stops_the_spoofs(score):
    spoof = 50 * (TRIALS["asv-label"] == "spoof")
    weak = TRIALS.assign(**{name: TRIALS[name] - spoof for name in ("cm-score", "asv-score")})
    weak.loc[2, "asv-score"] = 2
    result = score(weak[KEY], weak, options=["--bootstrap", "0"])
    assert result["t_eer"] is None and result["min_a_dcf"] > 0


def test_few_errors_do_not_show_a_low_cost(score):
    kinds = np.arange(60) % 3
    perfect = trials_of(5.0 * (kinds < 2), 5.0 * (kinds == 0), np.array(KINDS)[kinds])
    result = score(perfect[KEY], perfect, options=["--bootstrap", "100"])
    assert "cannot show that min_a_dcf or t_eer is 0" in result["warnings"][-1]
    # With no miss among 20 targets, the miss rate could be 16.8 %.
    low, high = result["intervals"]["min_a_dcf"]
    assert result["min_a_dcf"] == low == 0 and high > 0.168 * 0.9405 / 0.595
    perfect.loc[1, "sasv-score"] = 20
    result = score(perfect[KEY], perfect, options=["--bootstrap", "100"])
    assert 0 < result["min_a_dcf"] < 0.01 and result["intervals"]["min_a_dcf"][1] > high


def test_trials_that_cannot_show_a_good_system_are_warned_of(score):
    negated = TRIALS.assign(**{"sasv-score": -TRIALS["sasv-score"]})
    assert "no better than a fixed answer" in str(score(TRIALS[KEY], negated)["warnings"])
    real = TRIALS[TRIALS["asv-label"] != "spoof"]
    result = score(real[KEY], real)
    assert (result["min_a_dcf"], result["t_eer"]) == (None, None)
    assert "No trial is a spoof" in str(result["warnings"])
