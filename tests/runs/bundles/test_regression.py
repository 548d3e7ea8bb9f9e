"""The verdicts of `spoofbench compare` on a regression."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spoofbench.runs.comparison import Choice, Comparison
from spoofbench.runs.scored_benchmark import ScoredBenchmark
from spoofbench.store import layout
from support.bundles import forged, with_column
from support.runs import run_in_process
from support.two_detectors import config_of, write_inputs


def test_a_run_that_scores_fewer_clips_does_not_pass_as_the_same(workdir, command):
    write_inputs(workdir)
    config = config_of(workdir, "given")
    config["benchmarks"][0] |= {"conditions": [], "on_error": "skip"}
    run_in_process(config)
    command("bundle", "before.zip")
    scores = workdir / "test-clean.txt"
    # The first 12 lines hold 6 of the 24 clips of each class.
    scores.write_text("".join(scores.read_text().splitlines(keepends=True)[12:]))
    run_in_process(config)
    runs = "compare", "before.zip", "."
    (figure,) = json.loads(command(*runs, "--json"))["figures"]
    assert (figure["verdict"], figure["unscored"], figure["could_miss"]) == ("same", 0.25, 0.25)
    assert "B has no score for 25 %" in command(*runs, "--fail-on-regression", code=4)
    command(*runs, "--fail-on-regression", "--tolerance", 30)
    assert "Score the same samples" in command(*runs, "--rule-out", 20, code=4)
    assert "is ruled out" in command("compare", ".", "before.zip", "--rule-out", 20)


def scored(joint, path, gap, seed):
    """A bundle whose clean scores set real clips this far above the fakes."""
    scores = np.random.default_rng(seed).normal(gap * (np.arange(48) % 2 == 0)).tolist()
    tables = {"loud/test/clean": with_column("score", lambda _: scores)}
    return forged(joint / "loud.zip", path / f"{gap}-{seed}.zip", tables=tables)


def test_random_scores_do_not_pass_in_silence(joint, tmp_path, command):
    words = "--condition", "clean", "--fail-on-regression"
    before, random = scored(joint, tmp_path, 1.2, 0), scored(joint, tmp_path, 0, 1)
    text = command("compare", before, random, *words, code=4)
    assert "undecided" in text
    assert "what random scores could give" in text


def test_compare_says_what_it_could_have_missed(joint, tmp_path, command):
    runs = "compare", scored(joint, tmp_path, 3, 0), scored(joint, tmp_path, 3, 1)
    result = json.loads(command(*runs, "--json"))
    (clean,) = (each for each in result["figures"] if each["verdict"] != "same")
    assert result["could_miss"] == clean["could_miss"] == clean["ci_high"] > 0.05
    points = 100 * clean["ci_high"]
    text = command(*runs, "--fail-on-regression")
    assert f"could have missed a regression of up to {points:.3g} points" in text
    assert "Warning: no regression is shown" in text
    assert "is not ruled out for 1 of 4" in command(*runs, "--rule-out", points - 0.1, code=4)
    assert "is ruled out" in command(*runs, "--rule-out", points + 0.1)
    assert "percentage points" in command(*runs, "--rule-out", 0, code=1)


def test_equal_scores_of_two_values_rule_out_no_more_than_equal_decisions(joint, tmp_path, command):
    tables = {"loud/test/clean": with_column("score", lambda _: [1.0, 0.0] * 24)}
    bundle = forged(joint / "loud.zip", tmp_path / "a.zip", tables=tables)
    command("compare", bundle, bundle, "--condition", "clean", "--rule-out", 1, code=4)


def test_a_condition_that_the_second_run_has_not_scored_is_named(joint):
    run, found = ScoredBenchmark.all_in(joint)["b"], Comparison()
    detectors = [run.settings.detectors[0].model_copy(update={"conditions": ["clean"]})]
    later = replace(run, settings=run.settings.model_copy(update={"detectors": detectors}))
    found.add((run, later), Choice("test", ["quiet"], {"loud": "loud"}, 0, 0))
    assert found.uncompared == ["b/quiet, loud: the second run has no scores for this condition."]


def test_compare_finds_scores_that_shift_past_the_threshold_of_dev(joint, tmp_path, command):
    def shifted(name, places, by):
        moved = with_column("score", lambda old: [each + by for each in old])
        tables = {f"loud/{place}": moved for place in places}
        return forged(joint / "loud.zip", tmp_path / name, tables=tables)

    # Every real clip is now flagged in this condition, and the EER is as before.
    runs = "compare", joint / "loud.zip", shifted("one.zip", ["test/quiet"], -1e6)
    text = command(*runs, "--rule-out", 20, code=4)
    assert "Real flagged and fakes passed are not compared" in text
    eer, accuracy = json.loads(command(*runs, "--condition", "quiet", "--json"))["figures"]
    figures = pd.read_csv(joint / layout.metrics("b")).query(
        "detector == 'loud' and split == 'test' and condition == 'quiet' and slice == 'all'"
    )
    errors = figures[figures.versus.isna() & figures.metric.isin(["real_flagged", "fakes_passed"])]
    assert (eer["difference"], accuracy["b"]) == (0, 0.5)
    assert accuracy["a"] == pytest.approx(1 - errors.value.mean()) and accuracy["a"] > 0.6
    # The threshold follows a shift of all scores.
    runs = "compare", joint / "loud.zip", shifted("all.zip", ["test/quiet", "dev/clean"], -1e6)
    assert (
        json.loads(command(*runs, "--condition=quiet", "--json"))["figures"][1]["verdict"] == "same"
    )


def test_compare_says_when_it_cannot_speak_for_other_speakers(joint, tmp_path, command):
    bundle, words = joint / "loud.zip", "only for the speakers of these clips"
    tables = {"b/test/clean.parquet": with_column("speaker", lambda _: list("abc") * 16)}
    few = forged(bundle, tmp_path / "few.zip", tables=tables)
    assert words in command("compare", few, few, "--condition", "clean")
    assert words not in command("compare", bundle, bundle, "--condition", "clean")


def test_three_speakers_rule_out_a_regression_only_for_themselves(joint, tmp_path, command):
    tables = {"b/test/clean.parquet": with_column("speaker", lambda _: list("abc") * 16)}
    before, after = (
        forged(scored(joint, tmp_path, 3, seed), tmp_path / f"few-{seed}.zip", tables=tables)
        for seed in (0, 1)
    )
    words = "--condition", "clean", "--rule-out", 50
    assert "add --these-speakers" in command("compare", before, after, *words, code=4)
    assert "on these speakers" in command("compare", before, after, *words, "--these-speakers")
    assert "for every figure." in command("compare", before, before, *words)


def test_a_new_threshold_that_no_clip_tests_is_not_ruled_harmless(joint, tmp_path, command):
    def at(threshold):
        def declare(description):
            description["config"]["detectors"][0]["threshold"] = threshold

        scores = [number + 100.0 * (number % 2 == 0) for number in range(48)]
        tables = {"loud/test/clean": with_column("score", lambda _: scores)}
        return forged(joint / "loud.zip", tmp_path / f"{threshold}.zip", declare, tables)

    words = "--condition", "clean", "--rule-out", 1
    command("compare", at(75), at(75), *words)
    command("compare", at(75), at(99), *words, code=4)


def test_compare_does_not_pass_over_a_condition_that_the_second_run_lacks(joint, tmp_path, command):
    command("bundle", tmp_path / "a.zip", "--directory", joint, "--condition", "quiet")
    text = command("compare", joint, tmp_path / "a.zip", "--fail-on-regression", code=1)
    assert "b/white_snr_10db: the second run lacks this condition" in text
