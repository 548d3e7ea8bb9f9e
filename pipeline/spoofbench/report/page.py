"""Sections as one HTML file, with their tables and figures as files beside it."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from spoofbench import __version__
from spoofbench.report import drawing, heat_map, table_files
from spoofbench.report.blocks import Number, Plot, Section, Table, numeric_columns
from spoofbench.report.colours import heat_colours
from spoofbench.store import layout, storage
from spoofbench.store.contents import report_files

TABLES = layout.RESULTS / "tables"
FIGURES = layout.RESULTS / "figures"
MOST_ROWS, FEWEST_ROWS = 60, 3
# A cell with its interval and colour is about 100 bytes.
MOST_CELLS = 25_000
MOST_COLUMNS = 24
LONGEST_CELL, LONGEST_NOTE = 400, 700
LONGEST_STEM = 120


def visible_part(table: Table, most_rows: int = MOST_ROWS) -> Table:
    """What the page shows of a table. Its files hold all of it."""
    rows = [row[:MOST_COLUMNS] for row in table.rows[:most_rows]]
    return replace(table, columns=table.columns[:MOST_COLUMNS], rows=rows)


def _rows_that_fit(tables: Sequence[Table]) -> int:
    for rows in range(MOST_ROWS, FEWEST_ROWS, -1):
        cells = (min(len(t.rows), rows) * min(len(t.columns), MOST_COLUMNS) for t in tables)
        if sum(cells) <= MOST_CELLS:
            return rows
    return FEWEST_ROWS


class Namer:
    """Gives names that are safe for files and links, and distinct even where case is ignored."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __call__(self, parts: Sequence[str]) -> str:
        words = (re.sub(r"[^a-z0-9]+", "_", part.lower()).strip("_") for part in parts)
        plain = "-".join(filter(None, words))[:LONGEST_STEM]
        candidates = (plain if number == 1 else f"{plain}-{number}" for number in count(1))
        name = next(name for name in candidates if name not in self.taken)
        self.taken.add(name)
        return name


def without_figures(section: Section) -> Section:
    blocks = [
        replace(block, heat_map=False) if isinstance(block, Table) else block
        for block in section.blocks
        if not isinstance(block, Plot)
    ]
    return replace(section, blocks=blocks, sections=list(map(without_figures, section.sections)))


def write_page(
    title: str, sections: Sequence[Section], labels: Mapping[str, str], all_tables: bool = False
) -> None:
    """Write the report. The first section is the first page, and the others are folded."""
    stems = _stems(sections)
    tables = [block for block in stems if isinstance(block, Table)]
    plots = [block for block in stems if isinstance(block, Plot)]
    most_rows = _rows_that_fit(tables)
    # Nothing may be lost, so a table that the page cuts is written too.
    written = [t for t in tables if all_tables or t.for_paper or _is_cut(t, most_rows)]
    filed: list[Table | Plot] = [*written, *plots]
    _remove_stale([path for block in filed for path in _files(block, stems[block])])
    for table in written:
        _write_table(table, stems[table], labels)
    page = _template().render(
        title=title,
        sections=sections,
        stems=stems,
        anchors=_anchors(sections),
        written=set(written),
        pictures={
            plot: Markup(drawing.write_figure(plot, FIGURES / f"{stems[plot]}.pdf", inline=True))
            for plot in plots
        },
        all_tables=all_tables,
        version=__version__,
        format_version=storage.FORMAT_VERSION,
        longest_cell=LONGEST_CELL,
        longest_note=LONGEST_NOTE,
        most_rows=most_rows,
    )
    storage.write_text(layout.REPORT, page)


def _is_cut(table: Table, most_rows: int) -> bool:
    return len(table.rows) > most_rows or len(table.columns) > MOST_COLUMNS


def _stems(sections: Sequence[Section]) -> dict[Table | Plot, str]:
    """Each block's file name. A plot and its table may share one."""
    name_pdf, name_table = Namer(), Namer()
    blocks = [(each.title, block) for each in sections for block in each.all_blocks()]
    tables = {b: name_table([title, *b.name]) for title, b in blocks if isinstance(b, Table)}
    name_pdf.taken |= {stem for table, stem in tables.items() if table.heat_map}
    return tables | {b: name_pdf([title, *b.name]) for title, b in blocks if isinstance(b, Plot)}


def _anchors(sections: Sequence[Section]) -> dict[tuple[str, ...], str]:
    """The link anchors, keyed by (section title,) or by (section title, part title)."""
    name, places = Namer(), list[tuple[str, ...]]()
    for section in sections:
        places += [(section.title,), *((section.title, part.title) for part in section.sections)]
    return {titles: name(titles) for titles in places}


def _write_table(table: Table, stem: str, labels: Mapping[str, str]) -> None:
    table_files.write_table_files(TABLES, stem, table, labels)
    if table.heat_map:
        drawn = visible_part(table)
        if _is_cut(table, MOST_ROWS):
            drawn = replace(drawn, title=f"{drawn.title} (first part)")
        drawing.write_figure(heat_map.as_figure(drawn), FIGURES / f"{stem}.pdf", inline=False)


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("spoofbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda data: base64.b64encode(data).decode(),
        heat_colours=heat_colours,
        visible_part=visible_part,
        numeric_columns=numeric_columns,
    )
    environment.tests["figure"] = lambda cell: isinstance(cell, Number)
    return environment.get_template("report.html")


def _files(block: Table | Plot, stem: str) -> Iterator[Path]:
    if isinstance(block, Table):
        yield from (TABLES / f"{stem}{suffix}" for suffix in table_files.SUFFIXES)
    if isinstance(block, Plot) or block.heat_map:
        yield FIGURES / f"{stem}.pdf"


def _remove_stale(wanted: list[Path]) -> None:
    for path in set(report_files()) - set(wanted):
        if path.parent in (TABLES, FIGURES):
            path.unlink(missing_ok=True)
    storage.write_json(layout.REPORT_FILES, {"files": [path.as_posix() for path in wanted]})
