"""Text tables as people and spreadsheets save them. Every cell stays the text that was typed."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import webencodings

from spoofbench.base.errors import SpoofbenchError, examples

SEPARATORS = ",;\t|"
# How far down a header is looked for, below title and comment rows.
HEADER_SEARCH_LINES = 50


@dataclass(frozen=True)
class TextTable:
    columns: dict[str, list[str]]
    """Cells by column name, in lower case."""
    lines: list[int]
    """The line of the file on which each row ends, for messages."""


def decode_text(data: bytes, name: object) -> str:
    """UTF-8, or UTF-16 with its byte order mark. Other encodings cannot be told apart."""
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SpoofbenchError(
            f"{name}, line {line}: the text is not UTF-8. "
            "Save the file as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError as error:
        raise SpoofbenchError(
            f"{path} cannot be read: {error.strerror}. Check the path; a relative one starts "
            f"from {Path.cwd()}."
        ) from None


def column_name(cell: str) -> str:
    return cell.strip().lower()


def parse_table(text: str, name: object, required: Collection[str]) -> TextTable:
    """Read the table under the first line that names all `required` columns."""
    lines = io.StringIO(text, newline=None).readlines()
    start, separator = _find_header(lines, name, required)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=False)
    try:
        header = [column_name(cell) for cell in next(reader)]
        numbered = [
            (start + reader.line_num, cells)
            for row in reader
            if any(cells := list(map(str.strip, row)))
        ]
    except csv.Error as error:
        raise SpoofbenchError(
            f"{name}, line {start + reader.line_num}: {error}. Look for an unclosed quote above."
        ) from None
    if repeated := [column for column, count in Counter(header).items() if column and count > 1]:
        raise SpoofbenchError(f"{name}: two columns are named {examples(repeated)}. Rename one.")
    for line, cells in numbered:
        if any(cells[len(header) :]):
            raise SpoofbenchError(
                f"{name}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                f"Put quotes round a cell that holds '{separator}'."
            )
        if "\n" in "".join(cells) and any(separator in cell.partition("\n")[2] for cell in cells):
            raise SpoofbenchError(
                f"{name}, line {line}: a quoted cell takes in the rows after it. "
                "Close the quote above, or remove the line break from the cell."
            )
        cells.extend([""] * (len(header) - len(cells)))
    columns = {}
    for position, column in enumerate(header):
        values = [cells[position] for _, cells in numbered]
        if column or any(values):
            columns[column or f"column_{position + 1}"] = values
    return TextTable(columns, [line for line, _ in numbered])


def _find_header(lines: list[str], name: object, required: Collection[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:HEADER_SEARCH_LINES]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            if set(required) <= {column_name(cell) for cell in cells}:
                return number, separator
    first = next((line.strip()[:100] for line in lines if line.strip()), "")
    raise SpoofbenchError(
        f"{name}: no header row names the columns {examples(required)} "
        f"(the file starts with {first!r}). Add one, with commas, semicolons or tabs between cells."
    )


def read_table(path: Path, required: Collection[str]) -> TextTable:
    return parse_table(read_text(path), path, required)
