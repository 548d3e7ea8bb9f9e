"""Bona fide against spoof: how well each detector ranks clips, and how well it decides."""

from collections.abc import Iterator

from spoofbench.base.schema import CLEAN
from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import Block, Cell, Table, Text, known
from spoofbench.report.curves import against_snr
from spoofbench.report.metric_tables import detector_by_condition, metric_by_condition
from spoofbench.report.paper import best_down
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.report.score_figures import score_figures
from spoofbench.report.sections.noise_types import noise_types
from spoofbench.report.terms import NEW_ATTACKS, WORST_INTERVAL
from spoofbench.scoring.evaluate.evaluation import ALL, DECLINED_COUNTS
from spoofbench.scoring.evaluate.evaluator import AT_DEV
from spoofbench.scoring.metrics.operating import FAKES_PASSED, RATES
from spoofbench.scoring.metrics.table import metric_named

CROSSING = "snr_at_eer_level"


def detection(results: BenchmarkResults, scoring: Scoring) -> Iterator[Block]:
    if systems := results.with_metric("eer"):
        yield from against_snr(results, systems, "eer")
        caption = f"Lower is better, and 50 is chance. {WORST_INTERVAL}"
        if any(system.classifies for system in systems):
            caption += " A classifier's EER sets its bona fide classes against the others."
        yield detector_by_condition(results, systems, "eer", caption)
        yield from noise_types(results)
        yield _robustness(systems, scoring)
        yield _both_intervals(systems)
        yield from score_figures(results, systems)
    for system in (*results.systems, *results.on_other_splits):
        if not system.classifies or system.has_metric("eer"):
            yield from _all_metrics(system, folded=bool(systems))


def _all_metrics(system: System, folded: bool) -> Iterator[Block]:
    defined = system.metrics()
    if "eer" not in defined:
        reason = "the split has one class only, or no labels"
        if system.detector.output == "label":
            reason = "it gives labels, not scores"
        yield Text(f"No EER on the {system.split} split: {reason}.", "info", system.label)
    metrics = [
        m
        for m in defined
        if m not in (*AT_DEV, *RATES, *DECLINED_COUNTS, "laundering_share", "mean_seconds")
        and metric_named(m).source != "localisation"
        and ":" not in m
    ]
    if system.classifies:
        metrics = [metric for metric in metrics if metric_named(metric).source != "decisions"]
    yield metric_by_condition(system, metrics, "metrics", "Detection metrics", "", folded)


def _robustness(systems: list[System], scoring: Scoring) -> Table:
    crossings = {
        place: None
        for system in systems
        for place, figures in system.rows.items()
        if CROSSING in figures and place.fold == ""
    }
    level = f"SNR at {100 * scoring.eer_level:g} % EER"
    columns = {
        metric_named(metric).heading: (Lookup(ALL), metric) for metric in ("mean_eer", "worst_eer")
    }
    for place in crossings:
        sweep = "" if place.slice == ALL else f", {place.slice_value}"
        columns[f"{level}{sweep} (dB)"] = (place, CROSSING)
    rows: list[list[Cell]] = [
        [system.label, *(system.number(*figure) for figure in columns.values())]
        for system in systems
        if system.at(Lookup(ALL))
    ]
    caption = (
        "The mean and the worst are over the conditions that all detectors scored, clean included. "
        + WORST_INTERVAL
    )
    if crossings:
        caption += (
            " The SNR is where the curve first reaches that EER as noise rises, so lower is "
            "better. n/a, also as an end of its interval: outside the sweep."
        )
    return best_down(Table(["robustness"], "Robustness", ["Detector", *columns], rows, caption))


def _both_intervals(systems: list[System]) -> Table:
    figures = [(Lookup(CLEAN), metric) for metric in ("eer", FAKES_PASSED, "min_dcf")]
    figures += [(Lookup(ALL), metric) for metric in ("mean_eer", "laundered_eer")]
    rows: list[list[Cell]] = [
        [system.label, metric_named(metric).heading, system.number(place, metric), new]
        for system in systems
        for place, metric in figures
        if known((new := system.for_new_attacks(place, metric)).value)
    ]
    return Table(
        ["new_attacks"],
        "Intervals for these attacks, and for new ones",
        ["Detector", "Figure", "These attacks", "New attacks"],
        rows,
        f"Of clean speech, except the mean and the laundered EER. {NEW_ATTACKS} It holds for "
        "attacks like these, not for a new kind.",
    )
