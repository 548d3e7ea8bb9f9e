"""Keys and score files as cells of text, whatever separates them and with or without a header."""

import csv
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store import tables

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
SAMPLE_LINES = 200
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"


@dataclass(frozen=True)
class Lines:
    """The lines of a file that hold something."""

    path: Path
    text: pa.Array
    numbers: NDArray[np.int64]

    def sample(self) -> list[str]:
        """The first lines, and lines spread over the rest."""
        spread = np.linspace(0, len(self.text) - 1, SAMPLE_LINES).astype(int)
        chosen = np.union1d(np.arange(min(len(self.text), tables.HEADER_SEARCH_LINES)), spread)
        return self.text.take(chosen).to_pylist() if len(self.text) else []

    def where(self, kept: NDArray[np.bool_]) -> "Lines":
        return self if kept.all() else Lines(self.path, self.text.filter(kept), self.numbers[kept])

    def after(self, count: int) -> "Lines":
        return Lines(self.path, self.text[count:], self.numbers[count:])


def read_lines(path: Path) -> Lines:
    data = tables.read_text(path).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # The lines are views of one buffer: copies take most of the time for a key of 50 MB.
    ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n")) + 1
    offsets = np.concatenate([[0], ends, [len(data)]], dtype=np.int64)
    ended = pa.LargeStringArray.from_buffers(len(ends) + 1, *map(pa.py_buffer, (offsets, data)))
    text = pc.ascii_rtrim(ended, "\n")
    filled = pc.match_substring_regex(text, '[^ \xa0\t,;|"\x1a]')
    return Lines(path, text, np.arange(1, len(text) + 1)).where(to_numpy(filled))


def to_numpy(values: pa.Array) -> NDArray[np.bool_]:
    return values.to_numpy(zero_copy_only=False)


def split_line(line: str, separator: str) -> list[str]:
    if '"' not in line:
        cells = line.split(None if separator == SPACES else separator)
    else:
        line = line.strip() if separator == SPACES else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return [cell.strip() for cell in cells]


def choose_separator(lines: Lines, recognised: Callable[[str], bool]) -> str:
    """The separator that sets a recognised cell, an id or a label, apart in the most lines."""
    sample = lines.sample()

    def evidence(separator: str) -> tuple[int, int]:
        rows = [row for line in sample if len(row := split_line(line, separator)) > 1]
        return sum(any(map(recognised, row)) for row in rows), len(rows)

    return max(SEPARATORS, key=evidence)


def split_lines(lines: Lines, separator: str) -> pa.ListArray:
    if _any_match(lines.text, '"'):
        rows = [split_line(line, separator) for line in lines.text.to_pylist()]
        return pa.array(rows, pa.list_(pa.large_string()))
    if separator != SPACES:
        return pc.split_pattern(lines.text, separator)
    # Arrow's ASCII kernels are several times as fast as its Unicode ones.
    if pc.all(pc.string_is_ascii(lines.text)).as_py():
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.text))
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines.text))


def trimmed(text: pa.Array) -> pa.Array:
    """Text whose bytes are all printable ASCII, as in official keys, is not copied."""
    characters = np.frombuffer(text.buffers()[2] or b"", np.int8)
    return text if characters.min(initial=127) > ord(" ") else pc.utf8_trim_whitespace(text)


def to_columns(lines: Lines, rows: pa.ListArray, width: int | None = None) -> list[pa.Array]:
    """Columns of trimmed cells. Rows must be `width` wide, or as wide as most are."""
    widths = pc.list_value_length(rows).to_numpy()
    if width is None:
        width = int(np.bincount(widths, minlength=1).argmax())
    if len(odd := np.flatnonzero(widths != width)):
        raise SpoofbenchError(
            f"{lines.path}, line {lines.numbers[odd[0]]}: {widths[odd[0]]} cells where {width} are "
            f"expected, in {lines.text[odd[0]].as_py()[:100]!r} ({len(odd):,} such lines). Give "
            "every line the same columns, with quotes round a cell that holds the separator."
        )
    return [trimmed(pc.list_element(rows, position)) for position in range(width)]


def find_header(lines: Lines, separator: str, names: Collection[str]) -> tuple[int, list[str]]:
    """The position and cells of the first line that has one of `names`, or (-1, [])."""
    rows = [
        [tables.column_name(cell) for cell in split_line(line.lstrip("#"), separator)]
        for line in lines.text[: tables.HEADER_SEARCH_LINES].to_pylist()
    ]
    named = [position for position, row in enumerate(rows) if set(row) & set(names)]
    # A title may hold such a word too, but is seldom as wide as the line below it.
    fitting = [at for at in named if at + 1 == len(rows) or len(rows[at]) == len(rows[at + 1])]
    return next(((at, rows[at]) for at in fitting or named), (-1, []))


def is_number(cell: str) -> bool:
    return not np.isnan(to_numbers(pa.array([cell.replace(",", ".")]))[0])


def to_numbers(cells: pa.Array) -> NDArray[np.float64]:
    """NaN where a cell is no number. Commas are decimal marks if they cannot mark thousands."""
    try:
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        pass
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    if _any_match(cells, r"^[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}|\d+[eE].*))$") and not _any_match(
        cells, r"\."
    ):
        cells = pc.replace_substring(cells, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "nan")
    return numbers.cast(pa.float64()).to_numpy()


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def looks_numeric(cells: pa.Array) -> bool:
    """Whether the column was meant to hold numbers, even if some or all of them are bad."""
    sample = cells.take(np.linspace(0, len(cells) - 1, min(len(cells), 1000)).astype(int))
    return _any_match(pc.replace_substring_regex(sample, "[,\N{MINUS SIGN}]", ""), _NUMBER)


def is_empty(cells: pa.Array) -> bool:
    return not pc.max(pc.binary_length(cells)).as_py()


def text_array(values: Sequence[str]) -> pa.Array:
    array = pa.array(values, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
