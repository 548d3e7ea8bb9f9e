"""Each detector's profile over a suite."""

from collections.abc import Iterator

from spoofbench.base.registry import SUITES
from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Cell, Table, Text
from spoofbench.report.metric_tables import paired_tests
from spoofbench.report.paper import best_across, best_down
from spoofbench.report.profile_plots import against_severity
from spoofbench.report.results import BenchmarkResults, Kinds, Lookup, System
from spoofbench.scoring.evaluate.evaluation import ALL
from spoofbench.scoring.evaluate.profile import KIND, SEVERITY, SUITE

MEAN = "suite_eer"


def suites(results: BenchmarkResults) -> Iterator[Block]:
    for suite, kinds in results.suites.items():
        whole = Lookup(ALL, SUITE, suite)
        if not (systems := [s for s in results.with_metric("eer") if MEAN in s.at(whole)]):
            continue
        if suite in SUITES:
            yield Text(SUITES.load(suite).note, about=suite)
        yield best_down(_by_severity(suite, kinds, systems))
        yield against_severity(suite, kinds, systems, results.stoi.get(systems[0].split, {}))
        yield best_across(_by_kind(suite, kinds, systems))
        yield paired_tests(systems, whole, MEAN, f"Mean EER over {suite}", [suite])


def _by_severity(suite: str, kinds: Kinds, systems: list[System]) -> Table:
    columns = {
        "Suite mean (%)": (Lookup(ALL, SUITE, suite), MEAN),
        "Clean (%)": (Lookup(CLEAN), "eer"),
    }
    for severity in sorted({severity for kind in kinds.values() for severity in kind}):
        columns[f"Severity {severity} (%)"] = Lookup(ALL, SEVERITY, f"{suite}/{severity}"), MEAN
    rows: list[list[Cell]] = [
        [system.label, *(system.number(*figure, shaded=True) for figure in columns.values())]
        for system in systems
    ]
    caption = (
        f"The suite mean is the figure to quote: the mean EER of its "
        f"{sum(map(len, kinds.values()))} conditions, without clean speech. Each EER has a "
        "threshold of its own. Brackets hold 95 % intervals."
    )
    title = f"Mean EER over {suite}"
    return Table([suite], title, ["Detector", *columns], rows, caption, for_paper=True)


def _by_kind(suite: str, kinds: Kinds, systems: list[System]) -> Table:
    rows: list[list[Cell]] = [
        [
            kind,
            *(s.number(Lookup(ALL, KIND, f"{suite}/{kind}"), MEAN, shaded=True) for s in systems),
        ]
        for kind in kinds
    ]
    return Table(
        [suite, "by_kind"],
        f"Mean EER (%) by kind: {suite}",
        ["Kind", *(system.label for system in systems)],
        rows,
        "Over each kind's severities.",
        heat_map=True,
    )
