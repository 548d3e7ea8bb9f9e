"""CSV files in which users' text stays text when a spreadsheet opens them."""

import re
from pathlib import Path

import pandas as pd

from spoofbench.store import storage

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def protect(text: str) -> str:
    """Put an apostrophe before text that looks like a formula, even if it has one already."""
    bare = text.lstrip("'")
    return f"'{text}" if _FORMULA.match(bare) and not _NUMBER.fullmatch(bare) else text


def restore(text: str) -> str:
    """The text that `protect` was given."""
    return text[1:] if text.startswith("'") and protect(text[1:]) == text else text


def _protect_cell(cell: object) -> object:
    return protect(cell) if isinstance(cell, str) else cell


def write_csv(path: Path, frame: pd.DataFrame, private: bool = False) -> None:
    """Write the columns, without the index."""
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_protect_cell(cell) for cell in frame.iloc[:, position].tolist()]
            safe.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    safe = safe.rename(columns=_protect_cell)
    text = safe.to_csv(index=False, lineterminator="\n")
    if "\r" in text:
        # The csv module puts a carriage return in quotes only if lines end in one.
        text = safe.to_csv(index=False, lineterminator="\r\n")
    storage.write_text(path, text, private)
