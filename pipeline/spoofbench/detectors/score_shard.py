"""Score shards: one row for each clip and model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.schema import DECLINED
from spoofbench.config.detectors import Detector, Model
from spoofbench.config.tasks import Task
from spoofbench.store import storage

if TYPE_CHECKING:
    import pandas as pd

INTERVAL = pa.struct([(name, pa.float64()) for name in ("start", "end", "score")])
# Every other column is a score.
TYPES = {
    **dict.fromkeys(("id", "trained_on", "fold", "prediction", DECLINED), pa.string()),
    "frame_scores": pa.list_(pa.float32()),
    "intervals": pa.list_(INTERVAL),
}


def schema_of(names: Iterable[str]) -> pa.Schema:
    return pa.schema([(name, TYPES.get(name, pa.float64())) for name in names])


def to_table(scores: "pd.DataFrame") -> pa.Table:
    return pa.Table.from_pandas(scores, schema_of(scores.columns), preserve_index=False, nthreads=1)


def _expected_columns(detector: Detector, task: Task) -> list[str]:
    if detector.output == "label":
        names = ["prediction"]
    elif detector.score_column or detector.output == "reliability":
        names = ["score"]
    elif detector.gives_class_scores:
        names = [f"score_{name}" for name in task.classes]
    else:
        names = ["score"]
    if detector.uses("frames") or detector.frames:
        names.append("frame_scores" if detector.frame_ms else "intervals")
    return [*names, DECLINED] if detector.is_service else names


def of_model(scores: pa.Table, model: Model) -> pa.Table:
    trained_on, fold = (pa.repeat(text, len(scores)) for text in (model.trained_on, model.fold))
    return scores.add_column(1, "trained_on", trained_on).add_column(2, "fold", fold)


def only_of(shard: pa.Table, model: Model) -> pa.Table:
    """One model's rows of a score shard, without the columns that the shard added."""
    rows = (pc.field("trained_on") == model.trained_on) & (pc.field("fold") == model.fold)
    added = ("trained_on", "fold", "pcm_sha256")
    return shard.filter(rows).select([name for name in shard.column_names if name not in added])


def by_clip(scores: pa.Table, column: str, keys: Mapping[str, str]) -> pa.Table:
    """A row for each clip whose key is in `column`, with the clip's id in place of that key.

    `keys` has each clip's key by its id, and decides the order. Clips may share a key.
    """
    rows = pc.index_in(pa.array(keys.values(), pa.string()), scores[column].combine_chunks())
    ids = pa.array(list(keys), pa.string()).filter(rows.is_valid())
    return scores.take(rows.drop_null()).drop_columns(column).add_column(0, "id", ids)


def with_samples(scores: pa.Table, clips: pa.Table) -> pa.Table:
    """Add the `pcm_sha256` that each scored id has in `clips`."""
    if not len(scores):
        return scores.append_column("pcm_sha256", pa.array([], pa.string()))
    rows = pc.index_in(scores["id"], clips["id"].combine_chunks())
    return scores.append_column("pcm_sha256", clips["pcm_sha256"].take(rows))


def write(
    path: Path,
    detector: Detector,
    task: Task,
    tables: Sequence[pa.Table],
    clips: pa.Table,
    about: Mapping[str, str] | None = None,
) -> None:
    """`about` says why imported scores are `absent`, or `partial`."""
    # pandas takes a folder's columns from its first file, so an empty one needs them too.
    columns = ["id", "trained_on", "fold", *_expected_columns(detector, task)]
    filled = [table for table in tables if len(table)] or [schema_of(columns).empty_table()]
    scores = with_samples(pa.concat_tables(filled), clips)
    storage.write_table(
        path, scores, {"detector": detector.name, "task": task.name, **(about or {})}
    )
    storage.remove_other_shardings(path)
