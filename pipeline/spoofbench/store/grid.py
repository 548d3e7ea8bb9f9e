"""Text as lines and cells, whatever separates them. Every cell stays the text that was typed."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
# How far down a header is looked for, below title and comment rows.
HEADER_SEARCH_LINES = 50
SAMPLE_LINES = 200
COMMENT = re.compile("#( |$)")
ROWS = pa.list_(pa.large_string())
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"
_DECIMAL_COMMA = r"^[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}|\d+[eE].*))$"
_OPEN_QUOTE = r'^([^#].*\s)?"([^"]|"")*$'


class Lines:
    """The lines of a file that are not blank, as `text`, and their `numbers` in the file."""

    def __init__(self, content: str, path: object) -> None:
        self.path, self.content = path, content.replace("\r\n", "\n").replace("\r", "\n")
        whole = text_array([self.content.removesuffix("\n")])
        self._every = pc.split_pattern(whole, "\n").flatten()
        filled = matches(self._every, '[^ \xa0\t,;|"\x1a]')
        self.text, self.numbers = self._every.filter(filled), np.flatnonzero(filled) + 1
        self.top: list[str] = self.text[:HEADER_SEARCH_LINES].to_pylist()
        self.sample = self.top + spread(self.text[len(self.top) :], SAMPLE_LINES).to_pylist()

    def separator(self, recognised: Callable[[str], object]) -> str:
        """The separator that splits off a recognised cell, an id or a label, in the most lines."""
        lines = [line for line in self.sample if not COMMENT.match(line)] or self.sample

        def evidence(separator: str) -> tuple[int, int]:
            rows = [row for line in lines if len(row := split_line(line, separator)) > 1]
            found = sum(any(map(recognised, row)) for row in rows)
            # The words of a title must not break a tie in favour of spaces.
            return found, 0 if found else len(rows)

        return max(SEPARATORS, key=evidence)

    def rows(self, separator: str, start: int = 0) -> "Rows":
        """The rows from this position in `text` on. Arrow splits them, unless cells are quoted."""
        text = self.text[start:]
        if not _has_quoted_cells(text, separator):
            cells = (
                pc.utf8_split_whitespace(trimmed(text))
                if separator == SPACES
                else pc.split_pattern(text, separator)
            )
            return Rows(self.path, text, cells, self.numbers[start:])
        # Line by line where possible, so that a quote in a title or comment does no harm.
        if separator == SPACES and not matches(text[1:], _OPEN_QUOTE).any():
            return self.split_each(lambda line: split_line(line, SPACES)).after(start)
        return self._csv_rows(separator, int(self.numbers[start]))

    def split_each(self, split: Callable[[str], list[str]]) -> "Rows":
        cells = pa.array(map(split, self.text.to_pylist()), ROWS)
        return Rows(self.path, self.text, cells, self.numbers)

    def _csv_rows(self, separator: str, first: int) -> "Rows":
        """A quoted cell may run over several lines, and hold blank ones."""
        below = self._every[first - 1 :].to_pylist()
        ended = (f"{_for_csv(line, separator)}\n" for line in below)
        reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
        rows, starts = [], [first]
        try:
            for row in reader:
                spanned = below[starts[-1] - first : reader.line_num]
                if len(spanned) > 1 and _was_left_open(spanned, row, separator):
                    raise csv.Error("a quoted cell takes in the rows after it")
                rows.append(row)
                starts.append(first + reader.line_num)
        except csv.Error as cause:
            raise SpoofbenchError(
                f"{self.path}, line {starts[-1]}: {cause}. Close the quote on that line, or "
                "remove the line break from the cell."
            ) from None
        numbers = np.array(starts[:-1])
        found = Rows(self.path, self._every.take(numbers - 1), pa.array(rows, ROWS), numbers)
        return found.where(np.isin(numbers, self.numbers) | (np.diff(starts) > 1))


@dataclass(frozen=True)
class Rows:
    path: object
    text: pa.Array
    """The line that each row starts with."""
    cells: pa.ListArray
    numbers: NDArray[np.int64]

    def where(self, kept: NDArray[np.bool_]) -> "Rows":
        if kept.all():
            return self
        return Rows(self.path, self.text.filter(kept), self.cells.filter(kept), self.numbers[kept])

    def after(self, count: int) -> "Rows":
        return Rows(self.path, self.text[count:], self.cells[count:], self.numbers[count:])

    def without_comments(self, is_comment: Callable[[str, list[str]], object]) -> "Rows":
        """`is_comment` is asked about each line that starts with '#', and is given its cells."""
        kept = ~matches(self.text, "^#")
        for at in np.flatnonzero(~kept):
            kept[at] = not is_comment(self.text[at].as_py(), self.cells[at].as_py())
        return self.where(kept)

    def columns(self, width: int = 0, *, ragged: bool = False) -> list[pa.Array]:
        """Columns of trimmed cells. Rows must be `width` wide, or else as wide as most are.

        With `ragged`, empty cells at a row's end may be missing or extra, as in spreadsheets.
        """
        cells, widths = self.cells, pc.list_value_length(self.cells).to_numpy()
        width = width or int(np.bincount(widths, minlength=1).argmax())
        odd = np.flatnonzero(widths != width)
        if ragged and len(odd):
            odd = odd[[bool("".join(row[width:]).strip()) for row in cells.take(odd).to_pylist()]]
            cells = pc.list_slice(cells, 0, width, return_fixed_size_list=True)
        if len(odd):
            raise SpoofbenchError(
                f"{self.path}, line {self.numbers[odd[0]]}: {widths[odd[0]]} cells where {width} "
                f"are expected, in {self.text[odd[0]].as_py()[:100]!r} ({len(odd):,} such lines). "
                "Give every line the same columns, with quotes round a cell that holds the "
                "separator."
            )
        return [trimmed(pc.list_element(cells, at)) for at in range(width)]


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.fill_null(""))


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def split_line(line: str, separator: str) -> list[str]:
    if '"' not in line:
        cells = line.split(None if separator == SPACES else separator)
    else:
        line = _for_csv(line, separator)
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return [cell.strip() for cell in cells]


def _for_csv(line: str, separator: str) -> str:
    return line.strip().replace("\t", " ") if separator == SPACES else line


def _was_left_open(lines: list[str], row: list[str], separator: str) -> bool:
    """Whether a row over several lines seems to come from a quote that was not closed."""
    is_unpaired = "".join(lines).count('"') % 2 == 1
    return is_unpaired or any(separator in cell.partition("\n")[2] for cell in row)


def _has_quoted_cells(text: pa.Array, separator: str) -> bool:
    """With tabs or pipes and rows of equal width, a stray quote makes all quotes plain text."""
    quoting = text.filter(pc.match_substring(text, '"'))
    if not len(quoting) or separator not in "\t|":
        return bool(len(quoting))
    # A comment is no row. But a line that looks like one may close a quoted cell.
    rows = text.filter(~matches(text, '^#( ([^"]|"[^"]*")*)?$'))
    if pc.count_distinct(pc.count_substring(rows, separator)).as_py() > 1:
        return True
    cell = f'( *"([^"]|"")*" *| *([^ "{separator}][^{separator}]*)?)'
    return bool(matches(quoting, f"^{cell}([{separator}]{cell})*$").all())


def is_number(cell: str) -> bool:
    return not np.isnan(to_numbers(pa.array([cell.replace(",", ".")]))[0])


def to_numbers(cells: pa.Array) -> NDArray[np.float64]:
    """NaN where a cell is no number. Commas are decimal marks if they cannot mark thousands."""
    try:
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        pass
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    if matches(cells, _DECIMAL_COMMA).any() and not matches(cells, r"\.").any():
        cells = pc.replace_substring(cells, ",", ".")
    numbers = pc.if_else(matches(cells, _NUMBER), cells, "nan")
    return numbers.cast(pa.float64()).to_numpy()


def spread(cells: pa.Array, most: int = 1000) -> pa.Array:
    """Cells from all over the column, enough to find out what it holds."""
    return cells.take(np.linspace(0, len(cells) - 1, min(len(cells), most)).astype(int))


def share_matching(cells: pa.Array, pattern: str) -> float:
    return float(matches(spread(cells), pattern).mean()) if len(cells) else 0.0


def looks_numeric(cells: pa.Array) -> bool:
    """Whether the column was meant to hold numbers, even if some or all of them are bad."""
    bare = pc.replace_substring_regex(spread(cells), "[,\N{MINUS SIGN}]", "")
    return bool(matches(bare, _NUMBER).any())


def is_consecutive(cells: pa.Array) -> bool:
    """Whether the column could be a counter, from any start, which sorting may have shuffled."""
    if len(cells) < 2 or share_matching(cells, r"^(0|[1-9]\d{0,14})$") < 1:
        return False
    return bool((np.diff(np.sort(to_numbers(cells))) == 1).all())


def text_array(values: Sequence[str]) -> pa.Array:
    array = pa.array(values, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def positions_in(ids: Sequence[str], known: Sequence[str]) -> NDArray[np.intp]:
    """The position of each id in `known`, or -1. pandas would make millions of strings for this."""
    wanted, listed = text_array(ids), text_array(known)
    if wanted.equals(listed):
        return np.arange(len(listed))
    return pc.index_in(wanted, listed).fill_null(-1).to_numpy().astype(np.intp)
