"""Training set against test set: across held-out groups, and across benchmarks."""

from collections.abc import Iterator, Sequence

from spoofbench.base.schema import CLEAN
from spoofbench.config.detectors import Detector
from spoofbench.report.blocks import Block, Cell, Table
from spoofbench.report.metric_tables import clip_count
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.evaluate.evaluation import ALL, HELD_OUT
from spoofbench.scoring.metrics.table import metric_named


def generalisation(
    every: Sequence[BenchmarkResults], detectors: Sequence[Detector]
) -> Iterator[Block]:
    for detector in detectors:
        # One column per test set: a benchmark, or one of its groups.
        columns: dict[str, dict[str, tuple[System, Lookup]]] = {}
        for results in every:
            for system in results.systems:
                if system.detector.name == detector.name:
                    for name, place in _test_sets(results, system):
                        columns.setdefault(name, {})[system.trained_on] = (system, place)
        trained_on = list(dict.fromkeys(name for column in columns.values() for name in column))
        has_groups = any(":" in name for name in columns)
        if has_groups or any(
            name not in ("", tested) for tested in columns for name in columns[tested]
        ):
            yield _matrix(detector, trained_on, columns)


def _test_sets(results: BenchmarkResults, system: System) -> Iterator[tuple[str, Lookup]]:
    name = results.benchmark.name
    yield name, Lookup(CLEAN, ALL, ALL)
    for group in system.slice_values(HELD_OUT):
        yield f"{name}:{group}", Lookup(CLEAN, HELD_OUT, group)


def _matrix(
    detector: Detector, trained_on: list[str], columns: dict[str, dict[str, tuple[System, Lookup]]]
) -> Table:
    metrics = {system.compared_by for each in columns.values() for system, _ in each.values()}
    metric = "accuracy" if detector.output == "label" or "accuracy" in metrics else "eer"
    # In the order of the columns, so that matched training and test lie on the diagonal.
    order = list(dict.fromkeys([*columns, *trained_on]))
    rows: list[list[Cell]] = []
    for name in sorted(trained_on, key=order.index):
        cells = (column.get(name) for column in columns.values())
        numbers = (cell[0].number(cell[1], metric, shaded=True) if cell else "" for cell in cells)
        rows.append([name or "(not trained here)", *numbers])
    tested = (list(column.values()) for column in columns.values())
    rows.append(["n", *(clip_count([s for s, _ in each], [each[0][1]], metric) for each in tested)])
    return Table(
        [detector.name],
        f"{metric_named(metric).heading} by training set and test set: {detector.name}",
        ["Trained on", *columns],
        rows,
        "Clean speech. Columns are test sets; 'benchmark:group' is one held-out group. "
        "For a group of attacks, accuracy is over its own clips. n/a: the test set has one class "
        "only.",
        heat_map=True,
        for_paper=True,
    )
