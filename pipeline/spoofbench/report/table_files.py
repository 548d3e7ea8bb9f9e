"""A table as CSV, Markdown and LaTeX."""

import re
from pathlib import Path

import pandas as pd

from spoofbench.report.blocks import Cell, Number, Table, known
from spoofbench.store import storage
from spoofbench.store.spreadsheet import write_csv

SUFFIXES = (".csv", ".md", ".tex")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # After the `\\` that ends a row, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def write_table_files(folder: Path, stem: str, table: Table) -> None:
    write_csv(folder / f"{stem}.csv", as_frame(table))
    storage.write_text(folder / f"{stem}.md", as_markdown(table))
    storage.write_text(folder / f"{stem}.tex", as_latex(table))


def as_frame(table: Table) -> pd.DataFrame:
    """Full precision, rates as fractions, and each bound in a column of its own."""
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


def numeric_columns(table: Table) -> list[bool]:
    return [
        any(isinstance(row[position], Number) for row in table.rows)
        for position in range(len(table.columns))
    ]


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text)


def markdown_text(cell: Cell) -> str:
    if isinstance(cell, Number):
        return str(cell)
    # Entities, because not every dialect takes a backslash before these.
    text = re.sub(r"([\\`*_\[\]|$~])", r"\\\1", _one_line(cell))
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


def latex_text(cell: Cell) -> str:
    text = "".join(_LATEX.get(character, character) for character in _one_line(str(cell)))
    return text.replace("-", "$-$") if isinstance(cell, Number) else re.sub("-(?=-)", "-{}", text)


def as_latex(table: Table) -> str:
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    heading, *body = (
        " & ".join(map(latex_text, row)) + r" \\" for row in (table.columns, *table.rows)
    )
    return "\n".join(
        [
            f"% spoofbench format_version {storage.FORMAT_VERSION}. Needs the booktabs package.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(f'{table.title}. {table.caption}'.strip())}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            heading,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )
