"""A score file as named value columns, with its lines joined to the clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.scoring.read.id_column import find_id_column, holds_fractions, is_index, is_varied
from spoofbench.scoring.read.join import Join, KnownIds
from spoofbench.scoring.read.score_forms import column_of_winners, score_of_pairs, with_pairs_joined
from spoofbench.store import grid
from spoofbench.store.sheet import Sheet, make_sheet
from spoofbench.store.table_names import (
    CLIP_NAMES,
    LABEL_NAMES,
    SCORE_NAMES,
    column_name,
    named,
    time_columns,
)
from spoofbench.store.tables import find_header, read_table


@dataclass(frozen=True)
class ScoreTable:
    path: Path
    join: Join
    columns: dict[str, pa.Array]
    """The value columns by header name; with no header, by position, counted from 1."""
    has_header: bool
    id_column: str = "id"
    pairs: frozenset[str] = frozenset()
    """The columns whose cells held two values, and now hold one score."""
    nested: tuple[str, ...] = ()

    def numeric_names(self) -> list[str]:
        return [name for name, cells in self.columns.items() if grid.looks_numeric(cells)]

    def named(self, name: str) -> pa.Array:
        if column_name(name) not in self.columns:
            raise SpoofbenchError(
                f"{self.path} has no column '{name}'. Beside the ids it has "
                f"{examples(self.columns, 30)}; with no header, columns are counted from 1."
            )
        return self.columns[column_name(name)]

    def score_column(self, name: str | None, option: str) -> str:
        """`name`, or else the only numeric column. `option` is the setting that names one."""
        name = self._only_scores(option) if name is None else column_name(name)
        others = {other: cells for other, cells in self.columns.items() if other != name}
        if winners := column_of_winners(grid.to_numbers(self.named(name)), others):
            raise SpoofbenchError(
                f"{self.path}: column {name} never falls below one half, so it seems to be the "
                f"confidence in whichever class column {winners} names, which does not rank the "
                "clips. Write one class's probability: 1 - confidence where the other class won. "
                f"If it already is that, remove column {winners}."
            )
        if name in self.pairs:
            notify(
                f"{self.path}: column {name} holds pairs, and a higher score means the class of "
                "the second value. Logits are subtracted; of probabilities, the second is taken."
            )
        return name

    def _only_scores(self, option: str) -> str:
        numeric = self.numeric_names()
        labels = [n for n in named(numeric, LABEL_NAMES) if len(self.columns[n].unique()) <= 2]
        unlabelled = [name for name in numeric if name not in labels]
        numeric = unlabelled if named(unlabelled, SCORE_NAMES) else numeric
        other = f", or name another column with {option}" if numeric else ""
        if column := next((each for each in self._like_scores() if each not in numeric), None):
            raise SpoofbenchError(
                f"{self.path}: column {column} seems to hold the scores, but "
                f"{self.columns[column][0].as_py()[:50]!r} is no number. Write plain numbers such "
                f"as -1.25 (in Python, float(score)){other}."
            )
        if self.nested and not named(numeric, SCORE_NAMES):
            raise SpoofbenchError(
                f"{self.path}: the scores may be in {examples(self.nested)}, but lists and records "
                f"are not read. Write them as a column 'score' of plain numbers{other}."
            )
        if len(self.columns) > 1 and numeric and numeric in (labels, time_columns(numeric)[2]):
            raise SpoofbenchError(
                f"{self.path} has numbers only in column {examples(numeric)}, which is not named "
                f"like scores. Add a column 'score' of plain numbers, or choose one with {option}."
            )
        if len(numeric) > 1:
            raise SpoofbenchError(
                f"{self.path} has {len(numeric)} numeric columns: {examples(numeric, 30)}. "
                f"Name the one that holds the score with {option}."
            )
        if not numeric:
            first = [cells[0].as_py()[:50] for cells in (self.join.cells, *self.columns.values())]
            raise SpoofbenchError(
                f"{self.path} has no column of numbers beside the ids (its first row is {first}). "
                "Write one 'id score' line per clip."
            )
        return numeric[0]

    def _like_scores(self) -> list[str]:
        """The columns that look like scores by name or else by content, even if not numeric."""
        return named(self.columns, SCORE_NAMES) or [
            name
            for name, cells in self.columns.items()
            if holds_fractions(cells)
            # A column with a few names such as `model-2.0` holds no scores.
            and (is_varied(cells) or grid.share_matching(cells, r"[(\[=:]-?\d*\.\d|%$") > 0.5)
        ]


def data_rows(lines: grid.Lines, known: KnownIds) -> tuple[grid.Rows, list[str]]:
    """The rows below any title and header, and the header's names if there is one."""
    separator, rows = known.split(lines)
    top = [[*map(str.strip, row)] for row in rows.cells[: grid.HEADER_SEARCH_LINES].to_pylist()]

    def is_header(names: list[str]) -> bool:
        return any(name not in known for name in named(names, CLIP_NAMES))

    # A row may hold a word such as 'wav' too, so only the lines above the first score count.
    first = next((at for at, row in enumerate(top) if _is_scored(row, known)), len(top))
    above = rows.text[: min(first + 1, len(top))].to_pylist()
    position, _, header = find_header(above, is_header, [separator]) or (first, separator, [])
    if position == first:
        # The data starts at a known id, or at a line as wide as the last with a number in it.
        starts = (
            at
            for at, row in enumerate(top)
            if any(cell in known for cell in row)
            or (len(row) == len(top[-1]) and any(map(grid.is_number, row[1:])))
        )
        position, header = next(starts, 0) - 1, []
        if (
            position >= 0
            and len(top[position]) == len(top[position + 1])
            and all(top[position][1:])
        ):
            header = list(map(column_name, top[position]))
    # A path in a comment may match a clip too. So such a line is data only if some id has a '#'.
    data_ids = known if grid.matches(known.ids, "#").any() else ()
    rows = rows.after(position + 1).without_comments(lambda _, row: row[0].strip() not in data_ids)
    return rows, header


def _is_scored(row: list[str], known: KnownIds) -> bool:
    # The header `id,0,1` must not pass for the scores of a numbered clip.
    return (
        not named(row[:1], CLIP_NAMES)
        and any(cell in known for cell in row[:2])
        and any(map(grid.is_number, row))
    )


def table_of_shards(
    path: Path, shards: pa.Table, ids: Sequence[str], model: str | None
) -> ScoreTable:
    """One model's scores. `model` is its `trained_on`, then `/` and its `fold` if it has one."""
    if not len(shards):
        return ScoreTable(path, Join(path, KnownIds(ids), grid.text_array([])), {}, True)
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
        name: chosen[name].cast(pa.large_string()).fill_null("").combine_chunks()
        for name in chosen.column_names
        if name == "id" or name.startswith("score")
    }
    return ScoreTable(path, Join(path, KnownIds(ids), columns.pop("id")), columns, has_header=True)


def read_score_table(
    path: Path, ids: Sequence[str], id_column: str | None = None, score_column: str | None = None
) -> ScoreTable:
    """Read a score file and join it to `ids`. `score_column` is not taken for the id column."""
    known = KnownIds(ids)

    def sheet_of_text(text: str) -> Sheet:
        rows, header = data_rows(with_pairs_joined(grid.Lines(text, path)), known)
        return make_sheet(path, header, rows.columns(len(header)), rows.numbers)

    sheet = read_table(path, sheet_of_text)
    if not len(sheet.numbers) or not sheet.cells:
        return ScoreTable(path, Join(path, known, grid.text_array([])), {}, sheet.has_header)
    if id_column is None:
        id_column = find_id_column(sheet, known, column_name(score_column or ""))
    elif (id_column := column_name(id_column)) not in sheet.cells:
        raise SpoofbenchError(
            f"{path} has no column '{id_column}', only {examples(sheet.cells, 30)}."
        )
    columns = {
        name: cells
        for name, cells in sheet.cells.items()
        if name != id_column and not is_index(sheet, name)
    }
    pairs = {n: found for n, cells in columns.items() if (found := score_of_pairs(cells))}
    join = Join(path, known, sheet.cells[id_column])
    columns |= pairs
    return ScoreTable(
        path, join, columns, sheet.has_header, id_column, frozenset(pairs), sheet.nested
    )
