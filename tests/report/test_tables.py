"""Tables of several detectors, against figures that are written out here."""

from dataclasses import replace
from math import nan

import pandas as pd

from spoofbench.audit.formats import compare_formats
from spoofbench.config.benchmark import Benchmark
from spoofbench.report.results import BenchmarkResults, Lookup, Row, System
from spoofbench.report.sections.audit import audit_section
from spoofbench.report.sections.differences import differences
from spoofbench.report.sections.duration import duration
from spoofbench.report.sections.leaderboard import Leaderboard
from spoofbench.report.sections.summary import headline_table, summary
from spoofbench.report.table_files import as_frame
from support.metrics_stage import detector

BENCHMARK = Benchmark(
    name="b",
    corpus={"kind": "table", "path": "t.csv"},
    conditions=["clean", *({"name": name, "chain": ["level"]} for name in ("mild", "harsh"))],
)


def system(name, metric, split="test", task="spoof", **values):
    rows = {Lookup(at): {metric: Row(v, nan, nan, 9, "", nan, nan)} for at, v in values.items()}
    return System(detector(name, task=task), "", split, name, rows, list(values))


def results_of(*systems):
    return BenchmarkResults(BENCHMARK, list(systems), [], [], {"stoi": {}}, {"splits": {}}, [])


def test_the_worst_accuracy_is_of_the_conditions_that_all_detectors_scored():
    results = results_of(
        system("all", "balanced_accuracy", clean=0.9, mild=0.8, harsh=0.5),
        system("some", "balanced_accuracy", clean=0.9, mild=0.7),
        system("dev", "balanced_accuracy", "dev", clean=0.9),
    )
    table = headline_table([results])
    assert [row[table.columns.index("Worst (%)")].value for row in table.rows] == [0.8, 0.7, None]
    assert as_frame(table)["Not in the worst"].fillna("").tolist() == [*["1 condition"] * 2, ""]
    assert "Not in the worst" not in headline_table([results_of(results.systems[0])]).columns


def test_the_summary_says_that_laundering_leaves_out_unintelligible_conditions():
    laundered = system("d", "laundered_eer", all=0.2)
    laundered.rows |= system("d", "eer", clean=0.1).rows
    laundered.conditions = ["clean"]
    assert "stay intelligible" in headline_table([results_of(laundered)]).caption


def test_figures_of_another_split_or_task_are_no_rivals_for_the_best():
    def bold(*systems):
        (table,) = summary([results_of(*systems)], Leaderboard({}, [], []))
        return [row[1] for row in table.rows if row[3].is_best]

    eers = [system("a", "eer", clean=0.2), system("b", "eer", clean=0.3)]
    assert bold(*eers, system("dev", "eer", "dev", clean=0.1)) == ["a"]
    tasks = {"hsad": 0.6, "snr_four_class": 0.9}
    assert not bold(*(system(t, "accuracy", task=t, clean=value) for t, value in tasks.items()))


def test_a_difference_names_the_model_that_was_subtracted():
    def model(name, trained_on, rows):
        return System(detector(name), trained_on, "test", f"{name}/{trained_on}", rows, ["clean"])

    gap = {Lookup("clean", versus="detector:old"): {"eer": Row(0.2, 0.1, 0.3, 9, "", nan, nan)}}
    results = results_of(model("old", "b", {}), model("old", "c", {}), model("new", "c", gap))
    paired, by_condition = (table for table in differences(results) if table.rows)
    assert paired.rows[0][0] == by_condition.columns[1] == "new/c minus old/c"
    assert paired.rows[0][2] == "old/c"


def test_formats_that_are_too_rare_to_test_are_not_said_to_be_alike():
    codecs = ["flac"] * 45 + ["mp3"] * 8
    clips = pd.DataFrame({"label": ["bonafide"] * 27 + ["spoof"] * 26, "source_codec": codecs})
    found = {"shortcuts": [], "baselines": [], "conditions": [], "snr": []}
    splits = {"test": found | {"formats": compare_formats(clips)}}
    audit = {"findings": [], "splits": splits, "overlaps": [], "excluded": {"clips": []}}
    (table,) = (b for b in audit_section(audit) if "Formats" in getattr(b, "title", ""))
    assert table.rows[0][-1] == "not shown"


def test_errors_against_seconds_say_when_a_cut_turns_fakes_into_real_clips():
    cut = Benchmark(name="b", corpus=BENCHMARK.corpus, conditions=[{"first": {"seconds": 1}}])

    def caption(real):
        one = system("d", "n_bonafide", clean=151, first_1s=real)
        for figures in one.rows.values():
            figures |= dict.fromkeys(("eer", "mean_seconds"), Row(0.1, nan, nan, 9, "", nan, nan))
        _, table = duration(replace(results_of(one), benchmark=cut))
        return table.caption

    assert "counts as real" in caption(221) and "counts as real" not in caption(151)
