"""Single sentences of the first page, against figures that are written out here."""

from dataclasses import replace
from math import nan

import pytest

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.scoring import Scoring
from spoofbench.report.doubts import doubts_of
from spoofbench.report.first_page import comparison
from spoofbench.report.first_page.answers import FirstPage
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.first_page.limits import limits
from spoofbench.report.first_page.overview import errors_table
from spoofbench.report.results import BenchmarkResults, Lookup, Row, System
from spoofbench.report.sections.generalisation import generalisation
from spoofbench.scoring.evaluate.evaluation import Evaluation, Note
from support.metrics_stage import detector

CLEAN, QUIET = Lookup("clean"), Lookup("quiet")
BENCHMARK = Benchmark(
    name="b",
    corpus={"kind": "table", "path": "t.csv"},
    conditions=["clean", {"name": "quiet", "chain": [{"gain": {"gain_db": -6}}]}],
)
pytestmark = pytest.mark.usefixtures("workdir")


def row(value, low=nan, high=nan, which=""):
    return Row(value, low, high, 100, which, nan, nan)


def system(rows, name="d"):
    conditions = [place.condition for place in (CLEAN, QUIET) if place in rows]
    return System(detector().model_copy(update={"name": name}), "", "test", name, rows, conditions)


def results_of(*systems, audit=None, **notes):
    """`notes` has the places of each topic's note."""
    found = [Note("d", "warning", "", at, topic) for topic in notes for at in notes[topic]]
    notes = Evaluation(notes=found).merged_notes()
    return BenchmarkResults(BENCHMARK, list(systems), [], notes, {"stoi": {}}, audit, [])


def said(rows, wording="text", **notes):
    claims = Findings(results_of(one := system(rows), **notes), one, Scoring()).claims()
    return " ".join(getattr(claim, wording) for claim in claims)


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


def test_a_gap_between_two_groups_does_not_blame_a_third_of_one_clip():
    groups = {"tiny": row(1, 0.025, 1), "north": row(0.7, 0.55, 0.82), "south": row(0, 0, 0.07)}
    rows = {Lookup("clean", "accent", name): {"real_flagged": at} for name, at in groups.items()}
    rows |= {
        CLEAN: {"eer": row(0.01, 0, 0.05), "real_flagged": row(0.6, 0.5, 0.7)},
        Lookup("clean", "worst", "accent"): {"worst_real_flagged": row(1, 0.52, 1, "tiny")},
        Lookup("clean", "gap", "accent"): {"real_flagged_gap": row(0.7, 0.5, 0.8)},
    }
    assert "It wrongs accent 'north' most, flagging 70.0 %" in said(rows)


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


def compared(gap):
    """The sentences on a perfect detector, two poor ones, and one that gives only labels."""
    poor = {CLEAN: {"eer": row(0.2, 0.1, 0.3)}, CLEAN._replace(versus="detector:a"): {"eer": gap}}
    baseline = {"target": "spoof", "eer": 0.5, "interval": (0.4, 0.6), "without_traits": {}}
    results = results_of(
        system({CLEAN: {"eer": row(0, 0, 0.04)}}, "a"),
        *(system(poor, name) for name in "bc"),
        system({CLEAN: {"balanced_accuracy": row(0.5)}}, "labels"),
        audit={"splits": {"test": {"baselines": [baseline]}}},
    )
    claims = (*comparison.which_is_better(results), *comparison.against_shortcuts(results))
    return [claim.text for claim in claims]


def test_a_detector_without_an_eer_is_neither_beaten_nor_said_to_beat_the_baseline():
    assert compared(row(0.2, 0.1, 0.3)) == [
        "By clean EER, a beats b and c.",
        "All but labels are shown to beat the shortcut baseline (50.0 % EER).",
    ]


def test_without_intervals_the_clips_are_not_said_to_be_too_few():
    assert not any("cannot tell" in text for text in compared(row(0.2)))


def test_the_audit_is_not_said_to_find_every_strong_leak():
    balance = {"label": {"bonafide": 50, "spoof": 50}}
    audit = {"splits": {"test": {"balance": balance, "speakers": 0, "weakest_leak_eer": 0.3}}}
    *_, claim = limits(results_of(audit=audit))
    assert claim.text == (
        "The audit may miss leaks weaker than 30 % EER, in a small attack, or of other kinds."
    )


def test_a_detector_that_skips_clips_is_said_to():
    rows = {CLEAN: {"eer": row(0, 0, 0.05)}, QUIET: {"eer": row(0, 0, 0.05)}}
    audit = {"splits": {"test": {"clips": 200}}}
    brief = said(rows, "brief", audit=audit, missing=[""])
    assert "Scored only 100 of 200 clips in 'Clean'." in brief
    assert "only" not in said(rows, audit=audit)


def test_the_limits_are_of_the_test_split_if_any_detector_scored_it():
    sizes = {"dev": 500, "test": 10}
    balances = {split: {"label": {"bonafide": n, "spoof": n}} for split, n in sizes.items()}
    audit = {"splits": {split: {"balance": at, "speakers": 0} for split, at in balances.items()}}
    on_test = system({CLEAN: {"eer": row(0)}})
    claim, *_ = limits(results_of(replace(on_test, split="dev"), on_test, audit=audit))
    assert claim.text.startswith("The test split's 10 real clips")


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


def test_one_of_several_tied_attacks_is_not_called_the_hardest():
    def at(*rates):
        rows = {
            Lookup("clean", "attack", f"A{n}"): {"fakes_passed": row(r)}
            for n, r in enumerate(rates)
        }
        rows[Lookup("clean", "worst", "attack")] = {"worst_fakes_passed": row(0.5, which="A0")}
        return said({CLEAN: {"eer": row(0.1), "fakes_passed": row(0.1)}} | rows)

    assert "Attack 'A0' passes most often (50.0 %)." in at(0.5, 0.1, 0.1)
    assert "2 attacks, such as 'A0', pass most often (50.0 %)." in at(0.5, 0.1, 0.5)


def test_a_warning_shows_where_it_applies_without_being_opened():
    def about(*places):
        found = [Note("d", "warning", "Declined.", at, "declined", "busy; short") for at in places]
        results = results_of(system({}), audit={"findings": [], "notes": [], "banks": {}})
        (doubt,) = doubts_of([replace(results, notes=Evaluation(notes=found).merged_notes())])
        return doubt.shown().about

    assert about("test/quiet") == "b, d, test/quiet"
    assert about("test/quiet", "test/loud") == "b, d, test/quiet and 1 more"


def test_models_whose_names_hold_commas_can_be_told_apart():
    baseline = {"target": "spoof", "eer": 0.5, "interval": (0.4, 0.6), "without_traits": {}}
    eers = {"a": row(0, 0, 0.1), "b": row(0.5), "b, trained on c": row(0.5)}
    systems = (system({CLEAN: {"eer": eer}}, name) for name, eer in eers.items())
    results = results_of(*systems, audit={"splits": {"test": {"baselines": [baseline]}}})
    (claim,) = comparison.against_shortcuts(results)
    assert claim.text.startswith("All but b and b (trained on c) are")


def test_a_band_limit_on_the_clean_clips_is_a_limit():
    balance = {"label": {"bonafide": 50, "spoof": 50}}
    results = results_of(audit={"splits": {"test": {"balance": balance, "speakers": 0}}})
    fair = Benchmark(name="b", corpus=BENCHMARK.corpus, prepare="fair")
    assert not any("low-passed" in claim.text for claim in limits(replace(results, benchmark=fair)))
    narrow = Benchmark(
        name="b", corpus=BENCHMARK.corpus, prepare=[{"band_limit": {"cutoff_hz": 3500}}]
    )
    briefs = [claim.brief for claim in limits(replace(results, benchmark=narrow))]
    assert "Even the clean clips were low-passed at 3.5 kHz, by 'prepare'." in briefs


@pytest.mark.parametrize(("passed", "is_said"), [(row(0.7, 0.6, 0.8), True), (row(0.1), False)])
def test_a_crowded_page_keeps_a_threshold_that_passes_most_clean_fakes(passed, is_said):
    rows = {CLEAN: {"eer": row(0.07, 0.03, 0.12), "real_flagged": row(0), "fakes_passed": passed}}
    assert ("of fakes in 'Clean'." in said(rows, "brief")) == is_said
    assert ("of fakes in 'Clean'." in said({CLEAN: {"fakes_passed": passed}}, "brief")) == is_said


def test_a_verdict_says_when_the_winner_scored_fewer_clips():
    picky = system({CLEAN: {"eer": row(0.05)._replace(n=60)}}, "a")
    gap = {CLEAN._replace(versus="detector:a"): {"eer": row(0.25, 0.1, 0.4)}}
    results = results_of(picky, system({CLEAN: {"eer": row(0.3)}} | gap, "b"))
    (claim,) = comparison.which_is_better(results)
    assert claim.brief == "By clean EER on different clips, a beats b."


def test_groups_with_one_value_are_not_taken_for_a_comparison():
    audit = {"splits": {"test": {"balance": {"label": {"bonafide": 50}}, "speakers": 0}}}
    results = results_of(system({CLEAN: {"real_flagged": row(0.1)}}), audit=audit)
    grouped = replace(results, benchmark=BENCHMARK.model_copy(update={"groups": ["accent"]}))
    assert any("no 'groups' were compared" in claim.text for claim in limits(grouped))


def attacks(**rates):
    rows = {Lookup("clean", "attack", name): {"fakes_passed": at} for name, at in rates.items()}
    name = max(rates, key=lambda each: rates[each].value)
    worst = rates[name]._replace(which=name, low=max(each.low for each in rates.values()))
    rows[Lookup("clean", "worst", "attack")] = {"worst_fakes_passed": worst}
    return rows | {CLEAN: {"eer": row(0.07, 0.04, 0.1), "fakes_passed": row(0.08, 0.05, 0.13)}}


def test_an_attack_that_passes_is_a_warning_though_the_pooled_errors_are_low():
    def alarms(**rates):
        claims = Findings(results_of(one := system(attacks(**rates))), one, Scoring()).claims()
        return [claim.brief for claim in claims if claim.is_alarm]

    assert alarms(A0=row(0, 0, 0.2), A1=row(1, 0.8, 1)) == ["Passes 100.0 % of attack 'A1'."]
    assert alarms(A0=row(1, 0.03, 1), A1=row(0.9, 0.7, 1)) == ["Passes 90.0 % of attack 'A1'."]
    assert not alarms(A0=row(0, 0, 0.2), A1=row(0.5, 0.05, 0.9))
    assert not alarms(A0=row(0.04, 0.03, 0.05), A1=row(0.12, 0.11, 0.13))


def test_an_attack_with_no_score_is_named_and_is_not_said_to_be_covered():
    balance = {"label": {"bonafide": 100, "spoof": 150}, "attack": {"-": 100, "A0": 100, "A1": 50}}
    audit = {"splits": {"test": {"clips": 250, "balance": balance, "speakers": 0}}}
    rows = attacks(A0=row(0.08, 0.05, 0.13))
    assert "and none of attack A1." in said(rows, "brief", audit=audit, missing=[""])
    _, covered, *_ = limits(results_of(system(rows), audit=audit))
    assert covered.text.startswith("The whole split covers 2 attacks")


def test_a_hybrid_of_two_attacks_is_no_third_attack():
    balance = {"label": {"spoof": 3}, "attack": {"a": 1, "a+b": 1, "b": 1}}
    results = results_of(audit={"splits": {"test": {"balance": balance, "speakers": 0}}})
    spliced = replace(results, benchmark=BENCHMARK.model_copy(update={"hybrids": True}))
    assert any(claim.text.startswith("They cover 2 attacks") for claim in limits(spliced))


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


def test_only_the_rival_that_scored_fewer_clips_is_compared_on_different_clips():
    gap = {CLEAN._replace(versus="detector:a"): {"eer": row(0.25, 0.1, 0.4)}}
    rivals = (
        system({CLEAN: {"eer": row(0.3)._replace(n=n)}} | gap, name)
        for name, n in (("b", 60), ("c", 100))
    )
    results = results_of(system({CLEAN: {"eer": row(0.05)}}, "a"), *rivals)
    assert [claim.text for claim in comparison.which_is_better(results)] == [
        "By clean EER, a beats c.",
        "By clean EER on different clips, a beats b.",
    ]


def test_a_mean_that_leaves_a_condition_out_says_so():
    whole, gap = Lookup("all"), {"mean_eer": row(0.1, 0.05, 0.2)}
    full = system({CLEAN: {}, QUIET: {}, whole: {"mean_eer": row(0)}}, "a")
    rows = {CLEAN: {}, whole: {"mean_eer": row(0.1)}, whole._replace(versus="detector:a"): gap}
    (claim,) = comparison.which_is_better(results_of(full, system(rows, "b")))
    assert claim.text == "By mean EER over the shared conditions, a beats b."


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


@pytest.mark.parametrize(
    ("column", "words"), [("pattern", "pattern"), ("language", "fakes with language")]
)
def test_a_slice_of_any_column_that_passes_is_a_warning(column, words):
    rows = attacks(a=row(0, 0, 0.2), b=row(1, 0.8, 1))
    names = {"attack": column}
    rows = {Lookup(*(names.get(part, part) for part in at)): each for at, each in rows.items()}
    assert f"Passes 100.0 % of {words} 'b'." in said(rows, "brief")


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


def test_a_mean_over_folds_stands_with_its_interval():
    rows = {
        CLEAN._replace(fold="mean"): {"eer": row(0, 0, 0.3)},
        CLEAN._replace(fold="std"): {"eer": row(0)},
    }
    table = errors_table([("d", None, replace(system(rows), conditions=["clean"]))], False)
    assert str(table.rows[0][1]) == "0.0 [0.0, 30.0]"


def test_scores_in_a_task_of_the_user_are_compared_by_their_eer():
    gap = {CLEAN._replace(versus="detector:a"): {"eer": row(0.2, 0.1, 0.3)}}
    a, b = system({CLEAN: {"eer": row(0.1)}}, "a"), system({CLEAN: {"eer": row(0.3)}} | gap, "b")
    for each in (a, b):
        each.detector = detector(each.label, task="folded")
    claims = comparison.which_is_better(results_of(a, b))
    assert [claim.text for claim in claims] == ["By clean EER, a beats b."]
    (matrix,) = generalisation([results_of(replace(a, trained_on="c"))], [a.detector])
    assert matrix.rows[0][1].value == 0.1


def test_a_model_that_is_tested_on_two_benchmarks_is_named_with_each():
    here = system({CLEAN: {"eer": row(0.1)}})
    there = results_of(replace(here, label="d, trained on b"))
    there = replace(there, benchmark=BENCHMARK.model_copy(update={"name": "c"}))
    subjects = FirstPage([results_of(here), there], None, Scoring()).subjects
    assert [name for name, _, _ in subjects] == ["d on b", "d, trained on b on c"]
