"""What a detector wrote, as the columns of a score shard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.schema import label_of
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import BONAFIDE_CLASSES, BUILTIN_TASKS, HSAD_TASK, SPOOF_TASK, Task
from spoofbench.scoring.metrics.detection import are_not_probabilities
from spoofbench.scoring.read.id_column import holds_fractions
from spoofbench.scoring.read.join import USE_MANIFEST_IDS
from spoofbench.scoring.read.score_table import ScoreTable, read_score_table
from spoofbench.store import grid
from spoofbench.store.table_names import PREDICTED, PREDICTION_NAMES

SCORE_ALL = "Score every clip, or set 'on_error: skip' to leave these out."


def read_detector_output(
    path: Path,
    detector: Detector,
    task: Task,
    ids: Sequence[str],
    *,
    allow_missing: bool = False,
    allow_extra: bool = False,
) -> pd.DataFrame:
    """A command's score file, as `shard_columns` gives it."""
    table = read_score_table(path, ids, score_column=detector.score_column)
    table.join.check_ids(
        None if allow_missing else SCORE_ALL, None if allow_extra else USE_MANIFEST_IDS
    )
    return shard_columns(table, detector, task)


def shard_columns(
    table: ScoreTable, detector: Detector, task: Task, announce: bool = False
) -> pd.DataFrame:
    """`id` and `score`, `score_<class>` or `prediction`, for each clip that has a line, in order.

    It raises the problems that the join has met. `announce` says which columns were used, where
    the file has others.
    """
    join = table.join
    columns = _read_values(table, detector, task) if len(join.clips) else {}
    join.raise_problems()
    if announce and "score" in columns and len(table.columns) > 1 and not table.pairs:
        used = table.score_column(detector.score_column, "'score_column'")
        notify(f"{table.path}: ids from column {table.id_column}, scores from column {used}.")
    return pd.DataFrame({"id": join.ids.take(join.clips).to_pandas(), **columns})


def read_seconds(path: Path, ids: Sequence[str], allow_missing: bool) -> NDArray[np.float64]:
    """The time that a command gives for each of these clips. NaN where it has no line."""
    seconds = np.full(len(ids), np.nan)
    if not ids:
        return seconds
    table = read_score_table(path, ids)
    join = table.join
    remedy = "Write one line 'id seconds' for each clip that is scored."
    join.check_ids(None if allow_missing else remedy, None)
    if len(join.clips):
        if len(table.columns) != 1:
            raise SpoofbenchError(f"{path} has {len(table.columns) + 1} columns. {remedy}")
        (cells,) = table.columns.values()
        seconds[join.clips] = found = grid.to_numbers(cells)[join.lines]
        is_time = np.isfinite(found) & (found >= 0)
        join.check_cells("times that are negative or no number", cells, ~is_time, remedy)
    join.raise_problems()
    return seconds


def _read_values(table: ScoreTable, detector: Detector, task: Task) -> dict[str, Any]:
    join, numeric = table.join, table.numeric_names()
    several_classes = task.column != SPOOF_TASK.column
    one_column = detector.score_column is not None or len(numeric) < 2
    if detector.output == "label" or (several_classes and not numeric):
        return {"prediction": _read_predictions(table, detector, task)}
    if table.pairs and (detector.classes or detector.higher_is is None):
        raise SpoofbenchError(
            f"{table.path} has two values in one cell. Set 'higher_is' to the class of the second, "
            "without 'classes'; or write one column per class."
        )
    if not one_column and (several_classes or detector.classes or detector.higher_is is None):
        chosen = _class_columns(table, detector, task)
    elif detector.higher_is is None or task.column not in BONAFIDE_CLASSES:
        one_score = ", add 'higher_is' for one score" if task.column in BONAFIDE_CLASSES else ""
        raise SpoofbenchError(
            f"{table.path} has one value per clip. For task '{task.name}', write one column "
            f"per class{one_score}, or set 'output: label' if the values are classes."
        )
    else:
        chosen = {"score": table.named(table.score_column(detector.score_column, "'score_column'"))}
    columns = {name: join.numbers(cells) for name, cells in chosen.items()}
    if detector.output == "probability":
        for name, values in columns.items():
            outside = np.isfinite(values) & are_not_probabilities(values)
            remedy = "Set 'output' to score, logit or llr."
            join.check_cells("probabilities outside 0 to 1", chosen[name], outside, remedy)
    return columns


def _class_named(word: str, task: Task) -> str | None:
    if word in task.classes:
        return word
    if task.column == SPOOF_TASK.column:
        return label_of(word)
    alike = [name for name in task.classes if name.lower() == word.lower()]
    return alike[0] if len(alike) == 1 else None


def _class_columns(table: ScoreTable, detector: Detector, task: Task) -> dict[str, pa.Array]:
    """Each class's column: by the header if it names every class, else by the declared order."""
    numeric = table.numeric_names()
    by_class = {_class_named(name.removeprefix("score_"), task): name for name in numeric}
    # Leaving out the column of an undeclared class would change the detector's predictions.
    named = {name.lower().removeprefix("score_") for name in numeric}
    if task.name == HSAD_TASK.name and (extra := named & {*HSAD_TASK.classes} - {*task.classes}):
        raise SpoofbenchError(
            f"{table.path} has a column for {examples(sorted(extra))}, which the benchmark's "
            "'classes' does not declare. Remove it, or give the detector a task of your own on "
            f"the column '{task.column}', with all of its classes."
        )
    if not (table.has_header and set(task.classes) <= set(by_class)):
        numbered = numeric == [str(index) for index in range(len(numeric))]
        unclear = table.has_header and (
            set(by_class) != {None} or not (detector.classes or numbered)
        )
        if unclear or len(numeric) != len(task.classes):
            raise SpoofbenchError(
                f"{table.path} has the numeric columns {examples(numeric, 30)}, and task "
                f"'{task.name}' has the classes {examples(task.classes, 30)}. Write one column "
                "per class, and name them in a header or give their order in 'classes'."
            )
        by_class = dict(zip(detector.classes or task.classes, numeric, strict=True))
    return {f"score_{name}": table.columns[by_class[name]] for name in task.classes}


def _like_classes(table: ScoreTable, task: Task) -> list[str]:
    named = [name for name in PREDICTION_NAMES if name in table.columns]
    if not named or PREDICTED.search(named[0]):
        return named[:1] or [*table.columns]
    # Beside another column of classes, `label` or `class` may be the truth.
    return [
        name
        for name, cells in table.columns.items()
        if name in named
        or ("pred" in name and not holds_fractions(cells))
        or all(_class_named(word, task) for word in grid.spread(cells).to_pylist())
    ]


def _read_predictions(table: ScoreTable, detector: Detector, task: Task) -> list[str]:
    candidates = [detector.score_column] if detector.score_column else _like_classes(table, task)
    if len(candidates) != 1:
        raise SpoofbenchError(
            f"{table.path} has {len(candidates)} columns that may hold the predicted class "
            f"({examples(candidates)}). Write 'id class' lines, or name one with 'score_column'."
        )
    cells = table.named(candidates[0])
    words = cells.take(table.join.lines).to_pylist()
    # 0 and 1 have no agreed meaning for bona fide and spoof, and numbers may be class names.
    by_index = task in BUILTIN_TASKS.values() and task.name != SPOOF_TASK.name
    order = detector.classes or (task.classes if by_index else [])
    indexed = {str(index): name for index, name in enumerate(order)}
    if any(map(grid.is_number, task.classes)):
        indexed = {}
    meaning = {word: _class_named(word, task) or indexed.get(word, "") for word in set(words)}
    predictions = [meaning[word] for word in words]
    table.join.check_cells(
        "unknown classes",
        cells,
        np.array([not prediction for prediction in predictions]),
        f"Write one of {examples(task.classes, 30)}; for numbers, give their order in 'classes'.",
    )
    return predictions
