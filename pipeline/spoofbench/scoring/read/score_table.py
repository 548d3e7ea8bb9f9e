"""A score file as an id column and named value columns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.scoring.read import grid
from spoofbench.scoring.read.join import ID_NAMES, KnownIds
from spoofbench.store import tables


@dataclass(frozen=True)
class ScoreTable:
    path: Path
    ids: pa.Array
    columns: dict[str, pa.Array]
    """By the header's names; with no header, by their place in the line, counted from 1."""
    has_header: bool

    def numeric_names(self) -> list[str]:
        return [name for name, cells in self.columns.items() if grid.looks_numeric(cells)]

    def named(self, name: str) -> pa.Array:
        if tables.column_name(name) not in self.columns:
            raise SpoofbenchError(
                f"{self.path} has no column '{name}'. Beside the ids it has "
                f"{examples(self.columns, 30)}; with no header, columns are counted from 1."
            )
        return self.columns[tables.column_name(name)]

    def score_cells(self, name: str | None, option: str) -> pa.Array:
        """The column of that name, or else the only numeric one. `option` is how to name it."""
        if name is not None:
            return self.named(name)
        numeric = self.numeric_names()
        if len(numeric) > 1:
            raise SpoofbenchError(
                f"{self.path} has {len(numeric)} numeric columns: {examples(numeric, 30)}. "
                f"Name the one that holds the score with {option}."
            )
        if not numeric:
            first = [cells[0].as_py()[:50] for cells in (self.ids, *self.columns.values())]
            raise SpoofbenchError(
                f"{self.path} has no column of numbers beside the ids (its first row is {first}). "
                "Write one 'id score' line a clip."
            )
        return self.columns[numeric[0]]


def data_rows(path: Path, known: KnownIds) -> tuple[grid.Lines, pa.ListArray, list[str]]:
    """The lines below any title and header, their cells, and the header's names if there is one."""
    lines = grid.read_lines(path)
    separator, rows = known.split(lines)
    top: list[list[str]] = [
        [cell.strip() for cell in row] for row in rows[: tables.HEADER_SEARCH_LINES].to_pylist()
    ]
    position, header = grid.find_header(lines, separator, [n for n in ID_NAMES if n not in known])
    if position < 0:
        # The data starts at a known id, or at a line as wide as the last with a number in it.
        starts = (
            at
            for at, row in enumerate(top)
            if any(cell in known for cell in row)
            or (len(row) == len(top[-1]) and any(map(grid.is_number, row[1:])))
        )
        position = next(starts, 0) - 1
        if (
            position >= 0
            and len(top[position]) == len(top[position + 1])
            and all(top[position][1:])
        ):
            header = [tables.column_name(cell) for cell in top[position]]
    lines, rows = lines.after(position + 1), rows[position + 1 :]
    kept = ~grid.to_numpy(pc.starts_with(lines.text, "#"))
    for line in np.flatnonzero(~kept):
        kept[line] = rows[line][0].as_py().strip() in known
    return lines.where(kept), rows.filter(kept), header


def table_of_shards(path: Path, shards: pa.Table, model: str | None) -> ScoreTable:
    """One model's scores. `model` is its `trained_on`, then `/` and its `fold` if it has one."""
    if not len(shards):
        return ScoreTable(path, grid.text_array([]), {}, has_header=True)
    names = pc.utf8_rtrim(
        pc.binary_join_element_wise(shards["trained_on"], shards["fold"], "/"), "/"
    )
    models = names.unique().to_pylist()
    if model not in models and (model or len(models) > 1):
        raise SpoofbenchError(
            f"{path} holds the models {examples(map(repr, models), 30)}. Name one with --model."
        )
    chosen = shards.filter(pc.equal(names, model or models[0]))
    columns = {
        column_name: chosen[column_name].cast(pa.large_string()).combine_chunks()
        for column_name in chosen.column_names
        if column_name == "id" or column_name.startswith("score")
    }
    return ScoreTable(path, columns.pop("id"), columns, has_header=True)


def read_score_table(path: Path, known: KnownIds) -> ScoreTable:
    lines, rows, header = data_rows(path, known)
    if not len(rows):
        return ScoreTable(path, grid.text_array([]), {}, bool(header))
    cells = grid.to_columns(lines, rows, len(header) or None)
    names = [name or str(at + 1) for at, name in enumerate(header or [""] * len(cells))]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise SpoofbenchError(f"{path}: two columns are named {examples(repeated)}. Rename one.")
    columns = {
        name: column
        for at, (name, column) in enumerate(zip(names, cells, strict=True))
        if (header and header[at]) or not _is_filler(column, beside_ids="id" in header)
    }

    def evidence(name: str) -> tuple[bool, bool, int]:
        found = sum(cell in known for cell in set(columns[name][: grid.SAMPLE_LINES].to_pylist()))
        return found > 0, name in ID_NAMES, found

    ids = columns.pop(max(columns, key=evidence))
    return ScoreTable(path, ids, columns, bool(header))


def _is_filler(cells: pa.Array, beside_ids: bool) -> bool:
    """An empty column, or the row numbers that pandas writes under an empty name."""
    return grid.is_empty(cells) or (beside_ids and bool(pc.all(pc.utf8_is_digit(cells)).as_py()))
