"""Text as lines and cells, whatever separates them. Every cell stays the text that was typed."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store.text_files import read_text

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
# How far down a header is looked for, below title and comment rows.
HEADER_SEARCH_LINES = 50
SAMPLE_LINES = 200
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"


@dataclass(frozen=True)
class Lines:
    """The lines of a file that are not blank."""

    path: object
    text: pa.Array
    numbers: NDArray[np.int64]
    unfiltered: pa.Array
    """Every line of the file, since a quoted cell may hold blank ones."""

    def top(self) -> list[str]:
        return self.text[:HEADER_SEARCH_LINES].to_pylist()

    def sample(self) -> list[str]:
        """The first lines, and lines spread over the rest."""
        spread = np.linspace(0, len(self.text) - 1, SAMPLE_LINES).astype(int)
        chosen = np.union1d(np.arange(min(len(self.text), HEADER_SEARCH_LINES)), spread)
        return self.text.take(chosen).to_pylist() if len(self.text) else []

    def where(self, kept: NDArray[np.bool_]) -> "Lines":
        if kept.all():
            return self
        return replace(self, text=self.text.filter(kept), numbers=self.numbers[kept])

    def after(self, count: int) -> "Lines":
        return replace(self, text=self.text[count:], numbers=self.numbers[count:])


def read_lines(path: Path) -> Lines:
    return lines_of(read_text(path), path)


def lines_of(content: str, path: object) -> Lines:
    if "\r" in content:
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    text = pc.split_pattern(text_array([content.removesuffix("\n")]), "\n").flatten()
    return _filled(Lines(path, text, np.arange(1, len(text) + 1), text))


def _filled(lines: Lines) -> Lines:
    return lines.where(to_numpy(pc.match_substring_regex(lines.text, '[^ \xa0\t,;|"\x1a]')))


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


def choose_separator(lines: Lines, recognised: Callable[[str], object]) -> str:
    """The separator that splits off a recognised cell, an id or a label, in the most lines."""
    sample = lines.sample()

    def evidence(separator: str) -> tuple[int, int]:
        rows = [row for line in sample if len(row := split_line(line, separator)) > 1]
        return sum(any(map(recognised, row)) for row in rows), len(rows)

    return max(SEPARATORS, key=evidence)


def _has_quoted_cells(lines: Lines, separator: str) -> bool:
    """With tabs or pipes and rows of equal width, a stray quote makes all quotes plain text."""
    quoting = lines.text.filter(pc.match_substring(lines.text, '"'))
    if not len(quoting) or separator not in "\t|":
        return bool(len(quoting))
    if pc.count_distinct(pc.count_substring(lines.text, separator)).as_py() > 1:
        return True
    cell = f'( *"([^"]|"")*" *| *([^ "{separator}][^{separator}]*)?)'
    return bool(
        pc.all(pc.match_substring_regex(quoting, f"^{cell}([{separator}]{cell})*$")).as_py()
    )


def whole_rows(lines: Lines, separator: str) -> Lines:
    """One line per row: the lines that a quoted cell runs over are joined."""
    left_open = pc.bit_wise_and(pc.count_substring(lines.text, '"'), 1)
    if not pc.max(left_open).as_py() or not _has_quoted_cells(lines, separator):
        return lines
    first = int(lines.numbers[0])
    below = lines.unfiltered[first - 1 :].to_pylist()
    reader = csv.reader((f"{line}\n" for line in below), delimiter=separator, skipinitialspace=True)
    ends = [0]
    try:
        for row in reader:
            if any(separator in cell.partition("\n")[2] for cell in row):
                raise csv.Error("a quoted cell takes in the rows after it")
            ends.append(reader.line_num)
    except csv.Error as cause:
        raise SpoofbenchError(
            f"{lines.path}, line {first + ends[-1]}: {cause}. Close the quote on that line, or "
            "remove the line break from the cell."
        ) from None
    text = text_array(["\n".join(below[start:end]) for start, end in pairwise(ends)])
    return _filled(replace(lines, text=text, numbers=np.array(ends[:-1]) + first))


def split_lines(lines: Lines, separator: str) -> pa.ListArray:
    if _has_quoted_cells(lines, separator):
        rows = [split_line(line, separator) for line in lines.text.to_pylist()]
        return pa.array(rows, pa.list_(pa.large_string()))
    if separator != SPACES:
        return pc.split_pattern(lines.text, separator)
    # Arrow's ASCII kernels are several times as fast as its Unicode ones.
    if pc.all(pc.string_is_ascii(lines.text)).as_py():
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.text))
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines.text))


def trimmed(text: pa.Array) -> pa.Array:
    """The cells without spaces round them. A column with no space at all is not copied."""
    characters = np.frombuffer(text.buffers()[2] or b"", np.int8)
    return text if characters.min(initial=127) > ord(" ") else pc.utf8_trim_whitespace(text)


def to_columns(
    lines: Lines, rows: pa.ListArray, width: int | None = None, *, ragged: bool = False
) -> list[pa.Array]:
    """Columns of trimmed cells. Rows must be `width` wide, or as wide as most are.

    With `ragged`, empty cells at a row's end may be left out or be too many, as in spreadsheets.
    """
    widths = pc.list_value_length(rows).to_numpy()
    if width is None:
        width = int(np.bincount(widths, minlength=1).argmax())
    if ragged and (widths != width).any():
        padding = [""] * width
        fitted = [
            row if "".join(row[width:]).strip() else (row + padding)[:width]
            for row in rows.to_pylist()
        ]
        return to_columns(lines, pa.array(fitted, rows.type), width)
    if len(odd := np.flatnonzero(widths != width)):
        raise SpoofbenchError(
            f"{lines.path}, line {lines.numbers[odd[0]]}: {widths[odd[0]]} cells where {width} are "
            f"expected, in {lines.text[odd[0]].as_py()[:100]!r} ({len(odd):,} such lines). Give "
            "every line the same columns, with quotes round a cell that holds the separator."
        )
    return [trimmed(pc.list_element(rows, position)) for position in range(width)]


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


def spread(cells: pa.Array) -> pa.Array:
    """Up to 1,000 cells from all over the column, enough to find out what it holds."""
    return cells.take(np.linspace(0, len(cells) - 1, min(len(cells), 1000)).astype(int))


def share_matching(cells: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(spread(cells), pattern).cast(pa.int8())).as_py() or 0.0


def looks_numeric(cells: pa.Array) -> bool:
    """Whether the column was meant to hold numbers, even if some or all of them are bad."""
    return _any_match(pc.replace_substring_regex(spread(cells), "[,\N{MINUS SIGN}]", ""), _NUMBER)


def counts_rows(cells: pa.Array) -> bool:
    """Whether the column is 0, 1, 2, ... or 1, 2, 3, ..., as pandas and R number their rows."""
    if not len(cells) or cells[0].as_py() not in ("0", "1"):
        return False
    numbers = np.arange(len(cells)) + int(cells[0].as_py())
    return cells.equals(pa.array(numbers).cast(cells.type))


def is_consecutive(cells: pa.Array) -> bool:
    """Whether the column could be a counter, from any start, which sorting may have shuffled."""
    if len(cells) < 2 or share_matching(cells, r"^(0|[1-9]\d{0,14})$") < 1:
        return False
    return bool((np.diff(np.sort(to_numbers(cells))) == 1).all())


def is_empty(cells: pa.Array) -> bool:
    return not pc.max(pc.binary_length(cells)).as_py()


def text_array(values: Sequence[str]) -> pa.Array:
    array = pa.array(values, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def positions_in(ids: Sequence[str], known: Sequence[str]) -> NDArray[np.intp]:
    """The position of each id in `known`, or -1. pandas would make millions of strings for this."""
    wanted, listed = text_array(ids), text_array(known)
    if wanted.equals(listed):
        return np.arange(len(listed))
    return pc.index_in(wanted, listed).fill_null(-1).to_numpy().astype(np.intp)
