"""`spoofbench score` and `score_arrays` at an operating point."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from spoofbench import SpoofbenchError, score_arrays
from spoofbench.cli import main
from spoofbench.store import storage
from support.cross_scores import EXPECTED, SOURCES

pytestmark = pytest.mark.usefixtures("workdir")


@pytest.fixture
def score(capsys):
    def run(*words, as_json=True):
        code = main(["score", *map(str, words), *["--json"] * as_json])
        out, err = capsys.readouterr()
        return err if code else json.loads(out) if as_json else out

    return run


def near(values):
    return pytest.approx(values, abs=1e-6)


def labels(count):
    return np.repeat(["bonafide", "spoof"], count)


def made_up(count, gap, seed=0):
    return np.random.default_rng(seed).normal(gap * (labels(count) == "bonafide"))


def written(clips):
    """Write a frame with the key's columns and `score`. Returns the options that name the files."""
    clips = clips.assign(id=[f"c{number}" for number in range(len(clips))])
    clips.drop(columns="score").to_csv("key.csv", index=False)
    clips[["id", "score"]].to_csv("scores.csv", index=False)
    return "--key", "key.csv", "--scores", "scores.csv", "--higher-is", "bonafide"


def test_the_reference_values(real_data, score):
    folder = real_data / "scores" / "cross"
    pd.read_csv(folder / "key.csv").query("source == 'librispeech_clean'").to_csv(
        "dev.csv", index=False
    )
    files = [folder / f"{name}.txt" for name in EXPECTED]
    given = "--key", folder / "key.csv", "--higher-is", "bonafide", "--scores", *files
    given += "--bootstrap", 0, "--dev-scores", *files
    more = "--real-flagged", 0.01, "--cross", "source", "attack", "--groups", "source"
    systems = score(*given, "--dev-key", "dev.csv", *more)["systems"]
    calibrated = score(*given, "--dev-key", folder / "key.csv")["systems"]
    for name, expected in EXPECTED.items():
        found = systems[name]
        cross, point, groups = found["cross"], found["operating_point"], found["groups"]["source"]
        assert [found["eer"], point["threshold"]] == near([expected["eer"], expected["threshold"]])
        assert [cross["mean_eer"], cross["worst_eer"], cross["cells"]["vctk"]["A10"]] == near(
            expected["cross"]
        )
        assert cross["worst_cell"] == ["ami_ihm", "cosyvoice"]
        flagged = [600 * groups["groups"][source]["real_flagged"] for source in SOURCES]
        assert [*flagged, 14_400 * point["fakes_passed"]] == near(
            [*expected["flagged"], expected["passed"]]
        )
        assert (point["worst_attack"], round(600 * point["worst_attack_passed"])) == expected[
            "worst_attack"
        ]
        assert [found["bpcer_at_apcer_10"], found["bpcer_at_apcer_5"]] == near(expected["bpcer"])
        costs = found["cllr"], calibrated[name]["cllr_calibrated"], found["min_cllr"]
        assert list(costs) == near(expected["cllr"])
        assert (
            groups["groups"]["vctk"]["too_small"] and not groups["groups"]["ami_ihm"]["too_small"]
        )
        assert "600 of the 600 dev clips have the ids of test clips" in " ".join(found["warnings"])


@pytest.mark.parametrize(
    ("speakers", "shared"),
    [("cdef", "2 of the 4"), ("wxyz", ""), ("wxy-", ""), ("CDEF", "2 of the 4")],
)
def test_speakers_that_dev_shares_with_test_are_counted(score, speakers, shared):
    for part, names in (("test", "abcd-"), ("dev", speakers)):
        ids = [f"{part}_{number}" for number in range(40)]
        clips = pd.DataFrame({"id": ids, "label": labels(20), "speaker": np.resize([*names], 40)})
        clips.to_csv(f"{part}.csv", index=False)
        pd.DataFrame({"id": ids, "score": made_up(20, 2)}).to_csv(f"{part}.txt", index=False)
    given = "--key", "test.csv", "--scores", "test.txt", "--higher-is", "bonafide"
    warnings = score(*given, "--dev-key", "dev.csv", "--dev-scores", "dev.txt")["warnings"]
    counts = [text.split(" dev speakers")[0] for text in warnings if "of test speakers" in text]
    assert counts == ([shared] if shared else [])


def test_a_difference_can_hold_for_these_attacks_and_not_for_new_ones(real_data, score):
    folder = real_data / "scores" / "asvspoof2019_la"
    files = folder / "rawgat_st_mul.txt", folder / "ocsoftmax.txt"
    key = folder / "ASVspoof2019.LA.cm.eval.trl.txt"
    result = score("--key", key, "--scores", *files, "--higher-is", "bonafide", "spoof")
    (gap,) = result["differences"]
    assert gap["intervals"]["eer"] == pytest.approx([0.0058, 0.0154], abs=1e-4)
    # Resampling the attacks alone gives -0.73 to 2.97 points. One attack causes most errors of
    # OC-Softmax, so its upper bound is well above its resamples.
    low, high = gap["intervals_new_attacks"]["eer"]
    assert -0.015 < low < -0.0073 and 0.0297 < high < 0.06
    assert [rank["rank_high"] for rank in result["ranks"].values()] == [1, 2]
    assert list(result["ranks_new_attacks"].values()) == [[1, 2], [1, 2]]


def test_chance_is_not_polarity(real_data, score):
    given = (
        "--key",
        real_data / "modern/clips.csv",
        "--scores",
        real_data / "scores/aasist_l_modern.csv",
    )
    result = score(*given, "--higher-is", "bonafide")
    assert round(result["eer"], 3) == 0.503
    (warning,) = result["warnings"]
    assert "not shown to beat chance" in warning and "polarity" not in warning


@pytest.mark.parametrize("bootstrap", [0, 200])
def test_random_reversed_and_perfect_scores_each_get_their_warning(bootstrap):
    for count, gap, words in ((100, 0, "beat chance"), (100, -2, "polarity"), (15, 20, "21.8 %")):
        result = score_arrays(labels(count), made_up(count, gap), "bonafide", bootstrap=bootstrap)
        (warning,) = result["warnings"]
        assert words in warning
    if bootstrap:
        assert result["intervals"]["eer"] == pytest.approx([0, 0.218], abs=1e-3)
        assert all(low < high for low, high in result["intervals"].values())


@pytest.mark.parametrize("sign", [1, -1])
def test_a_small_dev_set_is_named_and_widens_the_interval(sign):
    higher_is, test = "bonafide" if sign > 0 else "spoof", made_up(2000, 3)
    dev = {"dev_labels": labels(40), "dev_scores": sign * made_up(40, 3, seed=1)}
    tuned = score_arrays(labels(2000), sign * test, higher_is, real_flagged=0.05, **dev)
    point, lowest = tuned["operating_point"], np.sort(sign * dev["dev_scores"][:40])[2]
    assert (point["threshold"], point["real_flagged"]) == (
        sign * lowest,
        np.mean(test[:2000] < lowest),
    )
    assert "it has 40 real clips, and about 60 are needed" in " ".join(tuned["warnings"])
    fixed = score_arrays(labels(2000), sign * test, higher_is, threshold=point["threshold"])
    for rate in ("real_flagged", "fakes_passed"):
        assert fixed["operating_point"][rate] == point[rate]
        assert np.ptp(point["intervals"][rate]) > 2 * np.ptp(fixed["intervals"][rate])


def test_without_dev_the_screen_says_where_the_threshold_was_set(score, capsys):
    clips = pd.DataFrame({"label": labels(200), "score": made_up(200, 3)})
    given = written(clips.assign(attack=["-"] * 200 + ["a", "b"] * 100, accent=["x", "y"] * 200))
    result = score(*given, "--fakes-passed", 0.05)
    assert result["operating_point"]["fakes_passed"] == 0.05
    assert "set on the clean test clips" in result["warnings"][0]
    text = score(
        *given,
        "--real-flagged",
        0.05,
        "--groups",
        "accent",
        "--cross",
        "accent",
        "attack",
        as_json=False,
    )
    for words in (
        "set on these clips for 5 % real_flagged",
        "largest gap",
        "worst cell",
        "new attacks",
    ):
        assert words in text
    for words, problem in (
        (["--real-flagged", 1], "1 % is 0.01"),
        (["--real-flagged", 0.1, "--fakes-passed", 0.1], "Give one"),
        (["--real-flagged", 0.1, "--threshold", 0], "Leave one out"),
        (["--dev-key", "key.csv"], "--dev-scores"),
        (["--groups", "acent"], "Did you mean 'accent'"),
    ):
        assert problem in score(*given, *words)


class Tensor:
    """Like a tensor that records gradients, it cannot be turned into an array directly."""

    def __init__(self, values):
        self.tolist, self.detach = values.tolist, None


def test_a_seed_may_be_a_numpy_integer():
    given = labels(20), made_up(20, 2), "bonafide"
    plain, of_numpy = (score_arrays(*given, bootstrap=20, seed=s) for s in (3, np.int64(3)))
    assert of_numpy == plain


def test_tensors_and_columns_are_read_as_flat_arrays():
    scores = made_up(20, 2)
    expected = score_arrays(labels(20), scores, "bonafide", bootstrap=0)
    column = scores[:, None]
    for given in (column, Tensor(scores), Tensor(column), [Tensor(each) for each in column]):
        assert score_arrays(labels(20)[:, None], given, "bonafide", bootstrap=0) == expected
    with pytest.raises(SpoofbenchError, match=r"shape \[40, 2\]"):
        score_arrays(labels(20), np.hstack([column, column]), "bonafide")


def test_clean_clips_alone_set_the_threshold_and_a_condition_that_shifts_past_it_is_named(score):
    clean = pd.DataFrame({"label": labels(100), "score": made_up(100, 4), "condition": "clean"})
    clips = pd.concat([clean.assign(condition="codec", score=clean["score"] - 3), clean])
    found = score(*written(clips), "--real-flagged", 0.05, "--by", "condition")
    threshold = np.sort(clean["score"][:100])[5]
    assert found["operating_point"]["threshold"] == near(threshold)
    flagged = 100 * (clean["score"][:100] - 3 < threshold).mean()
    assert f"'codec' raises real flagged from 5 % to {flagged:g} %" in str(found["warnings"])


def test_a_gap_between_groups_is_a_warning_only_where_there_is_one(score):
    clips = pd.DataFrame({"label": labels(200), "score": made_up(200, 4), "accent": [*"ab"] * 200})
    words = "--threshold", 2, "--groups", "accent"
    assert "differs by" not in str(score(*written(clips), *words)["warnings"])
    clips["score"] -= 2 * (clips["accent"] == "b")
    assert "Real flagged differs by 'accent'" in str(score(*written(clips), *words)["warnings"])


def test_copies_of_a_clip_are_named(score):
    clips = pd.DataFrame({"label": labels(10), "score": made_up(10, 2)})
    clips["pcm_sha256"] = ["same"] * 3 + [f"own{number}" for number in range(17)]
    assert "c0, c1, c2" in str(score(*written(clips))["warnings"])


@pytest.mark.parametrize(("name", "eer"), [("one", 0), ("two/1", 1)])
def test_shards_of_several_models_are_scored_for_the_one_that_is_named(score, name, eer):
    ids, real = [f"c{number}" for number in range(8)], np.repeat([1.0, 0.0], 4)
    pd.DataFrame({"id": ids, "label": labels(4)}).to_csv("key.csv", index=False)
    models = {"trained_on": ["one"] * 8 + ["two"] * 8, "fold": [""] * 8 + ["1"] * 8}
    shard = pa.table({"id": ids * 2, **models, "score": [*real, *-real]})
    storage.write_table(Path("shard.parquet"), shard, {"detector": "d"})
    words = "--key", "key.csv", "--scores", "shard.parquet", "--higher-is", "bonafide"
    assert "holds the models 'one', 'two/1'" in score(*words)
    assert score(*words, "--model", name)["eer"] == eer
