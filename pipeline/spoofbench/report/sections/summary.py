"""The headline figures of every model and benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Number, Record, Table, count, counted
from spoofbench.report.paper import best_down
from spoofbench.report.results import Audit, BenchmarkResults, Lookup, System
from spoofbench.report.sections.audit import baseline_eer
from spoofbench.report.sections.data_sheet import splits_table
from spoofbench.report.sections.leaderboard import Leaderboard, standings
from spoofbench.report.terms import WORST_INTERVAL
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.evaluate.profile import SUITE
from spoofbench.scoring.metrics.table import metric_named

Overall = dict[str, tuple[Lookup, str]]
LAUNDERED, LEFT_OUT = "Laundered (%)", "Not in the worst"
SHORTCUT = (
    "The shortcut baseline is the better of its runs with and without traits. A detector that "
    "does no better may hear nothing else. "
)


def summary(every: Sequence[BenchmarkResults], board: Leaderboard) -> Iterator[Block]:
    if board.is_across_benchmarks:
        yield standings(board)
    yield replace(best_down(headline_table(every), alike=[0, 2]), for_paper=True)


def headline_table(every: Sequence[BenchmarkResults]) -> Table:
    overall = _overall_figures(every)
    rows: list[Record] = []
    for results in (results for results in every if results.systems):
        own = [_headline(results, system, overall) for system in results.systems]
        if entry := results.shortcut_baseline:
            own.append(dict.fromkeys(own[0], Number(None)) | _shortcut_baseline(entry))
        rows += ({"Benchmark": results.benchmark.name, **row} for row in own)
    if not rows:
        return splits_table(every)
    # The CSV has no caption, so a column says it too.
    if not any(row[LEFT_OUT] for row in rows):
        rows = [{name: row[name] for name in row if name != LEFT_OUT} for row in rows]
    caption = "Worst and laundered figures are over the conditions that all detectors scored. "
    caption += f"{WORST_INTERVAL} "
    if LAUNDERED in overall:
        caption += (
            "Laundered: only the fakes are degraded, each as suits it best, and only by conditions "
            "that stay intelligible. "
        )
    if any(results.systems and results.shortcut_baseline for results in every):
        caption += SHORTCUT
    caption += "n/a: undefined, as with one class only."
    return Table.of(["results"], "Results", rows, caption)


def _shortcut_baseline(entry: Audit) -> Record:
    return {
        "Detector": "shortcut baseline",
        "Metric": metric_named("eer").label,
        "Clean (%)": baseline_eer(entry),
        "Worst condition": "",
        LEFT_OUT: "",
        "Clips": count(entry["n"] + entry["n_others"]),
    }


def _overall_figures(every: Sequence[BenchmarkResults]) -> Overall:
    """The suite means and the laundered EER that some detector has, by their headings."""
    figures = {
        f"{suite} mean (%)": (Lookup(ALL, SUITE, suite), "suite_eer")
        for results in every
        for suite in results.suites
    }
    figures[LAUNDERED] = Lookup(ALL), "laundered_eer"
    systems = [system for results in every for system in results.systems]
    return {
        heading: (place, metric)
        for heading, (place, metric) in figures.items()
        if any(system.headline == "eer" and metric in system.at(place) for system in systems)
    }


def _headline(results: BenchmarkResults, system: System, overall: Overall) -> Record:
    metric, shared = system.headline, results.shared_conditions(system.split)
    rivals = [each for each in results.systems if each.split == system.split]
    left_out = [name for name in results.conditions_of(rivals) if name not in shared]
    conditions = [name for name in system.conditions if len(shared) > 1 and name in shared]
    worst, is_eer = system.worst_of(conditions, metric), metric == "eer"
    at_worst = system.number(Lookup(worst), metric, shaded=True)
    if is_eer:
        # The stored worst EER has the interval that allows for selecting it.
        worst = system.which(Lookup(ALL), "worst_eer")
        at_worst = system.number(Lookup(ALL), "worst_eer", shaded=True)
    return {
        "Detector": system.label,
        "Metric": metric_named(metric).label,
        "Clean (%)": system.number(Lookup(CLEAN), metric, shaded=True),
        **{
            heading: system.number(*figure, shaded=True) if is_eer else Number(None)
            for heading, figure in overall.items()
        },
        "Worst (%)": at_worst,
        "Worst condition": worst,
        LEFT_OUT: counted(len(left_out), "condition") if left_out else "",
        "Clips": count(system.trials(Lookup(CLEAN), metric)),
    }
