"""`spoofbench compare` on the folders of two runs."""

import json
import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spoofbench.cli import main
from spoofbench.store import layout
from support.report_pages import RATE, burst
from support.three_benchmarks import (
    CONFIG,
    GAPS,
    RUNNERS,
    SCORES,
    TEST,
    direct_eer,
    finished_run,
    in_process,
    read,
    write_scores,
)


@pytest.fixture(scope="module", params=RUNNERS)
def run(tmp_path_factory, request):
    return finished_run(tmp_path_factory.mktemp("run"), request.param)


@pytest.fixture(scope="module")
def later(run, tmp_path_factory):
    """In benchmark `two`: a clip is recorded anew, `strong` breaks in one condition, and another
    condition keeps its name with other noise."""
    folder, config = tmp_path_factory.mktemp("later") / "run", deepcopy(CONFIG)
    shutil.copytree(run, folder)
    soundfile.write(folder / "two000.wav", burst(np.random.default_rng(1), 0.2), RATE, "PCM_16")
    config["benchmarks"], config["report"] = config["benchmarks"][1:2], {}
    config["benchmarks"][0]["conditions"] = [
        {"noise": {"source": "white", "snr_db": 20}},
        {"name": "white_snr_0db", "noise": {"source": "white", "snr_db": 1}},
    ]
    scores = SCORES.copy()
    scores.loc[scores["condition"] == "white_snr_20db", "strong"] = -scores["weak"]
    write_scores(folder, scores)
    shutil.rmtree(folder / layout.work("two") / "imports")
    (folder / layout.lock("two")).unlink()
    in_process(folder, config, "scores")
    return folder


@pytest.fixture
def compare(capsys):
    def compare(first, second, words, code=0):
        assert main(["compare", str(first), str(second), *words.split()]) == code
        out, error = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + error

    return compare


def test_compare_pairs_only_equal_clips(run, later, compare):
    result = compare(run, later, "--benchmark two --json")
    (step,) = (each for each in result["settings"] if each["setting"].startswith("conditions"))
    assert [*step.values()] == ["two", "conditions.white_snr_0db.chain.0.noise.snr_db", 0, 1]
    assert [each["n_equal"] for each in result["samples"]] == [47, 0, 47]
    assert result["samples"][0]["differences"] == ["1 clips come from other speech: two000"]
    worse, at_threshold = (each for each in result["figures"] if each["verdict"] != "same")
    assert (at_threshold["metric"], at_threshold["verdict"]) == ("balanced_accuracy", "worse")
    clips = TEST.query("benchmark == 'two' and condition == 'white_snr_20db' and id != 'two000'")
    expected = direct_eer(clips), direct_eer(clips.assign(strong=-clips["weak"]))
    assert (worse["a"], worse["b"]) == pytest.approx(expected)
    assert (worse["detector"], worse["n"], worse["verdict"]) == ("strong", 47, "worse")
    assert len(result["uncompared"]) == len(GAPS)
    # The clip with other samples is one of 24 in its class, and B may be wrong on it.
    same = next(each for each in result["figures"] if each["verdict"] == "same")
    assert same["could_miss"] == same["unscored"] == pytest.approx(1 / 24)


@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        ("", 3, "Regression: 2 of"),
        ("--condition clean", 0, "Samples: equal in 0 of 1"),
        ("--condition white_snr_20db --tolerance 80", 0, "undecided"),
        ("--condition white_snr_20db --bootstrap 20", 3, "Drawing 80 resamples"),
        ("--condition white_snr_0db", 1, "no clip has equal samples"),
        ("--condition white_snr_20db --bootstrap 0", 1, "no interval"),
        ("--condition white_snr_20db --detector negated=strong", 3, "negated -> strong"),
        ("--detector strong=absent", 1, "lacks the detector 'absent'"),
    ],
)
def test_compare_as_a_gate(run, later, compare, words, code, text):
    assert text in compare(run, later, f"--benchmark two --fail-on-regression {words}", code)


def test_an_improvement_passes(run, later, compare):
    text = compare(later, run, "--condition white_snr_20db --fail-on-regression --benchmark two")
    assert "  better\n" in text
    assert "detectors.strong.files: other content in given/strong-two-test-white_snr_20db" in text


def test_a_figure_that_only_the_first_run_has_does_not_pass(run, compare, tmp_path):
    config, decides = deepcopy(CONFIG), shutil.copytree(run, tmp_path / "run")
    config["detectors"][1]["threshold"] = 1.5
    in_process(decides, config, "scores")
    words = "--benchmark two --condition clean --detector weak --fail-on-regression"
    assert "two/clean, weak: only 'eer' can be taken" in compare(decides, run, words, code=1)
    assert "Not compared" not in compare(run, decides, words)


def test_compare_refuses_scores_that_are_not_the_runs_own(run, later, compare, tmp_path):
    shutil.copytree(later, tmp_path / "run")
    shard = layout.scores("two", "strong", "test", "white_snr_20db", layout.IMPORTED)
    shutil.copy(run / shard, tmp_path / "run" / shard)
    assert "is out of date" in compare(run, tmp_path / "run", "--benchmark two", code=1)


def test_compare_reads_a_run_of_release_1(compare):
    stored = Path(__file__).parents[1] / "releases" / "1"
    figures = compare(stored, stored, "--benchmark hybrid --json")["figures"]
    then = read(stored, layout.metrics("hybrid"), "metric == 'eer' and slice == 'all'")
    assert [each["a"] for each in figures] == pytest.approx(then["value"].tolist())
