"""The scores that come back for a scoring export or a blind one, under its opaque names."""

from pathlib import Path

import pandas as pd
import webencodings

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import Task
from spoofbench.scoring.read.score_files import shard_columns
from spoofbench.scoring.read.score_table import read_score_table
from spoofbench.store import handed_out
from spoofbench.store.contents import files_under
from spoofbench.store.sheet import is_our_parquet, is_parquet, read_parquet
from spoofbench.store.table_names import column_name
from spoofbench.store.text_files import read_text

HEAD_BYTES = 65_536


def names_in(file: Path) -> list[str]:
    """Each opaque name that the file holds, once."""
    if is_parquet(file):
        columns = read_parquet(file).cells.values()
        text = "\n".join("\n".join(cells.to_pylist()) for cells in columns)
    else:
        text = read_text(file)
    return list(dict.fromkeys(handed_out.NAME.findall(text)))


def has_opaque_names(path: Path) -> bool:
    """Whether a file or folder has opaque names. To plan quickly, it reads only a text's start."""
    return any(_starts_with_names(file) for file in files_under(path).values() if file.is_file())


def _starts_with_names(file: Path) -> bool:
    if is_parquet(file):
        return not is_our_parquet(file) and bool(names_in(file))
    with file.open("rb") as opened:
        head, _ = webencodings.decode(opened.read(HEAD_BYTES), webencodings.UTF8)
    return bool(handed_out.NAME.search(head))


def read_returned(path: Path, detector: Detector, task: Task) -> pd.DataFrame:
    """One row per name, which is its `id`. `path` is a file, or a folder of files."""
    parts = [_read_file(file, detector, task) for file in files_under(path).values()]
    if len(kinds := {" ".join(part.columns) for part in parts}) > 1:
        raise SpoofbenchError(
            f"The files in {path} have different columns: {examples(sorted(kinds))}. "
            "Keep the files of one detector there."
        )
    scores = pd.concat(parts).drop_duplicates(ignore_index=True)
    if len(disputed := scores["id"][scores["id"].duplicated()].unique()):
        raise SpoofbenchError(
            f"The files in {path} give different scores to {len(disputed):,} clips "
            f"({examples(disputed)}). Keep one score per clip."
        )
    return scores


def _read_file(file: Path, detector: Detector, task: Task) -> pd.DataFrame:
    if not (names := names_in(file)):
        raise SpoofbenchError(f"{file} names no clip of an export. Move it out of its folder.")
    table = read_score_table(file, names, score_column=detector.score_column)
    # Files that were joined end to end repeat their header.
    others = [
        c for c in table.join.unknown.unique().to_pylist() if column_name(c) != table.id_column
    ]
    table.join.add_problem(
        "unknown ids", others, "Start each line with a path or a name of the export."
    )
    table.join.raise_problems()
    table.join.check_ids(missing=None, unknown=None)
    return shard_columns(table, detector, task, announce=True)
