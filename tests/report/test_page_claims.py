"""The first page's comparisons, limits and labels, against figures that are written out here."""

from dataclasses import replace

import pytest

from spoofbench.config.benchmark import Benchmark
from spoofbench.config.scoring import Scoring
from spoofbench.report.doubts import doubts_of
from spoofbench.report.first_page import comparison
from spoofbench.report.first_page.answers import FirstPage
from spoofbench.report.first_page.limits import limits
from spoofbench.report.first_page.overview import errors_table
from spoofbench.report.results import Lookup
from spoofbench.report.sections.generalisation import generalisation
from spoofbench.scoring.evaluate.evaluation import Evaluation, Note
from support.metrics_stage import detector
from support.written_figures import BENCHMARK, CLEAN, QUIET, attacks, results_of, row, said, system

pytestmark = pytest.mark.usefixtures("workdir")


def audited(balance, **further):
    """A split's entry in the audit. Its speakers are unknown, unless `further` counts them."""
    return {"balance": balance, "speakers": 0, "bonafide_speakers": 0, **further}


def compared(gap, **notes):
    """The sentences on a perfect detector, two poor ones, and one that gives only labels."""
    poor = {CLEAN: {"eer": row(0.2, 0.1, 0.3)}, CLEAN._replace(versus="detector:a"): {"eer": gap}}
    baseline = {"target": "spoof", "eer": 0.5, "interval": (0.4, 0.6), "without_traits": {}}
    results = results_of(
        system({CLEAN: {"eer": row(0, 0, 0.04)}}, "a"),
        *(system(poor, name) for name in "bc"),
        system({CLEAN: {"balanced_accuracy": row(0.5)}}, "labels"),
        audit={"splits": {"test": {"baselines": [baseline]}}},
        **notes,
    )
    claims = (*comparison.which_is_better(results), *comparison.against_shortcuts(results))
    return [claim.text for claim in claims]


def test_a_detector_without_an_eer_is_neither_beaten_nor_said_to_beat_the_baseline():
    assert compared(row(0.2, 0.1, 0.3)) == [
        "By clean EER, a beats b and c.",
        "All but labels are shown to beat the shortcut baseline (50.0 % EER).",
    ]


@pytest.mark.parametrize(("split", "scope"), [("test", " on these speakers"), ("dev", "")])
def test_a_win_over_resampled_clips_is_said_to_hold_for_these_speakers(split, scope):
    text = compared(row(0.2, 0.1, 0.3), clips_resampled=[split])[0]
    assert text == f"By clean EER, a beats b and c{scope}."


def test_a_detector_without_any_figure_is_named_even_on_a_crowded_page():
    balance = {"label": {"bonafide": 50, "spoof": 50}}
    audit = {"splits": {"test": audited(balance)}}
    for name, is_said in (("other", True), ("d", False)):
        results = results_of(system({}, name), audit=audit, absent=["test/clean"])
        briefs = [claim.brief for claim in limits(results)]
        assert ("There are no figures for d." in briefs) == is_said


@pytest.mark.parametrize(("speakers", "real"), [(0, 0), (8, 0), (3, 3)])
def test_unknown_speakers_are_a_limit_even_on_a_crowded_page(speakers, real):
    balance = {"label": {"bonafide": 50, "spoof": 50}}
    audit = {"splits": {"test": audited(balance, speakers=speakers, bonafide_speakers=real)}}
    claims = limits(results_of(system({}), audit=audit, clips_resampled=["test"]))
    assert any("Speakers are unknown" in claim.brief for claim in claims) == (not real)


def test_without_intervals_the_clips_are_not_said_to_be_too_few():
    assert not any("cannot tell" in text for text in compared(row(0.2)))


def test_the_audit_is_not_said_to_find_every_strong_leak():
    balance = {"label": {"bonafide": 50, "spoof": 50}}
    audit = {"splits": {"test": audited(balance, weakest_leak_eer=0.3)}}
    *_, claim = limits(results_of(audit=audit))
    assert claim.text == (
        "The audit may miss leaks weaker than 30 % EER, in a small attack, or of other kinds."
    )


def test_the_limits_are_of_the_test_split_if_any_detector_scored_it():
    sizes = {"dev": 500, "test": 10}
    balances = {split: {"label": {"bonafide": n, "spoof": n}} for split, n in sizes.items()}
    audit = {"splits": {split: audited(at) for split, at in balances.items()}}
    on_test = system({CLEAN: {"eer": row(0)}})
    claim, *_ = limits(results_of(replace(on_test, split="dev"), on_test, audit=audit))
    assert claim.text.startswith("The test split's 10 real clips")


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
    results = results_of(audit={"splits": {"test": audited(balance)}})
    fair = Benchmark(name="b", corpus=BENCHMARK.corpus, prepare="fair")
    assert not any("low-passed" in claim.text for claim in limits(replace(results, benchmark=fair)))
    narrow = Benchmark(
        name="b", corpus=BENCHMARK.corpus, prepare=[{"band_limit": {"cutoff_hz": 3500}}]
    )
    briefs = [claim.brief for claim in limits(replace(results, benchmark=narrow))]
    assert "Even the clean clips were low-passed at 3.5 kHz, by 'prepare'." in briefs


def test_a_verdict_says_when_the_winner_scored_fewer_clips():
    picky = system({CLEAN: {"eer": row(0.05)._replace(n=60)}}, "a")
    gap = {CLEAN._replace(versus="detector:a"): {"eer": row(0.25, 0.1, 0.4)}}
    results = results_of(picky, system({CLEAN: {"eer": row(0.3)}} | gap, "b"))
    (claim,) = comparison.which_is_better(results)
    assert claim.brief == "By clean EER on different clips, a beats b."


def test_groups_with_one_value_are_not_taken_for_a_comparison():
    audit = {"splits": {"test": audited({"label": {"bonafide": 50}})}}
    results = results_of(system({CLEAN: {"real_flagged": row(0.1)}}), audit=audit)
    grouped = replace(results, benchmark=BENCHMARK.model_copy(update={"groups": ["accent"]}))
    assert any("no 'groups' were compared" in claim.text for claim in limits(grouped))


def test_an_attack_with_no_score_is_named_and_is_not_said_to_be_covered():
    balance = {"label": {"bonafide": 100, "spoof": 150}, "attack": {"-": 100, "A0": 100, "A1": 50}}
    audit = {"splits": {"test": audited(balance, clips=250)}}
    rows = attacks(A0=row(0.08, 0.05, 0.13))
    assert "and none of attack A1." in said(rows, "brief", audit=audit, missing=[""])
    _, covered, *_ = limits(results_of(system(rows), audit=audit))
    assert covered.text.startswith("The whole split covers 2 attacks")


def test_a_hybrid_of_two_attacks_is_no_third_attack():
    balance = {"label": {"spoof": 3}, "attack": {"a": 1, "a+b": 1, "b": 1}}
    results = results_of(audit={"splits": {"test": audited(balance)}})
    spliced = replace(results, benchmark=BENCHMARK.model_copy(update={"hybrids": True}))
    assert any(claim.text.startswith("They cover 2 attacks") for claim in limits(spliced))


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
    assert [name for name, _, _ in subjects] == ["d on b", "d (trained on b) on c"]
