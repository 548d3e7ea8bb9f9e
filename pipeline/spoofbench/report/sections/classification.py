"""Tasks with named classes: accuracy, F1, folds and confusion matrices."""

from collections.abc import Iterator

from spoofbench.config.tasks import HSAD_TASK, SNR_TASK
from spoofbench.report.blocks import Block, Cell, Number, Table, Text, count, spread_evenly
from spoofbench.report.curves import against_snr
from spoofbench.report.metric_names import heading_of, is_localisation
from spoofbench.report.metric_tables import detector_by_condition, metric_by_condition
from spoofbench.report.results import Place, Results, System

MOST_MATRICES = 4
TASK_NOTES = {
    HSAD_TASK.name: "FPR is human speech called anything else; FNR is anything else called human.",
    SNR_TASK.name: "A noisy condition is scored together with the clean one.",
}


def classification(results: Results) -> Iterator[Block]:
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
            yield from _folds(system, task.fold_count)
            most = MOST_MATRICES if len(systems) == 1 else MOST_MATRICES // 2
            for condition in spread_evenly(system.conditions, most):
                yield from _confusion(system, condition, task.classes, task.fold_count)
    yield from (_metrics(s, folded=True) for s in results.on_other_splits if s.classifies)


def _metrics(system: System, folded: bool) -> Table:
    metrics = [
        metric
        for metric in system.metrics()
        if not metric.startswith("confusion:")
        and not metric.endswith("_at_dev")
        and not is_localisation(metric)
    ]
    return metric_by_condition(system, metrics, "metrics", "All metrics", "", folded)


def _folds(system: System, fold_count: int) -> Iterator[Table]:
    if not fold_count:
        return
    folds = [str(fold) for fold in range(fold_count)]
    rows: list[list[Cell]] = [
        [
            condition,
            system.number(Place(condition), "accuracy"),
            *(system.number(Place(condition, fold=fold), "accuracy") for fold in folds),
        ]
        for condition in system.conditions
    ]
    yield Table(
        ["folds", system.label],
        f"{heading_of('accuracy')} by fold: {system.label}",
        ["Condition", "Mean", *(f"Fold {fold}" for fold in folds)],
        rows,
    )


def _confusion(
    system: System, condition: str, classes: list[str], fold_count: int
) -> Iterator[Table]:
    folds = [str(fold) for fold in range(fold_count)] or [""]
    figures = [system.rows.get(Place(condition, fold=fold), {}) for fold in folds]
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
            f"Confusion in {condition}: {system.label}",
            ["True class", *classes, "n"],
            rows,
            "Columns are predictions; shading is the share of the row."
            + (" Folds are summed." if fold_count else ""),
            heat_map=True,
            narrow=len(classes) <= 4,
        )
