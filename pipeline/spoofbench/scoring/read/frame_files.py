"""A detector's `{frames}` file: where in each clip it finds fake speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.detectors import Detector
from spoofbench.scoring.read.join import USE_MANIFEST_IDS, Join, KnownIds
from spoofbench.scoring.read.score_table import data_rows
from spoofbench.store import grid
from spoofbench.store.table_names import LABEL_NAMES, SCORE_NAMES, named, time_columns
from spoofbench.store.text_files import read_text


def read_localisation(path: Path, detector: Detector, ids: Sequence[str]) -> pd.DataFrame:
    """`id`, and `frame_scores` if the detector has `frame_ms`, else `intervals`.

    A clip with no line has no intervals. An interval given without a score has the score None.
    """
    known = KnownIds(ids)
    rows, header = data_rows(grid.Lines(read_text(path), path), known)
    join = Join(path, known, grid.trimmed(pc.list_element(rows.cells, 0)))
    missing = "Write frame scores for every clip." if detector.frame_ms else None
    join.check_ids(missing, USE_MANIFEST_IDS, repeats=not detector.frame_ms)
    join.raise_problems()
    values = _numbers_by_line(rows)
    frame = pd.DataFrame({"id": known.ids.to_pandas()})
    if not detector.frame_ms:
        durations, early_scores = time_columns(header)[2], named(header[1:3], SCORE_NAMES)
        if odd := [*durations, *early_scores, *named(header, LABEL_NAMES)]:
            raise SpoofbenchError(
                f"{path}: the column '{odd[0]}' would be misread. Write only the fake intervals, "
                "as 'id start end' or 'id start end score', in that order."
            )
        intervals = _intervals(rows, values, join.clip_of_line, len(frame))
        return frame.assign(intervals=pd.Series(intervals, dtype=object))
    for number, scores in zip(rows.numbers, values, strict=True):
        if not len(scores):
            raise SpoofbenchError(f"{path}, line {number}: no scores. Write 'id s1 s2 ...'.")
    frame_scores = [values[line].astype(np.float32) for line in join.lines]
    return frame.assign(frame_scores=pd.Series(frame_scores, dtype=object))


def _numbers_by_line(rows: grid.Rows) -> list[np.ndarray]:
    values = pc.list_slice(rows.cells, 1)
    cells, line_of_cell = grid.trimmed(values.flatten()), pc.list_parent_indices(values).to_numpy()
    # Spreadsheets pad short rows with empty cells. An empty cell before a number is an error.
    filled = np.asarray(pc.not_equal(cells, ""))
    kept = filled | np.append(filled[1:] & (np.diff(line_of_cell) == 0), False)[: len(filled)]
    cells, line_of_cell = cells.filter(kept), line_of_cell[kept]
    numbers = grid.to_numbers(cells)
    if len(bad := np.flatnonzero(~(np.abs(numbers) <= np.finfo(np.float32).max))):
        raise SpoofbenchError(
            f"{rows.path}, line {rows.numbers[line_of_cell[bad[0]]]}: "
            f"{cells[bad[0]].as_py()[:30]!r} is NaN, infinite or no number "
            f"({len(bad):,} such values). Write finite numbers."
        )
    ends = np.cumsum(np.bincount(line_of_cell, minlength=len(values)))
    return np.split(numbers, ends)[:-1]


def _intervals(
    rows: grid.Rows, values: list[np.ndarray], clip_of_line: np.ndarray, clip_count: int
) -> list[list[dict[str, Any]]]:
    intervals: list[list[dict[str, Any]]] = [[] for _ in range(clip_count)]
    width = next((len(numbers) for numbers in values if len(numbers)), 0)
    for number, numbers, clip in zip(rows.numbers, values, clip_of_line, strict=True):
        if not len(numbers):
            continue
        if len(numbers) != width or width not in (2, 3):
            raise SpoofbenchError(
                f"{rows.path}, line {number}: {len(numbers)} numbers after the id. Write every "
                "line as 'id start end', or every line as 'id start end score'. "
                "For one score per frame, set 'frame_ms'."
            )
        start, end, *score = numbers.tolist()
        if not 0 <= start < end:
            raise SpoofbenchError(
                f"{rows.path}, line {number}: an interval from {start:g} to {end:g}. "
                "Give its start, then a later end, in seconds from 0."
            )
        intervals[clip].append({"start": start, "end": end, "score": score[0] if score else None})
    return intervals
