"""The verdicts of `spoofbench gate`."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pytest
from scipy.stats import binomtest

from spoofbench import SpoofbenchError
from spoofbench.config.load import parse_config
from spoofbench.launch.start import plan_run, start_run
from spoofbench.runs.gate import Check, checks_of
from spoofbench.runs.scored_benchmark import ScoredBenchmark
from spoofbench.scoring.metrics.requirement import CANNOT_TELL, FAILS, HOLDS, Rate
from spoofbench.store import layout, storage
from support.runs import run_in_process, run_workflow, spoofbench, write_config
from support.two_detectors import config_of, write_inputs


def exact(errors, clips, level=0.95):
    return Rate(errors / clips, *binomtest(errors, clips).proportion_ci(level))


def check(errors, clips, limit, among=1, **more):
    figures = dict(
        zip(("value", "ci_low", "ci_high"), vars(exact(errors, clips)).values(), strict=True)
    )
    return Check("b", "d", "clean", "real_flagged", limit, n=clips, **figures, **more).judged(among)


def test_15_clips_without_an_error_do_not_show_5_percent():
    found = check(0, 15, 0.05)
    # 72 is the fewest whose exact bound is under 5 %.
    assert exact(0, 71).high > 0.05 > exact(0, 72).high
    assert (found.verdict, found.more_clips) == (CANNOT_TELL, 72 - 15)
    assert check(0, 72, 0.05).verdict == HOLDS


@pytest.mark.parametrize(("errors", "verdict"), [(3, HOLDS), (8, FAILS)])
def test_the_stated_number_of_clips_decides_and_half_of_it_does_not(errors, verdict):
    hundreds = (100 + check(errors, 100, 0.05).more_clips) // 100 + 1
    assert check(errors * hundreds, 100 * hundreds, 0.05).verdict == verdict
    assert check(errors * (hundreds // 2), 100 * (hundreds // 2), 0.05).verdict == CANNOT_TELL


def test_one_of_many_rates_does_not_fail_by_chance():
    assert exact(12, 100).low > 0.05 > exact(12, 100, 1 - 0.05 / 40).low
    assert [check(12, 100, 0.05, among).verdict for among in (1, 40)] == [FAILS, CANNOT_TELL]
    assert check(30, 100, 0.05, 40).verdict == FAILS


def test_clips_without_a_score_cannot_help_a_detector_pass():
    verdicts = [check(0, 1000, 0.05, unscored=count).verdict for count in (0, 10, 50, 500)]
    assert verdicts == [HOLDS, HOLDS, CANNOT_TELL, CANNOT_TELL]
    assert check(5, 100, 0.05).more_clips is None


def test_clips_without_a_speaker_cannot_help_a_detector_pass():
    verdicts = [check(0, 1000, 0.05, unnamed=share).verdict for share in (0, 0.1, 0.11, 1)]
    assert verdicts == [HOLDS, HOLDS, CANNOT_TELL, CANNOT_TELL]
    assert check(300, 1000, 0.05, unnamed=1).verdict == FAILS


def test_a_pass_needs_the_speakers_of_its_own_class(workdir, command):
    write_inputs(workdir)
    clips = pd.read_csv("clips.csv")
    clips.assign(speaker=clips["speaker"].where(clips["label"] == "fake")).to_csv(
        "clips.csv", index=False
    )
    config = config_of(workdir, "given")
    config["benchmarks"][0]["conditions"] = []
    run_workflow(workdir, config)
    command("gate", "--fakes-passed", 0.99)
    words = "gate", "--fakes-passed", 0.99, "--real-flagged", 0.9
    text = command(*words, code=4)
    assert "100 % of the real clips name no speaker" in text
    assert "further clips" not in text
    text = command(*words, "--these-speakers")
    assert "Shown to hold for these speakers" in text and "under 10 known speakers" in text


def test_the_three_verdicts_of_a_run(coauthor, merged, command):
    rows = pd.read_csv(coauthor / layout.metrics("b"))
    (row,) = rows.query(
        "split == 'test' and condition == 'clean' and slice == 'all' and metric == 'fakes_passed'"
    ).itertuples()
    assert 0.01 < row.ci_low < row.ci_high < 0.99
    for limit, code, start in (
        (row.ci_high + 0.005, 0, "Shown to hold"),
        (row.ci_high - 0.005, 4, "These clips cannot tell"),
        (row.ci_low - 0.005, 3, "Shown to fail"),
    ):
        words = "--fakes-passed", limit, "--condition", "clean", "--detector", "given"
        text = command("gate", coauthor, *words, code=code)
        assert text.splitlines()[-1].startswith(start)
        assert ("more fake clips than the 24" in text) == (code == 4)
        assert command("gate", merged, *words, code=code) == text


def test_the_configs_limits_are_the_default(coauthor):
    result = spoofbench(coauthor, "gate", "--json", check=False)
    found = json.loads(result.stdout)
    assert (result.returncode, found["verdict"]) == (4, CANNOT_TELL)
    assert {(each["metric"], each["limit"]) for each in found["checks"]} == {("fakes_passed", 0.5)}
    assert len(found["checks"]) == 3


def test_a_gate_refuses_what_is_not_the_runs_own(coauthor, tmp_path, command):
    folder = shutil.copytree(coauthor, tmp_path / "run")
    assert "For 5 %, give 0.05" in command("gate", folder, "--real-flagged", 5, code=1)
    assert "merge' first" in command("gate", folder / "given.zip", code=1)
    tighter = {"benchmarks": [{"name": "b"}], "scoring": {"require": {"fakes_passed": 0.01}}}
    write_config(folder, tighter)
    assert "and the last run did not" in command("gate", folder, code=1)
    tighter["scoring"]["require"]["real_flagged"] = None
    write_config(folder, tighter)
    assert "and the last run did not" in command("gate", folder, code=1)
    write_config(folder, tighter | {"scoring": {"require": {"fakes_passed": "1 %"}}})
    assert "'scoring.require' is not valid: fakes_passed" in command("gate", folder, code=1)
    write_config(folder, tighter)
    with (folder / layout.metrics("b")).open("a") as file:
        file.write("\n")
    assert "out of date" in command("gate", folder, "--fakes-passed", 0.9, code=1)


def test_no_verdict_is_given_on_a_detector_as_it_was_before(workdir, command):
    write_inputs(workdir)
    config = config_of(workdir, "given")
    config["benchmarks"][0]["conditions"] = []
    run_in_process(config)
    command("bundle", "before.zip")
    verdicts = ("gate", "--fakes-passed", 0.99), ("compare", "before.zip", ".", "--rule-out", 2)
    scores = workdir / "test-clean.txt"
    good = scores.read_text()

    scores.write_text("unknown 1\n")
    for words in verdicts:
        assert "test-clean.txt has changed since the last run" in command(*words, code=1)
    with pytest.raises(SpoofbenchError, match="unknown ids"):
        run_in_process(config)
    scores.unlink()
    for words in verdicts:
        assert "stopped before it wrote any result" in command(*words, code=1)
    assert "same" in command("compare", "before.zip", ".")

    scores.write_text(good)
    assert run_in_process(config) == []
    scores.unlink()
    for words in verdicts:
        command(*words)


def test_a_gate_does_not_pass_over_a_benchmark_that_is_not_built(joint, tmp_path, command):
    config = config_of(joint, "loud", "given")
    config["benchmarks"].append(config["benchmarks"][0] | {"name": "new"})
    with chdir(shutil.copytree(joint, tmp_path / "run")):
        run_in_process(config, [str(layout.index("new"))])
        assert "has not built new" in command("gate", "--fakes-passed", 0.999, code=1)
        command("gate", "--fakes-passed", 0.5, "--benchmark", "b", "--condition", "clean", code=4)


def test_a_dropped_benchmark_does_not_speak_for_a_changed_detector(joint, tmp_path, command):
    config = config_of(joint, "loud", "given")
    config["benchmarks"][0]["name"] = "renamed"
    config["detectors"][0] |= {"conditions": ["clean"]}
    config["detectors"][1] |= {"higher_is": "bonafide"}
    with chdir(shutil.copytree(joint, tmp_path / "run")):
        start_run(plan_run(parse_config(config)))
        for words in (("gate", "--benchmark", "b"), ("compare", joint, ".", "--rule-out", 2)):
            assert "in which 'given' was another detector" in command(*words, code=1)
        command("compare", joint, ".", "--rule-out", 2, "--detector", "loud")
        layout.metrics("b").unlink()
        words = "gate", "--benchmark", "b", "--detector", "loud"
        assert "The last config has no 'b'" in command(*words, code=1)


def test_a_named_condition_is_checked_for_every_detector(coauthor):
    run = ScoredBenchmark.all_in(coauthor)["b"]
    detectors = [run.settings.detectors[0].model_copy(update={"conditions": ["clean"]})]
    run = replace(run, settings=run.settings.model_copy(update={"detectors": detectors}))
    for named, gated in (([], ["clean"]), (["clean", "quiet"], ["clean", "quiet"])):
        checks = checks_of([(run, {"fakes_passed": 0.5})], ["given"], named)
        assert [each.condition for each in checks] == gated


def test_a_gate_says_how_many_clips_were_left_out(coauthor, command, monkeypatch):
    words = "gate", coauthor, "--fakes-passed", 0.99, "--condition", "clean"
    assert "left out" not in command(*words)
    read = storage.read_about
    monkeypatch.setattr(storage, "read_about", lambda path: read(path) | {"excluded": ["x", "y"]})
    assert "Warning: b: 2 test clips were left out" in command(*words)


def test_a_pass_warns_of_few_known_speakers(coauthor, command, monkeypatch):
    words = "gate", coauthor, "--fakes-passed", 0.99, "--condition", "clean"
    assert json.loads(command(*words, "--json"))["checks"][0]["speakers"] == 8
    assert "Warning: b: a class has under 10 known speakers" in command(*words)
    monkeypatch.setattr("spoofbench.cli.gate.ENOUGH_SPEAKERS", 8)
    assert "known speakers" not in command(*words)


def test_a_pass_repeats_the_warnings_of_the_audit(coauthor, merged, tmp_path, command):
    words = "--fakes-passed", 0.99, "--condition", "clean", "--detector", "given"
    for folder in (coauthor, merged):
        assert "Warning: b: In test, a detector could tell" in command("gate", folder, *words)
    folder = shutil.copytree(coauthor, tmp_path / "run")
    (folder / layout.audit("b")).unlink()
    assert "not audited for leaks" in command("gate", folder, *words)


@pytest.mark.parametrize(
    ("detector", "scoring", "code", "text"),
    [
        ({"splits": ["dev"]}, {}, 4, "given has no figure for"),
        ({}, {"bootstrap": 0}, 4, "Set 'scoring.bootstrap' above 0"),
        ({"splits": ["test"]}, {}, 0, "Score a dev split, or declare a 'threshold'"),
    ],
)
def test_a_gate_says_what_its_rates_lack(joint, workdir, command, detector, scoring, code, text):
    config = config_of(joint, "given")
    config["benchmarks"][0]["conditions"] = []
    config["detectors"][0] |= detector
    config["scoring"] |= scoring
    run_in_process(config, [str(layout.metrics("b"))])
    assert text in command("gate", "--real-flagged", 0.95, "--fakes-passed", 0.95, code=code)
