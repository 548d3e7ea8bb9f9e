"""A table as LaTeX that fits the page, with no package but booktabs.

pandas' Styler neither fits a table to a page nor escapes `<`, `>`, `|` and `[`.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from spoofbench.report.blocks import Cell, Number, Table, numeric_columns, one_line, split_to_fit
from spoofbench.store import storage

_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    # After the `\\` that ends a row, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
# The text block of the `article` class at 10 pt, which is the narrowest of the usual ones.
PAGE_POINTS = 345
MOST_LINES = 40
# The height, in lines, of a tabular's rules and the gap below it.
RULE_LINES = 2
HEADING_CHARACTERS = 12
# Widths of a cell, tried in turn until the table fits. At the last, three columns always fit.
CELL_POINTS = (None, 190, 105)
COLUMN_GAP_POINTS = 4
# Upper bounds of a character's width in \footnotesize.
NARROW, WIDE = " .,:;[]()'!iljtfr", "MWmw%@&+±<>=#"
NARROW_POINTS, POINTS, CAPITAL_POINTS, WIDE_POINTS = 3.4, 4.8, 6.7, 8.8


def latex_text(cell: Cell) -> str:
    text = "".join(_ESCAPES.get(character, character) for character in one_line(str(cell)))
    # Set a minus as a minus sign, and stop LaTeX from joining hyphens into dashes.
    text = re.sub(r"(?:^|(?<=\s)|(?<=\{\[\}))-(?=\d)", "$-$", text)
    return re.sub("-(?=-)", "-{}", text)


@dataclass(frozen=True)
class _Box:
    """A cell, as lines of plain text."""

    lines: list[str]
    bold: str = ""
    """The start of the first line that is bold."""

    @property
    def points(self) -> float:
        return max(sum(map(_points, line)) for line in self.lines) + 0.6 * len(self.bold)

    def latex(self, side: str, anchor: str) -> str:
        lines = list(map(latex_text, self.lines))
        if self.bold:
            rest = latex_text(self.lines[0].removeprefix(self.bold))
            lines[0] = rf"\textbf{{{latex_text(self.bold)}}}{rest}"
        if len(lines) == 1:
            return lines[0]
        body = r" \\ ".join(lines)
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _points(character: str) -> float:
    if character in NARROW:
        return NARROW_POINTS
    if character in WIDE or not character.isascii():
        return WIDE_POINTS
    return CAPITAL_POINTS if character.isupper() or character == "-" else POINTS


def _box(cell: Cell, points: float | None, characters: int = 80) -> _Box:
    """The cell on one line, or wrapped to fit `points` with an interval under its figure."""
    if isinstance(cell, Number):
        lines = [cell.text, cell.spread] if points and cell.spread else [str(cell)]
        return _Box(lines, cell.text if cell.is_best else "")
    box = _Box([text := one_line(cell)])
    characters = min(max([characters, *map(len, text.split())]), len(text), 80)
    while points and characters:
        box = _Box(textwrap.wrap(text, characters, break_on_hyphens=False) or [""])
        if box.points <= points:
            break
        characters -= 1
    return box


def _tabulars(table: Table) -> Iterator[tuple[int, list[str]]]:
    """Parts that each fit a page: their height in lines, and their LaTeX."""
    numeric = numeric_columns(table)
    repeated = 2 if numeric[:2] == [False, False] and any(numeric) else 1
    for points in CELL_POINTS:
        grid = [[_box(name, points, HEADING_CHARACTERS) for name in table.columns]]
        grid += ([_box(cell, points) for cell in row] for row in table.rows)
        widths = [
            max(box.points for box in column) + 2 * COLUMN_GAP_POINTS
            for column in zip(*grid, strict=True)
        ]
        if len(split_to_fit(widths, PAGE_POINTS)) == 1:
            break
    for columns in split_to_fit(widths, PAGE_POINTS, repeated):
        sides = {at: "r" if numeric[at] else "l" for at in columns}
        heights = [max(len(row[at].lines) for at in columns) for row in grid]
        for rows in split_to_fit(heights, MOST_LINES - RULE_LINES, repeated=1):
            heading, *body = (
                " & ".join(grid[row][at].latex(sides[at], "t" if row else "b") for at in columns)
                for row in rows
            )
            lines = [
                rf"\begin{{tabular}}{{{''.join(sides.values())}}}",
                r"\toprule",
                rf"{heading} \\",
                r"\midrule",
                *(rf"{row} \\" for row in body),
                r"\bottomrule",
                r"\end{tabular}\par\medskip",
            ]
            yield RULE_LINES + sum(heights[row] for row in rows), lines


def as_latex(table: Table, label: str) -> str:
    """The table as LaTeX. A table too large for a page continues in further floats."""
    lines = [f"% spoofbench format_version {storage.FORMAT_VERSION}. Needs the booktabs package."]
    heights, tabulars = zip(*_tabulars(table), strict=True)
    for number, parts in enumerate(split_to_fit(heights, MOST_LINES), start=1):
        caption = f"{table.title}. {table.caption}" if number == 1 else f"{table.title}, continued."
        key = label if number == 1 else f"{label}:{number}"
        if number % 10 == 0:
            # LaTeX fails if too many floats wait for a page.
            lines.append(r"\clearpage")
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{latex_text(caption.strip())}}}",
            rf"\label{{tab:{key}}}",
            rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP_POINTS}pt}}",
            *(line for part in parts for line in tabulars[part]),
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])
