"""Score shards: one row for each clip and model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import SPOOF_TASK, Task
from spoofbench.store import storage

if TYPE_CHECKING:
    import pandas as pd

INTERVAL = pa.struct([(name, pa.float64()) for name in ("start", "end", "score")])
# Every other column is a score.
TYPES = {
    **dict.fromkeys(("id", "trained_on", "fold", "prediction"), pa.string()),
    "frame_scores": pa.list_(pa.float32()),
    "intervals": pa.list_(INTERVAL),
}


def _schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, TYPES.get(name, pa.float64())) for name in names])


def to_table(scores: "pd.DataFrame") -> pa.Table:
    return pa.Table.from_pandas(scores, _schema(scores.columns), preserve_index=False, nthreads=1)


def _expected_columns(detector: Detector, task: Task) -> list[str]:
    if detector.output == "label":
        names = ["prediction"]
    elif detector.score_column or detector.output == "reliability":
        names = ["score"]
    elif detector.builtin and task.name != SPOOF_TASK.name:
        names = [f"score_{name}" for name in task.classes]
    else:
        one_score = detector.higher_is and not detector.classes
        names = ["score"] if one_score else [f"score_{name}" for name in task.classes]
    if detector.uses("frames") or detector.frames:
        names.append("frame_scores" if detector.frame_ms else "intervals")
    return names


def write(
    path: Path, detector: Detector, task: Task, outputs: Sequence[tuple[Model, pa.Table]]
) -> None:
    tables = [
        table.add_column(1, "trained_on", pa.repeat(model.trained_on, len(table))).add_column(
            2, "fold", pa.repeat(model.fold, len(table))
        )
        for model, table in outputs
        if len(table)
    ]
    # pandas takes a folder's columns from its first file, so an empty one needs them too.
    columns = ["id", "trained_on", "fold", *_expected_columns(detector, task)]
    table = pa.concat_tables(tables or [_schema(columns).empty_table()])
    storage.write_table(path, table, {"detector": detector.name, "task": task.name})
    storage.remove_other_shardings(path)
