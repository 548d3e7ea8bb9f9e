"""Detectors ranked over the benchmarks, and how sure that order is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from spoofbench.base.redaction import shown_notes
from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import Block, Cell, Number, Plot, Table, Text, Unit
from spoofbench.report.colours import error_shade
from spoofbench.report.drawing import drawn_part
from spoofbench.report.marks import Mark, draw_marks
from spoofbench.report.metric_tables import pair_row
from spoofbench.report.paper import best_across, best_down
from spoofbench.report.terms import PAIRED
from spoofbench.scoring.evaluate.evaluator import AT_DEV
from spoofbench.scoring.evaluate.leaderboard import SEPARATOR, Entry
from spoofbench.scoring.metrics.table import metric_named
from spoofbench.scoring.read.figure_tables import NEW_ATTACKS, NEW_RANKS, Row, read_rows
from spoofbench.store import layout, storage

TOTALS = ("average_eer", "pooled_eer")
MARK = "†"
MARKED = f" {MARK}: the model was trained on a part of a corpus under test, which may flatter it."
MOST_DRAWN = 30


def _entry(row: Row) -> Entry:
    return Entry(row["detector"], row["trained_on"])


def _rate(row: Row | None) -> Number:
    if row is None or row["value"] is None:
        return Number(None)
    mark = "" if row["own_training_data"] in ("", "False") else MARK
    return Number.of(row, shade=error_shade(row["value"]), better="lower", mark=mark)


def _rank(row: Row | None) -> Number:
    return Number(row["rank"], "count", row["rank_low"], row["rank_high"]) if row else Number(None)


@dataclass(frozen=True)
class Leaderboard:
    totals: dict[tuple[Entry, str, str], Row]
    """The rows of the leaderboard, by entry, condition and metric."""
    entries: list[Entry]
    """The models that have a rank, ordered by their average EER on clean speech."""
    benchmarks: list[str]

    @classmethod
    def read(cls) -> "Leaderboard":
        totals = {
            (_entry(row), row["condition"], row["metric"]): row
            for row in read_rows(layout.LEADERBOARD)
        }
        ranked = [row for at, row in totals.items() if at[1:] == (CLEAN, TOTALS[0]) and row["rank"]]
        benchmarks = ranked[0]["benchmark_names"].split(SEPARATOR) if ranked else []
        return cls(totals, list(map(_entry, ranked)), benchmarks)

    @property
    def is_across_benchmarks(self) -> bool:
        return len(self.benchmarks) > 1

    @property
    def metrics(self) -> tuple[str, ...]:
        """With one benchmark, the average and the pooled EER are equal, so one is shown."""
        return TOTALS if self.is_across_benchmarks else TOTALS[:1]

    def name_of(self, metric: str) -> str:
        return metric_named(metric if self.is_across_benchmarks else "eer").label

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(at[1] for at in self.totals if at[0] in self.entries))

    def mark_note(self) -> str:
        rows = (self.totals[entry, CLEAN, TOTALS[0]] for entry in self.entries)
        return MARKED if any(row["own_training_data"] for row in rows) else ""


def standings(board: Leaderboard) -> Table:
    columns, rows = ["Detector"], [list[Cell]([entry.label]) for entry in board.entries]
    for metric in board.metrics:
        columns += [f"{board.name_of(metric)} (%)", f"Rank by {board.name_of(metric)}"]
        for row, entry in zip(rows, board.entries, strict=True):
            total = board.totals[entry, CLEAN, metric]
            row += [_rate(total), _rank(total)]
    caption = f"Clean speech of {', '.join(board.benchmarks)}. "
    if board.is_across_benchmarks:
        caption += (
            "The average is the unweighted mean of their EERs. The pooled EER has one threshold "
            "for all raw scores, so large benchmarks weigh more. "
        )
    caption += "Brackets hold 95 % intervals, and the ranks that the data cannot rule out."
    caption += board.mark_note()
    return best_down(Table(["leaderboard"], "Leaderboard", columns, rows, caption, for_paper=True))


def leaderboard(board: Leaderboard) -> Iterator[Block]:
    """The leaderboard section. With several benchmarks, the standings are in the summary."""
    by_benchmark = read_rows(layout.LEADERBOARD_BENCHMARKS)
    transfers = list(_transfers(by_benchmark))
    if board.is_across_benchmarks:
        yield _by_benchmark(board, by_benchmark)
        yield _plot(board)
    elif len(board.entries) > 1:
        yield replace(standings(board), name=["standings"])
    elif not transfers:
        return
    if len(board.entries) > 1:
        yield _ranks_for_new_attacks(board)
    if board.is_across_benchmarks and len(board.conditions) > 1:
        yield from (_eers_by_condition(board, metric) for metric in board.metrics)
    if len(board.entries) > 1 and len(board.conditions) > 1:
        yield from (_ranks_by_condition(board, metric) for metric in board.metrics)
    if board.is_across_benchmarks and len(board.entries) > 1:
        yield _pairs(board)
    yield from transfers
    for note in shown_notes(storage.read_json(layout.LEADERBOARD_NOTES)["notes"]):
        yield Text(note, "info")


def _by_benchmark(board: Leaderboard, rows: Sequence[Row]) -> Table:
    eers = {
        (_entry(row), row["benchmark"]): row
        for row in rows
        if (row["condition"], row["metric"]) == (CLEAN, "eer")
    }
    cells: list[list[Cell]] = [
        [entry.label, *(_rate(eers.get((entry, name))) for name in board.benchmarks)]
        for entry in board.entries
    ]
    title, caption = "EER (%) by benchmark", f"Clean speech.{board.mark_note()}"
    columns = ["Detector", *board.benchmarks]
    table = Table(["by_benchmark"], title, columns, cells, caption, heat_map=True, for_paper=True)
    return best_down(table)


def _by_condition(
    board: Leaderboard, metric: str, cell: Callable[[Row | None], Number]
) -> tuple[list[str], list[list[Cell]]]:
    """The headings and rows of a table with one column per detector."""
    return ["Condition", *(entry.label for entry in board.entries)], [
        [name, *(cell(board.totals.get((entry, name, metric))) for entry in board.entries)]
        for name in board.conditions
    ]


def _eers_by_condition(board: Leaderboard, metric: str) -> Table:
    name, title = [metric, "by_condition"], f"{board.name_of(metric)} (%) by condition"
    caption = f"The conditions that all benchmarks share.{board.mark_note()}"
    cells = _by_condition(board, metric, _rate)
    return best_across(Table(name, title, *cells, caption, heat_map=True, for_paper=True))


def _ranks_by_condition(board: Leaderboard, metric: str) -> Table:
    name, title = [metric, "ranks"], f"Rank by {board.name_of(metric)} in each condition"
    caption = "Brackets hold the ranks that the data cannot rule out, at 95 %."
    return Table(name, title, *_by_condition(board, metric, _rank), caption, folded=True)


def _for_new_attacks(row: Row, unit: Unit) -> Number:
    low, high = (row.get(end) for end in NEW_ATTACKS)
    return Number(None if low is None and high is None else row["value"], unit, low, high)


def paired_gaps(condition: str) -> Iterator[tuple[str, str, str, Number, Number]]:
    """Each pair's two labels, metric and difference, for these attacks and for new ones."""
    for row in read_rows(layout.LEADERBOARD_PAIRS):
        if row["condition"] == condition and row["metric"] in TOTALS:
            this, other = _entry(row).label, Entry(row["versus"], row["versus_trained_on"]).label
            gaps = Number.of(row, "points"), _for_new_attacks(row, "points")
            yield this, other, row["metric"], *gaps


def _ranks_for_new_attacks(board: Leaderboard) -> Table:
    rows: list[list[Cell]] = []
    for entry in board.entries:
        total = board.totals[entry, CLEAN, TOTALS[0]]
        if total.get(NEW_RANKS[0]):
            rank = Number(total["rank"], "count", total[NEW_RANKS[0]], total[NEW_RANKS[1]])
            rate = replace(_for_new_attacks(total, "percent"), mark=_rate(total).mark)
            rows.append([entry.label, rate, rank])
    columns = ["Detector", f"{board.name_of(TOTALS[0])} (%)", "Rank"]
    caption = f"Clean speech, with the attacks resampled too.{board.mark_note()}"
    return Table(["new_attacks"], "The standings for new attacks", columns, rows, caption)


def _pairs(board: Leaderboard) -> Table:
    rows = [
        pair_row(this, other, gap, new, Metric=metric_named(metric).label)
        for this, other, metric, gap, new in paired_gaps(CLEAN)
    ]
    caption = f"Clean speech. {PAIRED} The ranges of ranks allow for the number of pairs."
    is_long = len(board.entries) > 4
    return Table.of(["between_detectors"], "Paired differences", rows, caption, folded=is_long)


def _transfers(rows: Sequence[Row]) -> Iterator[Table]:
    """A table for each dev split whose thresholds serve another benchmark."""
    clean = [row for row in rows if row["condition"] == CLEAN]
    found = {(_entry(r), r["benchmark"], r["threshold_from"], r["metric"]): r for r in clean}
    transferred = [key for key in found if key[2] not in ("", key[1])]
    for source in dict.fromkeys(key[2] for key in transferred):
        entries = {key[0] for key in transferred if key[2] == source}
        cells: list[list[Cell]] = [
            [
                name,
                entry.label,
                _rate(found.get((entry, name, "", "eer"))),
                *(_rate(found[entry, name, source, metric]) for metric in AT_DEV),
            ]
            for entry, name, origin, first in found
            if (origin, first) == (source, AT_DEV[0]) and entry in entries
        ]
        is_marked = any(getattr(cell, "mark", "") for row in cells for cell in row)
        yield Table(
            ["threshold_from", source],
            f"Errors at the threshold of {source}'s development split",
            ["Benchmark", "Detector", *(metric_named(m).heading for m in ("eer", *AT_DEV))],
            cells,
            "Clean speech. Rates far from the EER mean that the scores have shifted between "
            "corpora, even if their order survives." + (MARKED if is_marked else ""),
        )


def _plot(board: Leaderboard) -> Plot:
    shown = board.entries[:MOST_DRAWN]
    caption = "Clean speech, with 95 % intervals. Intervals can overlap though a pair differs."
    caption += drawn_part(MOST_DRAWN, len(board.entries), "detectors")
    panel = metric_named("eer").heading
    marks = [
        Mark(panel, entry.label, metric_named(metric).label, rate.value, rate.low, rate.high)
        for metric in TOTALS
        for entry in shown
        if (rate := _rate(board.totals[entry, CLEAN, metric])).value is not None
    ]
    draw = partial(draw_marks, marks, [panel])
    return Plot(["standings"], "Average and pooled EER", draw, (5.4, 1 + 0.4 * len(shown)), caption)
