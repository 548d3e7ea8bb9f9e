"""Detectors that each use one known cue, and the probes that must find it."""

import os
import shutil
from math import nan
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest

from spoofbench.config.load import parse_config
from spoofbench.config.scoring import Scoring
from spoofbench.degrade.suites.probes_1 import EDITS, PROBES_1
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.profile_plots import against_stoi
from spoofbench.report.results import load_results
from spoofbench.report.sections.probes import findings_of, probe_verdict, probes
from spoofbench.scoring.evaluate.probe_findings import Finding, strongest_first, verdict
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.read.stored import read_metrics
from support import one_cue
from support.report_pages import RATE, Page, burst, write_corpus
from support.runs import run_in_process, run_workflow

CAUGHT_BY = {
    "silence": {"probe_silence_before", "probe_no_silence"},
    "level": {"probe_quieter", "probe_louder"},
    "band": {"probe_band_2000_3000hz"},
}


def clip(rng, is_real):
    """A real clip starts later, is louder, and has a faint tone at 2,500 Hz."""
    lead = rng.uniform(0.2, 0.26) if is_real else rng.uniform(0.06, 0.1)
    level = rng.uniform(0.066, 0.072) if is_real else rng.uniform(0.046, 0.05)
    sound = burst(rng, lead + 0.45, lead, 0.05, level)
    tone = np.sin(2 * np.pi * 2500 * np.arange(len(sound)) / RATE) * (sound != 0)
    return sound + is_real * 0.2 * level * tone


def controls():
    rng = np.random.default_rng(0)
    rows = [
        {"audio": clip(rng, label == "bonafide"), "label": label, "speaker": f"s{speaker}"}
        for speaker in range(8)
        for label in ("bonafide", "spoof")
    ]
    shutil.copy(one_cue.__file__, ".")
    detectors = [
        {"name": cue, "python": "one_cue.py:load", "arguments": {"cue": cue}, "threshold": at}
        | {"higher_is": "bonafide"}
        for cue, at in one_cue.THRESHOLDS.items()
    ]
    conditions = [{"gain": {"gain_db": -1}}, {"suite": "probes_1"}]
    return {
        "benchmarks": [{"name": "b", "corpus": write_corpus(rows), "conditions": conditions}],
        "detectors": detectors,
        "scoring": {"bootstrap": 200},
        "report": {"figures": False},
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, start = tmp_path_factory.mktemp("controls"), Path.cwd()
    os.chdir(folder)
    try:
        run_workflow(folder, config := controls())
    finally:
        os.chdir(start)
    return folder, config


@pytest.fixture
def results(finished, monkeypatch):
    monkeypatch.chdir(finished[0])
    config = parse_config(finished[1])
    return load_results(config.benchmarks[0], config.detectors, ["test"])


def test_each_control_is_caught_by_its_probes_and_by_no_other(results):
    for system in results.systems:
        findings = findings_of(results, system)
        assert len(findings) == len(PROBES_1.kinds)
        caught = {name for name, each in findings.items() if strongest_first([each])}
        assert caught == CAUGHT_BY[system.label]
        assert all(findings[name].flips() for name in caught)


def test_the_figures_are_those_of_the_stored_scores(results):
    rows = read_metrics(Path("results/b/metrics.csv")).query("versus == 'clean' and slice == 'all'")
    values = rows.set_index(["detector", "condition", "metric"])["value"]
    labels = pd.read_parquet("manifests/b/test/clean.parquet").set_index("id")["label"]
    for cue, threshold in one_cue.THRESHOLDS.items():
        for condition in ("probe_silence_before", "probe_quieter", "probe_band_2000_3000hz"):
            before, after = (
                pd.read_parquet(f"results/b/scores/{cue}/test/{name}").set_index("id")["score"]
                for name in ("clean", condition)
            )
            flips = (before >= threshold) ^ (after >= threshold)
            passed = ((after >= threshold) * 1 - (before >= threshold)).groupby(labels).mean()
            assert values[cue, condition, "more_fakes_passed"] == passed["spoof"]
            assert values[cue, condition, "more_real_flagged"] == -passed["bonafide"]
            for name, expected in {"flipped": flips, "shift": after - before}.items():
                for label, mean in expected.groupby(labels).mean().items():
                    assert values[cue, condition, f"{name}_{label}"] == pytest.approx(mean)


def test_the_report_says_it_in_words(results):
    text = Page("results/report.html").text
    assert "Adding 0.5 s of silence at the start lets 100 % more of the fakes pass" in text
    assert "Lowering the level by 4 dB flags 100 % more of the real clips" in text
    assert "It responds to 1 of 8 bands, and most to 2,000 to 3,000 Hz" in text
    # No flip among 8 speakers shows little, and the sentence must say how little.
    assert "One could still change up to 36.9 %" in probe_verdict(results, results.systems[2])
    claims = {each.label: Findings(results, each, Scoring()).claims() for each in results.systems}
    moved = "An edit that a listener ignores moves it."
    warned = [name for name in claims if any(claim.brief == moved for claim in claims[name])]
    assert warned == ["silence", "level"]


def test_the_plot_against_stoi_draws_no_probe(results):
    canvas = matplotlib.figure.Figure()
    against_stoi(results, results.systems[:1], Scoring()).draw(canvas)
    assert [text.get_text() for text in canvas.legends[0].get_texts()] == ["clean", "gain"]


def test_probes_change_no_other_figure(finished, workdir):
    shutil.copytree(finished[0], workdir, dirs_exist_ok=True)
    files = [Path("results/b/metrics.csv"), Path("results/b/failures.csv")]
    before = list(map(pd.read_csv, files))
    benchmark = finished[1]["benchmarks"][0]
    config = finished[1] | {"benchmarks": [benchmark | {"conditions": benchmark["conditions"][:1]}]}
    run_in_process(config, list(map(str, files)))
    assert {"worst_eer", "laundered_eer"} <= set(before[0]["metric"])
    for table, file in zip(before, files, strict=True):
        kept = table[~table["condition"].str.startswith("probe_")].reset_index(drop=True)
        pd.testing.assert_frame_equal(kept, pd.read_csv(file), check_dtype=False)


@pytest.mark.slow
def test_the_band_profile_of_another_task_with_folds_at_8_khz(workdir):
    rng = np.random.default_rng(0)
    tone = np.sin(2 * np.pi * 700 * np.arange(8000) / RATE)
    rows = [
        {"audio": burst(rng, 0.5, 0, 0, 0.05) + 0.02 * tone * (word == "yes"), "word": word}
        | {"label": "bonafide", "speaker": f"s{speaker}"}
        for speaker in range(12)
        for word in ("yes", "no")
    ]
    benchmark = {"name": "b", "corpus": write_corpus(rows), "sample_rate": 8000}
    benchmark["conditions"] = [{"suite": "bands_8khz_1"}]
    benchmark["tasks"] = [{"column": "word", "classes": ["yes", "no"], "folds": 3}]
    detector = {"name": "words", "builtin": "mel_linear", "task": "word"}
    run_in_process(config := {"benchmarks": [benchmark], "detectors": [detector]})
    parsed = parse_config(config)
    results = load_results(parsed.benchmarks[0], parsed.detectors, ["test"])
    assert "Accuracy (points)" in list(probes(results))[-1].columns
    finding = findings_of(results, results.systems[0])["probe_band_500_1000hz"]
    assert "Removing 500 to 1,000 Hz gets 50 % more of the clips wrong" in finding.sentence()


def finding(flipped, changed=1.0, **more):
    change = {"clips_changed": Figure(changed, 100), "flipped": flipped, **more}
    return Finding(EDITS["sign"], change, {}, "spoof")


def test_a_clip_at_the_threshold_is_no_finding():
    assert not finding(Figure(0.05, 20, ends=(0.001, 0.25))).flips()
    assert not finding(Figure(0.1, 20)).flips()
    assert finding(Figure(0.1, 100, ends=(0.05, 0.18))).flips()


def test_a_shift_counts_where_no_decision_flips():
    shift = {"shift_spoof": Figure(2, 50, ends=(1, 3)), "clean_score_sd": Figure(4, 100)}
    assert verdict([finding(Figure(0, 100, ends=(0, 0.036)), **shift)]) == (
        "Flipping the sign moves the fakes' scores 2 towards real and changes no decision (these "
        "clips leave up to 3.6 % open)."
    )


def test_an_edit_that_alters_no_clip_and_a_run_without_intervals_give_no_comfort():
    idle = finding(Figure(0, 100, ends=(0, 0.036)), changed=0)
    assert "tests nothing here" in idle.sentence() and not verdict([idle])
    assert "no interval" in verdict([finding(Figure(0, 100, ends=(nan, nan)))])
