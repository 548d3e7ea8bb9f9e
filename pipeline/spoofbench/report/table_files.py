"""A table as CSV, Markdown and LaTeX."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from spoofbench.report.blocks import Cell, Number, Table, known, numeric_columns, one_line
from spoofbench.report.latex import as_latex
from spoofbench.report.paper import with_condition_labels
from spoofbench.store import storage
from spoofbench.store.spreadsheet import write_csv

SUFFIXES = (".csv", ".md", ".tex")


def write_table_files(folder: Path, stem: str, table: Table, labels: Mapping[str, str]) -> None:
    """`labels` has each condition in words, by its name."""
    write_csv(folder / f"{stem}.csv", as_frame(table))
    for_reading = with_condition_labels(table, labels)
    storage.write_text(folder / f"{stem}.md", as_markdown(for_reading))
    storage.write_text(folder / f"{stem}.tex", as_latex(for_reading, stem))


def as_frame(table: Table) -> pd.DataFrame:
    """The table with full precision, rates as fractions, and a column for each bound."""
    columns: list[tuple[str, list[object]]] = []
    for position, heading in enumerate(table.columns):
        cells = [row[position] for row in table.rows]
        name = re.sub(r" \((%|points)\)$", "", heading)
        columns.append((name, [_stored(cell) for cell in cells]))
        for part, suffix in (("low", "ci_low"), ("high", "ci_high"), ("std", "std")):
            values = [getattr(cell, part, None) for cell in cells]
            if any(map(known, values)):
                columns.append((f"{name} {suffix}", list(values)))
    columns.append(("format_version", [storage.FORMAT_VERSION] * len(table.rows)))
    series = [pd.Series(values, name=name).convert_dtypes() for name, values in columns]
    return pd.concat(series, axis="columns")


def _stored(cell: Cell) -> object:
    if isinstance(cell, str):
        return cell or None
    return cell.value if known(cell.value) else None


def markdown_text(cell: Cell) -> str:
    if isinstance(cell, Number):
        return f"**{cell.text}** {cell.spread}".strip() if cell.is_best else str(cell)
    # &, < and > become entities, because not every Markdown dialect takes a backslash before them.
    text = re.sub(r"([\\`*_\[\]|$~])", r"\\\1", one_line(cell))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_markdown(table: Table) -> str:
    rule = ["--:" if numeric else ":--" for numeric in numeric_columns(table)]
    heading, *body = ([markdown_text(cell) for cell in row] for row in (table.columns, *table.rows))
    return "\n".join(
        [
            f"<!-- spoofbench format_version {storage.FORMAT_VERSION} -->",
            "",
            f"**{markdown_text(table.title)}.** {markdown_text(table.caption)}".strip(),
            "",
            *(f"| {' | '.join(row)} |" for row in (heading, rule, *body)),
            "",
        ]
    )
