"""A JSON list of objects, or one object per line, as a table."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import grid
from spoofbench.store.sheet import Sheet, make_sheet
from spoofbench.store.table_names import CLIP_NAMES, column_name, named
from spoofbench.store.text_files import json_text

_START = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*,)')
_SPACE = re.compile(r"\s*")
FORMS = 'Give a list of objects such as {"id": "a", ...}, one such object per line, or a CSV file.'


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def sheet_of_json(text: str, path: Path) -> Sheet:
    """As in a Parquet table, lists and records are not read."""
    values = _values(text, path)
    rows = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    objects = [row for row in rows if isinstance(row, dict)]
    nested = {n for row in objects for n, cell in row.items() if isinstance(cell, list | dict)}
    names = [n for n in dict.fromkeys(name for row in objects for name in row) if n not in nested]
    # A single object that names no clip is a mapping from ids, or wraps the rows or the columns.
    if len(objects) < len(rows) or (len(rows) == 1 and not named(names, CLIP_NAMES)):
        raise SpoofbenchError(f"{path} is JSON, in a form that is not read as a table. {FORMS}")
    cells = [grid.text_array([_as_text(row.get(name)) for row in rows]) for name in names]
    sheet = make_sheet(path, [*map(column_name, names)], cells, np.arange(1, len(rows) + 1), "row")
    return replace(sheet, nested=tuple(sorted(nested)))


def _values(text: str, path: Path) -> list[Any]:
    # Numbers stay the text that was typed.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    values, position = [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise SpoofbenchError(f"{path} is not valid JSON ({error}). {FORMS}") from None
    return values


def _as_text(cell: str | bool | None) -> str:
    return str(cell).lower() if isinstance(cell, bool) else json_text(cell or "").strip()
