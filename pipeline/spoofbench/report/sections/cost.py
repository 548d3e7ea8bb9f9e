"""What each detector costs in time."""

import numpy as np

from spoofbench.detectors.cost import COST, FIGURES, PER_CALL
from spoofbench.report.blocks import UNDEFINED, Record, Table, count
from spoofbench.scoring.read.figure_tables import Row, read_rows

HEADINGS = ["Median (s)", "95th percentile (s)", "Mean (s)", "Real-time factor"]


def _rows(benchmark: str) -> list[Row]:
    return (
        [row for row in read_rows(COST) if row["benchmark"] == benchmark] if COST.exists() else []
    )


def seconds_per_clip(benchmark: str, detector: str) -> str:
    """The median on the hardware that scored most clips. Empty if it was not timed."""
    own = [row for row in _rows(benchmark) if row["detector"] == detector]
    return _two_digits(max(own, key=lambda row: row["n"])[FIGURES[0]]) if own else ""


def cost(benchmark: str) -> Table:
    own = _rows(benchmark)
    rows: list[Record] = [
        {
            "Detector": row["detector"],
            **{h: _two_digits(row[name]) for h, name in zip(HEADINGS, FIGURES, strict=True)},
            "Clips": count(row["n"]),
            "Timed": row["timed"],
            "Hardware": row["hardware"],
        }
        for row in own
    ]
    caption = (
        "Wall time when each clip was first scored, over all conditions. The real-time factor is "
        "that time divided by the audio's length, so below 1 is quicker than real time. Other "
        "jobs ran beside it: times differ between runs, and are no part of any comparison."
    )
    if any(row["timed"] == PER_CALL for row in own):
        caption += (
            " A command that writes no {times} is timed per call: its clips share that time, "
            "start-up included, so the median is of those shares and the slowest clips are unknown."
        )
    return Table.of(["cost"], "Time per clip", rows, caption)


def _two_digits(cell: str) -> str:
    """Two significant digits. Times differ a millionfold, so no fixed number of decimals fits."""
    if not cell:
        return UNDEFINED
    return np.format_float_positional(float(cell), 2, fractional=False, trim="-")
