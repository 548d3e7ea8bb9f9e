"""The first page's sentences on one detector, against figures that are written out here."""

from dataclasses import replace
from math import nan

import pytest

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.scoring import Scoring
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.results import Lookup
from support.metrics_stage import detector
from support.written_figures import CLEAN, QUIET, results_of, row, said, system

pytestmark = pytest.mark.usefixtures("workdir")


def test_a_rate_of_zero_without_an_interval_gets_no_bound():
    assert "passes 0.0 % of fakes." in said({CLEAN: {"eer": row(0.1), "fakes_passed": row(0)}})


def test_without_intervals_only_the_notes_on_its_own_split_count():
    rows = {CLEAN: {"eer": row(0.17)}}
    assert "chance" not in said(rows, chance=["dev/clean", "test/clean, trained on c"])
    assert "chance" in said(rows, chance=["dev/clean", "test/clean"])
    assert "chance" in said(rows, chance=["test/clean, fold 1"])
    assert "worse than chance" in said({CLEAN: {"eer": row(1)}})


def test_only_a_detector_that_works_on_clean_speech_is_said_not_to_break():
    def at(clean):
        return said({QUIET: {"eer": row(0.48, 0.4, 0.56)}} | clean)

    assert "No condition is shown to break it" in at({CLEAN: {"eer": row(0.4, 0.35, 0.45)}})
    assert "break" not in at({CLEAN: {"eer": row(1, 0.96, 1)}})
    assert "break" not in at({}) and "Its worst EER is 48.0 %, in 'Quiet'." in at({})
    assert "break" not in at({CLEAN: {"n_declined_spoof": row(60)}})


def test_a_wide_interval_does_not_make_an_eer_of_18_percent_chance():
    text = said({CLEAN: {"eer": row(0.18, 0.006, 0.74)}})
    assert "It is not shown to beat chance: its clean EER is 18.0 %." in text


@pytest.mark.parametrize(("laundered", "is_said"), [(0.23, True), (1, False)])
def test_laundering_does_not_hide_a_condition_that_passes_more_fakes(laundered, is_said):
    rows = {
        CLEAN: {"eer": row(0.01, 0, 0.05), "fakes_passed": row(0.01)},
        QUIET: {"fakes_passed": row(1)},
        QUIET._replace(versus="clean"): {"fakes_passed": row(0.99, 0.9, 1)},
        Lookup("all"): {"laundered_fakes_passed": row(laundered)},
    }
    text = said(rows, "brief", laundering=["test/clean"])
    assert ("Passes 100.0 % of fakes in 'Quiet'" in text) == is_said
    assert "Laundered" in text
    assert "Laundered" not in said(rows, "brief", laundering=["test/clean, trained on b:one"])


def test_a_detector_that_skips_clips_is_said_to():
    rows = {CLEAN: {"eer": row(0, 0, 0.05)}, QUIET: {"eer": row(0, 0, 0.05)}}
    audit = {"splits": {"test": {"clips": 200}}}
    brief = said(rows, "brief", audit=audit, missing=[""])
    assert "Scored only 100 of 200 clips in 'Clean'." in brief
    assert "only" not in said(rows, audit=audit)


def test_an_edit_that_moves_one_model_is_not_held_against_the_detectors_others():
    def briefs(flipped):
        change = {"clips_changed": row(1), "flipped_spoof": row(flipped, flipped / 2, 0.6)}
        one = system({CLEAN: {"eer": row(0.1)}, Lookup("probe_sign", versus="clean"): change})
        probed = Benchmark(
            name="b", corpus={"kind": "synthetic"}, conditions=[{"suite": "probes_1"}]
        )
        results = replace(results_of(one), benchmark=probed)
        return [claim.brief for claim in Findings(results, one, Scoring()).claims()]

    assert "An edit that a listener ignores moves it." in briefs(0.5)
    assert "An edit that a listener ignores moves it." not in briefs(0)


@pytest.mark.parametrize(("passed", "is_said"), [(row(0.7, 0.6, 0.8), True), (row(0.1), False)])
def test_a_crowded_page_keeps_a_threshold_that_passes_most_clean_fakes(passed, is_said):
    rows = {CLEAN: {"eer": row(0.07, 0.03, 0.12), "real_flagged": row(0), "fakes_passed": passed}}
    assert ("of fakes in 'Clean'." in said(rows, "brief")) == is_said
    assert ("of fakes in 'Clean'." in said({CLEAN: {"fakes_passed": passed}}, "brief")) == is_said


@pytest.mark.parametrize(
    ("accuracy", "verdict"),
    [(row(0.47, 0.32, 0.65), "not shown to beat chance"), (row(0.1, 0, 0.2), "worse than chance")],
)
def test_a_detector_that_gives_labels_is_compared_with_chance(accuracy, verdict):
    rows = {
        CLEAN: {"balanced_accuracy": accuracy, "fakes_passed": row(0.5)},
        QUIET: {"fakes_passed": row(0.8)},
        QUIET._replace(versus="clean"): {"fakes_passed": row(0.3, 0.2, 0.4)},
    }
    assert f"It is {verdict}: its clean balanced accuracy" in said(rows)
    assert "break" not in said(rows)


def test_good_clip_scores_do_not_hide_how_it_locates_fakes():
    def at(**located):
        return said({CLEAN: {"eer": row(0.01, 0, 0.05)} | located}, "brief")

    assert "Not shown to beat chance at locating fakes." in at(range_eer=row(0.49, 0.45, 0.53))
    assert "Clean range EER 30.0 %." in at(range_eer=row(0.3, 0.2, 0.4), segment_f1=row(0.6))
    assert "Clean range EER 0 %, but may be up to 22.0 %." in at(range_eer=row(0, 0, 0.22))
    assert "Clean segment F1 60.0 %." in at(segment_f1=row(0.6))
    assert "no EER" not in said({CLEAN: {"segment_f1": row(0.6)}})


def test_a_condition_that_breaks_only_localisation_is_a_break():
    rows = {
        CLEAN: {"eer": row(0.01, 0, 0.05), "range_eer": row(0.02, 0.01, 0.05)},
        QUIET: {"eer": row(0.01, 0, 0.05), "range_eer": row(0.46, 0.4, 0.5)},
        QUIET._replace(versus="clean"): {"range_eer": row(0.44, 0.4, 0.5)},
    }
    assert "Breaks in 'Quiet'. Range EER 46.0 % in 'Quiet'." in said(rows, "brief")


@pytest.mark.parametrize(
    ("clips", "eer", "verdict"),
    [
        ((9, 9, 9, 9), row(0.1, 0.05, 0.2), ""),
        ((9, 9, 9, 0), row(0.1, 0.05, 0.2), "its clean balanced accuracy is 35.0 %"),
        ((9, 9, 9, 9), row(0.48, 0.4, 0.6), "its clean EER is 48.0 %"),
    ],
)
def test_a_classifier_is_compared_with_a_guess_among_the_classes_that_occur(clips, eer, verdict):
    figures = {f"f1:c{at}": row(0.4)._replace(n=n) for at, n in enumerate(clips)}
    figures |= {"accuracy": row(0.9), "balanced_accuracy": row(0.35, 0.3, 0.4), "eer": eer}
    one = replace(system({CLEAN: figures}), detector=detector(task="hsad"))
    claims = Findings(results_of(one), one, Scoring()).claims()
    expected = [f"It is not shown to beat chance: {verdict}."] if verdict else []
    assert [claim.text for claim in claims if claim.is_alarm] == expected


def test_a_class_that_a_good_classifier_does_not_find_is_named():
    # A guess finds a quarter of 10 hybrids and calls a quarter of 310 clips so: an F1 of 5.7 %.
    def at(hybrid):
        figures = {f"f1:{name}": row(0.9, 0.8, 1) for name in ("human", "cloned", "generated")}
        figures |= {"f1:hybrid": hybrid._replace(n=10), "balanced_accuracy": row(0.7, 0.6, 0.8)}
        return said({CLEAN: figures}, "brief")

    for hybrid in (row(0), row(0.2, 0.05, 0.4)):
        assert "Its F1 is not shown to beat chance for 'hybrid'." in at(hybrid)
    assert "chance" not in at(row(0.2, 0.06, 0.4))


def test_a_class_with_an_undefined_f1_is_not_shown_to_be_found():
    rows = {CLEAN: {"f1:a": row(0.9), "f1:b": row(0.9), "f1:c": row(nan)}}
    assert "Its F1 is not shown to beat chance for 'c'." in said(rows)


@pytest.mark.parametrize(("unseen", "is_alarm"), [(0.45, True), (0.06, False)])
def test_a_model_that_learnt_from_all_groups_is_shown_with_its_worst_on_an_unseen_one(
    unseen, is_alarm
):
    whole = system({})

    def model(trained_on, **eers):
        rows = {Lookup("clean", "held_out", name): {"eer": row(at)} for name, at in eers.items()}
        return replace(whole, trained_on=trained_on, rows=rows | {CLEAN: {"eer": row(0.1)}})

    models = [
        model("b", tts=0.01, vc=0.04),
        model("b:tts", tts=0.9, vc=unseen),
        model("b:vc", tts=0.05, vc=0.01),
    ]
    of_all, *of_groups = (
        [c for c in Findings(results_of(*models), each, Scoring()).claims() if "alone" in c.text]
        for each in models
    )
    text = f"Trained on 'tts' alone, its EER on 'vc' is {100 * unseen:.1f} %, against 4.0 % if"
    assert [(c.text.startswith(text), c.is_alarm) for c in of_all] == [(True, is_alarm)]
    assert of_groups == [[], []]
