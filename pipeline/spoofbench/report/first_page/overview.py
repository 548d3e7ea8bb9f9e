"""The first page's table and plot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Cell, Number, Plot, Table, known
from spoofbench.report.drawing import labels, wrapped
from spoofbench.report.marks import Mark, draw_marks
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.table import metric_named

Subject = tuple[str, BenchmarkResults, System]
"""A detector on a benchmark, and what the first page calls it."""
ERRORS = ("eer", *RATES)
TICKS = 3
MOST_PLOT_ROWS = 8


def errors_table(subjects: Sequence[Subject], with_worst: bool) -> Table | None:
    headlines = [system.headline for _, _, system in subjects]
    # An accuracy column beside the three errors would not fit a terminal, so a sentence gives it.
    metrics = list(ERRORS if "eer" in headlines else dict.fromkeys([*headlines, *ERRORS]))
    rows: list[tuple[str, str, dict[str, Number]]] = []
    for name, _, system in subjects:
        rows.append((name, CLEAN, {m: system.number(Lookup(CLEAN), m) for m in metrics}))
        for case in ("worst", "laundered") if with_worst else ():
            numbers = {m: system.number(system.overall, f"{case}_{m}") for m in metrics}
            if any(known(number.value) for number in numbers.values()):
                rows.append((name, case, numbers))
    if not (shown := [m for m in metrics if any(known(row[2][m].value) for row in rows)]):
        return None
    with_cases = any(case != CLEAN for _, case, _ in rows)
    cells: list[list[Cell]] = [
        [name, *([case] if with_cases else []), *(_rounded(numbers[m]) for m in shown)]
        for name, case, numbers in rows
    ]
    return Table(
        ["errors"],
        "Errors (%)" if with_cases else "On clean speech (%)",
        ["Detector", *(["Speech"] if with_cases else []), *(metric_named(m).label for m in shown)],
        cells,
        "Each worst figure is from its worst scored condition." if with_cases else "",
        for_paper=True,
    )


def _rounded(number: Number) -> Cell:
    # Folds can agree by chance, so their deviation says less than the interval.
    std = None if known(number.high) else number.std
    return replace(number, unit="rounded", std=std) if known(number.value) else ""


def errors_plot(subjects: Sequence[Subject], usual_rows: int) -> tuple[list[Plot], str]:
    """A plot of clean speech and the worst conditions, and the words that are drawn in it.

    It grows beyond `usual_rows` only for rows without which it would flatter a detector.
    """
    with_benchmark = len({results.benchmark.name for _, results, _ in subjects}) > 1
    every = [errors for each in subjects if (errors := _errors_of(each, with_benchmark)).marks]
    if not every:
        return [], ""
    fitting = _worst_that_fit(every)
    marks = [mark for errors in fitting for mark in errors.marks]
    rows = list(dict.fromkeys(mark.row for mark in marks))
    needed = _needed_rows(fitting)
    by_error = (mark.row for mark in sorted(marks, key=lambda mark: -mark.value))
    chosen = [*dict.fromkeys([*needed, *by_error])][: max(usual_rows, len(needed))]
    marks = sorted((m for m in marks if m.row in chosen), key=lambda mark: rows.index(mark.row))
    series = list(dict.fromkeys(mark.series for mark in marks))
    panels = [p for m in ERRORS if (p := metric_named(m).heading) in {m.panel for m in marks}]
    title = "Errors by condition" if len(chosen) == len(rows) else "The worst conditions"
    caption = ""
    if len(fitting) < len(every):
        caption = f"Drawn: the worst {len(fitting)} of {len(every)} results."
    row_labels = wrapped(chosen)
    lines = max(each.count("\n") + 1 for each in row_labels)
    row_inches = max(0.14 + 0.075 * len(series), 0.15 * lines)
    height = 0.95 + len(chosen) * row_inches + 0.17 * (len(series) // 4)
    plot = Plot(["errors"], title, partial(draw_marks, marks, panels), (5.4, height), caption)
    drawn = [*row_labels, *labels(series), *panels, *["0"] * TICKS * len(panels)]
    return [plot], " ".join(drawn)


class _Errors(NamedTuple):
    """What the plot can show of one subject."""

    marks: list[Mark]
    own_rows: list[str]
    """Clean speech, and the conditions of its highest EER and of its highest error of any kind."""


def _errors_of(subject: Subject, with_benchmark: bool) -> _Errors:
    _, results, system = subject
    prefix = f"{results.benchmark.name}, " if with_benchmark else ""
    marks = [
        mark
        for condition in system.conditions
        for mark in _marks(system, condition, prefix + results.labels[condition])
    ]
    clean = [mark for mark in marks if mark.row == prefix + results.labels[CLEAN]]
    eers = {mark.row: mark.value for mark in marks if mark.panel == metric_named("eer").heading}
    # Of equal errors, the one beside the higher EER is taken, which may save a row.
    by_error = sorted(marks, key=lambda mark: (-mark.value, -eers.get(mark.row, 0)))
    by_eer = sorted(by_error, key=lambda mark: -eers.get(mark.row, 0))
    return _Errors(marks, [mark.row for mark in (*clean[:1], *by_eer[:1], *by_error[:1])])


def _needed_rows(every: list[_Errors]) -> list[str]:
    """The subjects' own rows, and the worst of each error, so that one does not hide another."""
    marks = sorted((mark for each in every for mark in each.marks), key=lambda mark: mark.value)
    worst = {mark.panel: mark.row for mark in marks}
    return [*dict.fromkeys([*(row for each in every for row in each.own_rows), *worst.values()])]


def _worst_that_fit(every: list[_Errors]) -> list[_Errors]:
    """The subjects whose needed rows fit the plot. Those with the lowest errors are dropped."""
    kept = list(every)
    while len(_needed_rows(kept)) > MOST_PLOT_ROWS:
        kept.remove(min(kept, key=lambda each: max(mark.value for mark in each.marks)))
    return kept


def _marks(system: System, condition: str, row: str) -> Iterator[Mark]:
    for metric in ERRORS:
        number = system.number(Lookup(condition), metric)
        if number.value is not None:
            panel = metric_named(metric).heading
            yield Mark(panel, row, system.label, number.value, number.low, number.high)
