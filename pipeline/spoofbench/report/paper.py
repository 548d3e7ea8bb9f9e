"""What makes a table fit for a paper: conditions in words, and the best value marked."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from spoofbench.report.blocks import Cell, Number, Table, known

_AMOUNT = re.compile(r"(m?)(\d+)(?:p(\d+))?(db|hz|kbps|pct|ms)")
_UNITS = {"db": "dB", "hz": "Hz", "kbps": "kbit/s", "pct": "%", "ms": "ms"}
_PHRASES = {
    r"amr_([nw])b": lambda found: f"AMR-{found[1].upper()}B",
    r"bandpass_(\d+)_(\d+)hz": lambda found: f"band-pass_{found[1]} to {found[2]} Hz,",
    r"g(7\d\d)": lambda found: f"G.{found[1]}",
    r"(low|high|band)pass": lambda found: f"{found[1]}-pass",
}
_WORDS = {
    **{word: word.upper() for word in ("aac", "drr", "gsm", "mp3", "snr")},
    **{word: word.title() for word in ("codec2", "opus", "speex", "vorbis")},
    **{"alaw": "A-law", "mulaw": "mu-law", "encodec": "EnCodec", "rawboost": "RawBoost"},
}


def readable(condition: str) -> str:
    """`snr_m5db` is '-5 dB', and `opus_16kbps` is 'Opus 16 kbit/s'."""
    # An SNR is the level of the noise that is named before it, if one is.
    name = re.sub(rf"(^|_)snr_(?={_AMOUNT.pattern}$)", lambda f: ",_" * bool(f[1]), condition)
    for pattern, words in _PHRASES.items():
        name = re.sub(rf"(?<![^_]){pattern}(?![^_,])", words, name)
    text = " ".join(_word(part.rstrip(",")) + "," * part.endswith(",") for part in name.split("_"))
    text = re.sub(",+", ",", text).rstrip(",")
    return text if len(text) == 1 else text[:1].upper() + text[1:]


def _word(word: str) -> str:
    if not (found := _AMOUNT.fullmatch(word)):
        return _WORDS.get(word, word)
    value, unit = float(f"{'-' * bool(found[1])}{found[2]}.{found[3] or 0}"), _UNITS[found[4]]
    if unit == "Hz" and value >= 1000:
        value, unit = value / 1000, "kHz"
    return f"{value:.10g} {unit},"


def with_readable_conditions(table: Table) -> Table:
    """In columns headed 'Condition' or the like, and in the headings of `conditions_from`."""
    columns = [
        at
        for at, heading in enumerate(table.columns)
        if heading.endswith(("Condition", " condition"))
    ]
    start = len(table.columns) if table.conditions_from is None else table.conditions_from
    cells = (row[at] for row in table.rows for at in columns)
    names = {
        name: readable(name) for name in (*cells, *table.columns[start:]) if isinstance(name, str)
    }
    # Names that would read alike, such as a_b and A_b, stay as they are.
    uses = Counter(names.values())
    names = {name: text if uses[text] == 1 else name for name, text in names.items()}
    rows = [
        [names.get(str(cell), cell) if at in columns else cell for at, cell in enumerate(row)]
        for row in table.rows
    ]
    headings = [*table.columns[:start], *(names[name] for name in table.columns[start:])]
    return replace(table, columns=headings, rows=rows)


def best_across(table: Table) -> Table:
    """Mark the best figure of each row, where the columns are detectors."""
    return _captioned(table, [_marked(row) for row in table.rows], "row")


def best_down(table: Table, alike: Sequence[int] = ()) -> Table:
    """Mark the best figure of each column, among rows that agree in the columns `alike`."""
    groups = defaultdict(list)
    for position, row in enumerate(table.rows):
        groups[tuple(str(row[at]) for at in alike)].append(position)
    rows = list(table.rows)
    for positions in groups.values():
        columns = map(_marked, zip(*(rows[at] for at in positions), strict=True))
        for position, row in zip(positions, list(zip(*columns, strict=True)), strict=True):
            rows[position] = list(row)
    return _captioned(table, rows, "benchmark's column" if len(groups) > 1 else "column")


def _captioned(table: Table, rows: Sequence[Sequence[Cell]], line: str) -> Table:
    if not any(isinstance(cell, Number) and cell.is_best for row in rows for cell in row):
        return table
    return replace(table, rows=rows, caption=f"{table.caption} Bold: the best of a {line}.".strip())


def _marked(cells: Sequence[Cell]) -> list[Cell]:
    """Figures that are printed alike are all the best, or none is."""
    rivals = [c for c in cells if isinstance(c, Number) and c.better and known(c.value)]
    if len(rivals) < 2:
        return list(cells)
    choose = min if rivals[0].better == "lower" else max
    best = replace(choose(rivals, key=lambda number: number.value or 0), mark="").text
    return [
        replace(cell, is_best=True)
        if isinstance(cell, Number) and cell.better and replace(cell, mark="").text == best
        else cell
        for cell in cells
    ]
