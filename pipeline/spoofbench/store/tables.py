"""Finding the header and the rows in a table as people and spreadsheets save it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.store import grid
from spoofbench.store.json_rows import is_json, sheet_of_json
from spoofbench.store.sheet import Sheet, is_parquet, make_sheet, read_parquet
from spoofbench.store.table_names import (
    AUDIO_SUFFIX,
    CLIP_NAMES,
    LABEL_LIKE_NAMES,
    LABEL_NAMES,
    column_name,
    named,
    plain_name,
)
from spoofbench.store.text_files import read_text

IsLabel = Callable[[str], object]
IsHeader = Callable[[list[str]], bool]


def read_table(path: Path, sheet_of_text: Callable[[str], Sheet]) -> Sheet:
    """Parquet and JSON name their columns. Any other text is left to `sheet_of_text`."""
    if is_parquet(path):
        return read_parquet(path)
    text = read_text(path)
    return sheet_of_json(text, path) if is_json(text) else sheet_of_text(text)


def find_header(
    top: list[str], is_header: IsHeader, separators: Sequence[str] = grid.SEPARATORS
) -> tuple[int, str, list[str]] | None:
    """The header's position, separator and names.

    A title may hold column names too. So the header is the line with the most of them, and among
    those one that is as wide as the next row. Spaces are the separator of last resort.
    """
    found = []
    for separator in separators:
        rows = [grid.split_line(line.lstrip("#")[:10_000], separator) for line in top]
        seen_one = False
        for at, row in enumerate(rows):
            names = list(map(column_name, row))
            # A line that names an audio file is data. If a header was seen above it, stop.
            if any(map(AUDIO_SUFFIX.search, names)):
                if seen_one:
                    break
            elif is_header(names):
                is_comment = top[at].startswith("#")
                below = zip(rows[at + 1 :], top[at + 1 :], strict=True)
                after = (cells for cells, line in below if is_comment or line[0] != "#")
                fits = len(row) == len(next(after, row))
                if fits or separator != grid.SPACES or len(separators) == 1:
                    known = len(named(names, (*CLIP_NAMES, *LABEL_NAMES)))
                    rank = (separator == grid.SPACES, -known, not fits, is_comment, at, -len(row))
                    found.append((rank, separator, names))
                    seen_one = True
    if not found:
        return None
    rank, separator, names = min(found, key=lambda each: each[0])
    return rank[-2], separator, names


def _under_header(lines: grid.Lines, position: int, separator: str, header: list[str]) -> Sheet:
    if len(header) == 1:
        # With one column, a comma in a row is likely a mistake. Other separators may be text.
        separator = ","
    every = lines.rows(separator, position).after(1)
    # Free text may start with '#', in a row that has all its cells.
    full = None if named(header[:1], (*CLIP_NAMES, "speaker")) else len(header)
    rows = every.without_comments(lambda line, row: grid.COMMENT.match(line) and len(row) != full)
    cells = rows.columns(len(header), ragged=separator != grid.SPACES)
    sheet = make_sheet(lines.path, header, cells, rows.numbers)
    return replace(sheet, comments=len(every.text) - len(rows.text))


def _without_header(lines: grid.Lines, is_label: IsLabel) -> Sheet:
    separator = lines.separator(is_label)
    top = [grid.split_line(line, separator) for line in lines.top]
    # A title fills fewer or more cells than the rows, and holds no label, audio file or id.
    starts = (
        at
        for at, row in enumerate(top)
        if sum(map(bool, row)) == sum(map(bool, top[-1]))
        or any(is_label(cell) or AUDIO_SUFFIX.search(cell) for cell in filter(None, row))
        or (len(row) == len(top[-1]) and re.fullmatch(r"\S*\d\S*", row[0]))
    )
    rows = lines.rows(separator, next(starts, 0))
    rows = rows.without_comments(lambda line, _: grid.COMMENT.match(line))
    return make_sheet(lines.path, [], rows.columns(), rows.numbers)


def read_clip_table(path: Path, is_label: IsLabel) -> Sheet:
    """A corpus table or a key: one row per clip, with or without a header."""

    def is_header(names: list[str]) -> bool:
        surely = named(names, (*LABEL_NAMES, "path"))
        likely = named(names, {*CLIP_NAMES, *LABEL_LIKE_NAMES} - {"target", "y"})
        # Split at its spaces, the row `my clip 1,real` has the cells `clip` and `1,real`.
        words = (word for name in names for word in re.split("[,;|]", name))
        return bool(surely or (likely and not any(map(is_label, words))))

    def sheet_of_text(text: str) -> Sheet:
        lines = grid.Lines(text, path)
        header = find_header(lines.top, is_header)
        return _under_header(lines, *header) if header else _without_header(lines, is_label)

    return read_table(path, sheet_of_text)


def columns_of_labels(sheet: Sheet, is_label: IsLabel) -> list[str]:
    """The columns that hold mostly labels, or else those that hold any label."""
    shares = {
        name: np.mean([bool(is_label(cell)) for cell in grid.spread(cells).to_pylist()])
        for name, cells in sheet.cells.items()
    }
    mostly = [name for name, share in shares.items() if share > 0.5]
    return mostly or [name for name, share in shares.items() if share]


def parse_table(text: str, name: object, required: Collection[str]) -> Sheet:
    """The table under the line that names all `required` columns."""
    lines = grid.Lines(text, name)
    if header := find_header(lines.top, lambda names: {*required} <= {*map(plain_name, names)}):
        return _under_header(lines, *header)
    raise SpoofbenchError(
        f"{name}: no header row names the columns {examples(required)} (the file starts with "
        f"{''.join(lines.top[:1])[:100]!r}). Add one, with commas, semicolons or tabs between "
        "cells."
    )
