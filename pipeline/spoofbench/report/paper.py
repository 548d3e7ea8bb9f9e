"""What makes a table fit for a paper: conditions in words, and the best value marked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from spoofbench.base.registry import SUITES
from spoofbench.config.conditions import Condition
from spoofbench.report.blocks import Cell, Number, Table, known


def condition_label(condition: Condition) -> str:
    """The condition's name in words. Each step supplies the words for its part of the name."""
    name, steps = f"_{condition.name}", []
    if (grade := condition.grade) and grade.suite in SUITES:
        name = name.replace(grade.kind, SUITES.load(grade.suite).labels.get(grade.kind, grade.kind))
    for step in reversed(condition.chain):
        if name.endswith(part := f"_{step.default_name()}"):
            name = name.removesuffix(part)
            steps.append(step)
    if len(steps) == 1 and not name:
        words = steps[0].label_alone()
    else:
        words = f"{name.replace('_', ' ')} {', '.join(step.label() for step in steps[::-1])}"
    words = words.strip()
    return words[:1].upper() + words[1:]


def with_condition_labels(table: Table, labels: Mapping[str, str]) -> Table:
    """Replace condition names with their labels, in cells and in headings."""
    columns = [
        at
        for at, heading in enumerate(table.columns)
        if heading.endswith(("Condition", " condition"))
    ]
    start = len(table.columns) if table.conditions_from is None else table.conditions_from
    cells = (str(row[at]) for row in table.rows for at in columns)
    names = {name: labels[name] for name in (*cells, *table.columns[start:]) if name in labels}
    # Names that would read alike, such as a_b and A_b, stay as they are.
    uses = Counter(names.values())
    names = {name: text if uses[text] == 1 else name for name, text in names.items()}
    rows = [
        [names.get(str(cell), cell) if at in columns else cell for at, cell in enumerate(row)]
        for row in table.rows
    ]
    headings = [*table.columns[:start], *(names.get(name, name) for name in table.columns[start:])]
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
    """Mark the best of the cells. Figures that print the same as the best are marked too."""
    ranked = [c for c in cells if isinstance(c, Number) and c.better and known(c.value)]

    def marked(cell: Number) -> Number:
        rivals = [each for each in ranked if each.measured_on == cell.measured_on]
        best = (min if cell.better == "lower" else max)(rivals, key=lambda each: each.value or 0)
        is_best = len(rivals) > 1 and replace(cell, mark="").text == replace(best, mark="").text
        return replace(cell, is_best=is_best)

    return [marked(c) if isinstance(c, Number) and c in ranked else c for c in cells]
