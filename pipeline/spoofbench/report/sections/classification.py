"""Tasks with named classes: accuracy, F1, folds and confusion matrices."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from spoofbench.base.schema import LABELS
from spoofbench.clips.membership import PATTERN
from spoofbench.config.tasks import HSAD_TASK, SNR_TASK
from spoofbench.report.blocks import Block, Cell, Number, Record, Table, Text, count, spread_evenly
from spoofbench.report.curves import against_snr
from spoofbench.report.metric_tables import detector_by_condition, metric_by_condition
from spoofbench.report.results import BenchmarkResults, Lookup, System
from spoofbench.scoring.metrics.table import metric_named

MOST_MATRICES = 4
PATTERN_RATES = ("accuracy", "fpr", "fnr")
TASK_NOTES = {
    HSAD_TASK.name: (
        "Real flagged is human speech called anything else, and fakes passed is anything else "
        "called human."
    ),
    SNR_TASK.name: "A noisy condition is scored together with the clean one.",
}


def classification(results: BenchmarkResults) -> Iterator[Block]:
    for task in results.benchmark.all_tasks.values():
        systems = [s for s in results.systems if s.classifies and s.detector.task == task.name]
        if not systems:
            continue
        text = f"{len(task.classes)} classes of '{task.column}': {', '.join(task.classes)}."
        if task.fold_count:
            text += f" Figures are the mean ± standard deviation over {task.fold_count} folds."
        yield Text(f"{text} {TASK_NOTES.get(task.name, '')}".strip(), about=f"Task {task.name}")
        yield from against_snr(results, systems, "accuracy", task.name)
        if len(systems) > 1:
            yield detector_by_condition(results, systems, "accuracy", task=task.name)
        for position, system in enumerate(systems):
            yield _metrics(system, folded=position > 0)
            if task.fold_count:
                yield _folds(system, task.fold_count)
            # A detector that gives one score only distinguishes bona fide from spoof.
            classes = task.classes if system.has_metric(f"f1:{task.classes[0]}") else list(LABELS)
            most = MOST_MATRICES if len(systems) == 1 else MOST_MATRICES // 2
            for condition in spread_evenly(system.conditions, most):
                label = results.labels[condition]
                yield from _confusion(system, condition, label, classes, task.fold_count)
            yield _by_pattern(system, classes)
    for system in results.on_other_splits:
        if system.classifies:
            yield _metrics(system, folded=True)


def _metrics(system: System, folded: bool) -> Table:
    metrics = [name for name in system.metrics() if metric_named(name).source == "decisions"]
    table = metric_by_condition(system, metrics, "classes", "Accuracy and F1", "", folded)
    return replace(table, for_paper=system.split == "test")


def _by_pattern(system: System, classes: list[str]) -> Table:
    rows: list[Record] = []
    for condition, pattern in product(system.conditions, system.slice_values(PATTERN)):
        figures = system.at(place := Lookup(condition, PATTERN, pattern))
        answers = {
            f"Called {said}": [figures.get(f"confusion:{true}:{said}") for true in classes]
            for said in classes
        }
        if any(map(any, answers.values())):
            counts = {
                h: count(sum(row.value for row in each if row)) for h, each in answers.items()
            }
            rates = system.numbers(place, PATTERN_RATES)
            rows.append({"Condition": condition, "Pattern": pattern, **rates, **counts})
    title = f"Answers by hybrid pattern: {system.label}"
    caption = (
        "A pattern of one class, such as human+human, is a control. Patterns are as spliced: after "
        "a crop, the right answer is the class of what is left."
    )
    return Table.of(["by_pattern", system.label], title, rows, caption, folded=True)


def _folds(system: System, fold_count: int) -> Table:
    folds = {"Mean": "", **{f"Fold {fold}": str(fold) for fold in range(fold_count)}}
    rows: list[Record] = [
        {
            "Condition": name,
            **{h: system.number(Lookup(name, fold=fold), "accuracy") for h, fold in folds.items()},
        }
        for name in system.conditions
    ]
    title = f"{metric_named('accuracy').heading} by fold: {system.label}"
    return Table.of(["folds", system.label], title, rows)


def _confusion(
    system: System, condition: str, label: str, classes: list[str], fold_count: int
) -> Iterator[Table]:
    folds = [str(fold) for fold in range(fold_count)] or [""]
    figures = [system.rows.get(Lookup(condition, fold=fold), {}) for fold in folds]
    rows: list[list[Cell]] = []
    for true in classes:
        metrics = [f"confusion:{true}:{predicted}" for predicted in classes]
        counts = [sum(fold[m].value for fold in figures if m in fold) for m in metrics]
        total = sum(counts)
        cells = [Number(n, "count", shade=n / total if total else 0.0) for n in counts]
        rows.append([true, *cells, count(total)])
    if any(metric.startswith("confusion:") for fold in figures for metric in fold):
        yield Table(
            ["confusion", system.label, condition],
            f"Confusion of {system.label}: {label}",
            ["True class", *classes, "n"],
            rows,
            "Columns are predictions; shading is the share of the row."
            + (" Folds are summed." if fold_count else ""),
            heat_map=True,
        )
