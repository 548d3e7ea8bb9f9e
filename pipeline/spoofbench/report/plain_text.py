"""`summary.txt`: the first page for a terminal of 80 columns."""

import textwrap
from collections.abc import Iterator

from spoofbench.report.blocks import (
    Paragraph,
    Table,
    Text,
    counted,
    one_line,
    shortened,
    split_to_fit,
)
from spoofbench.report.curves import snr_table
from spoofbench.report.first_page.answers import FirstPage
from spoofbench.report.first_page.overview import errors_table
from spoofbench.report.sections.data_sheet import splits_table
from spoofbench.report.sections.leaderboard import standings
from spoofbench.report.terms import terms_in

WIDTH, GAP = 80, 2
LONGEST_CELL = 28
MOST_ROWS = 20
MOST_WARNINGS = 4
MOST_SWEEP_TABLES = 2
KEY_TERMS = ("Brackets", "±", "EER")


def as_plain_text(page: FirstPage) -> str:
    parts = [list(_paragraph(each)) for each in page.sentences(page.room)]
    room = page.room._replace(with_worst=3 * len(page.subjects) <= MOST_ROWS)
    parts += (list(_table(table)) for table in _tables(page, room.with_worst))
    if omissions := page.omissions(room):
        parts.append(_lines(f"Not shown here: {omissions}. The report's Summary has all."))
    shown = Text(" ".join(line for lines in parts for line in lines))
    definitions = (item for terms in terms_in([shown]) for item in terms.definitions.items())
    parts.append([f"{term}: {meaning}" for term, meaning in definitions if term in KEY_TERMS])
    parts.append(list(_warnings(page)))
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _lines(text: str, indent: str = "") -> list[str]:
    # A no-break space keeps a number on the line of its percent sign.
    text = one_line(text).replace(" %", "\N{NO-BREAK SPACE}%")
    lines = textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=f"{indent}  ", break_on_hyphens=False
    )
    return [line.replace("\N{NO-BREAK SPACE}%", " %") for line in lines]


def _paragraph(paragraph: Paragraph) -> Iterator[str]:
    calm = " ".join(claim.text for claim in paragraph.claims if not claim.is_alarm)
    yield from _lines(f"{paragraph.about}: {calm}")
    for claim in paragraph.claims:
        if claim.is_alarm:
            yield from _lines(f"Warning: {claim.text}", "  ")


def _warnings(page: FirstPage) -> Iterator[str]:
    for doubt in page.doubts[:MOST_WARNINGS]:
        about = ", ".join(filter(None, [doubt.benchmark, *doubt.detectors]))
        yield from _lines(f"Warning ({about}): {doubt.text}" if about else doubt.shown().text)
    if rest := page.doubts[MOST_WARNINGS:]:
        yield f"The report has {counted(len(rest), 'more warning')}."


def _tables(page: FirstPage, with_worst: bool) -> Iterator[Table]:
    yield errors_table(page.subjects, with_worst) or splits_table(page.every, MOST_ROWS)
    if page.board.is_across_benchmarks:
        yield standings(page.board)
    sweeps = [
        table
        for results in page.every
        for metric in dict.fromkeys(system.headline for system in results.systems)
        for systems in [[s for _, r, s in page.subjects if r is results and s.headline == metric]]
        for table in snr_table(results, systems, metric)
    ]
    yield from sweeps[:MOST_SWEEP_TABLES]


def _table(table: Table) -> Iterator[str]:
    whole = [
        [one_line(str(cell)) for cell in row] for row in (table.columns, *table.rows[:MOST_ROWS])
    ]
    texts = [text for row in whole for text in row]
    short = dict(zip(texts, shortened(texts, LONGEST_CELL), strict=True))
    rows = [[short[text] for text in row] for row in whole]
    widths = [max(map(len, column)) + GAP for column in zip(*rows, strict=True)]
    yield from _lines(table.title)
    repeated = 2 if table.columns[1] in ("Speech", "SNR (dB)", "Split") else 1
    # The last column needs no gap.
    parts = split_to_fit(widths, WIDTH + GAP, repeated)
    # Long names stand above their rows, so that the figures stay side by side.
    if names_above := repeated == 2 and len(parts) > 1:
        parts = split_to_fit([GAP, *widths[1:]], WIDTH + GAP, repeated)
    for columns in parts:
        for position, row in enumerate(rows):
            if names_above and position and row[0] not in ("", rows[position - 1][0]):
                yield from _lines(whole[position][0])
            padded = [row[at].ljust(widths[at]) for at in columns]
            yield "".join([" " * GAP, *padded[1:]] if names_above else padded).rstrip()
    if rest := table.rows[MOST_ROWS:]:
        yield f"... and {counted(len(rest), 'more row')} in the report."
    if any("†" in cell for row in rows for cell in row):
        yield "†: trained on a part of a corpus under test, which may flatter it."
