"""What edits that a listener ignores do to each detector, and the bands that it relies on."""

from collections.abc import Iterator
from dataclasses import replace

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Cell, Table, Text
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.probe_findings import Finding, strongest_first, verdict

INTRODUCTION = (
    "Each probe changes one thing in every clip, and is compared with the same clips unchanged. "
    "The threshold stays at the operating point. Probes count in no mean, worst or laundered "
    "figure. A shortcut that no probe touches stays unseen."
)
OF_DETECTION = {
    "flipped_bonafide": "Real flipped (%)",
    "flipped_spoof": "Fakes flipped (%)",
    "more_real_flagged": "Real flagged (points)",
    "more_fakes_passed": "Fakes passed (points)",
    "shift_bonafide": "Shift of real",
    "shift_spoof": "Shift of fakes",
    "eer": "EER (points)",
}
OF_CLASSIFICATION = {"flipped": "Flipped (%)", "accuracy": "Accuracy (points)"}


def findings_of(results: BenchmarkResults, system: System) -> dict[str, Finding]:
    """What each probe does to the detector, by the name of the probe's condition."""
    clean, found = system.figures(Lookup(CLEAN)), {}
    for condition in results.benchmark.conditions:
        if probe := condition.probe:
            change = system.figures(Lookup(condition.name, versus=CLEAN))
            if "clips_changed" in change:
                found[condition.name] = Finding(probe, change, clean, system.detector.task)
    return found


def probe_verdict(results: BenchmarkResults, system: System) -> str:
    """The first page's sentence on the probes. Empty if the detector scored no edited clips."""
    return verdict(list(findings_of(results, system).values()))


def probes(results: BenchmarkResults) -> Iterator[Block]:
    probed = [(each, found) for each in results.systems if (found := findings_of(results, each))]
    if probed:
        yield Text(INTRODUCTION)
    for system, findings in probed:
        edits = {name: each for name, each in findings.items() if not each.probe.band}
        bands = {name: each for name, each in findings.items() if each.probe.band}
        if edits:
            moving = strongest_first(list(edits.values()))
            for each in moving:
                yield Text(each.sentence(), "warning", system.label)
            if not moving:
                yield Text(probe_verdict(results, system), "info", system.label)
            yield _table(system, edits, "edits", "Edits that a listener ignores")
            rows = [[each.probe.label, each.sentence()] for each in edits.values()]
            title = f"Each edit in words: {system.label}"
            name = ["probes", "words", system.label]
            yield Table(name, title, ["Probe", "Result"], rows, folded=True)
        if bands:
            yield Text(_on_bands(list(bands.values())), "info", system.label)
            yield _table(system, bands, "bands", "One band removed at a time")


def _on_bands(bands: list[Finding]) -> str:
    if not (moving := strongest_first(bands)):
        return (
            "No band's removal is shown to move it. Its cues may lie in several bands at once, "
            "or these clips may be too few."
        )
    return (
        f"It responds to {len(moving)} of {len(bands)} bands, and most to {moving[0].probe.band}. "
        f"{moving[0].sentence()} A detector may also respond to the gap itself."
    )


def _table(system: System, findings: dict[str, Finding], part: str, title: str) -> Table:
    wanted = OF_DETECTION | {"clips_changed": "Clips altered (%)"}
    if system.classifies:
        wanted = OF_CLASSIFICATION | wanted
    columns = {
        metric: heading
        for metric, heading in wanted.items()
        if any(metric in each.change for each in findings.values())
    }
    rows: list[list[Cell]] = [
        [each.probe.label, *(_cell(system, name, metric) for metric in columns)]
        for name, each in findings.items()
    ]
    caption = "Points are changes from clean speech. Brackets hold paired 95 % intervals."
    if spread := next(iter(findings.values())).change.get("clean_score_sd"):
        caption += (
            " A shift is the mean change of the score, and is positive towards bona fide. The "
            f"clean scores have a standard deviation of {spread.value:.3g}."
        )
    headings = ["Probe", *columns.values()]
    return Table(
        ["probes", part, system.label], f"{title}: {system.label}", headings, rows, caption
    )


def _cell(system: System, condition: str, metric: str) -> Cell:
    is_share = metric.startswith("flipped")
    number = system.number(Lookup(condition, versus=CLEAN), metric, shaded=is_share)
    # These rows are `versus` clean, but shares of the clips are in percent, not in points.
    return replace(number, unit="percent") if is_share or metric == "clips_changed" else number
