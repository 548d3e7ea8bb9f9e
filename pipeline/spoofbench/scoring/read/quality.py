"""`quality.csv`, read back."""

from collections import defaultdict
from math import nan
from pathlib import Path

from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.read.figure_tables import read_rows


def read_stoi(path: Path) -> dict[str, dict[str, Figure]]:
    """By split and condition, for the conditions that have one."""
    found: dict[str, dict[str, Figure]] = defaultdict(dict)
    for row in read_rows(path):
        if row["metric"] == "stoi" and row["value"] is not None:
            low, high = (nan if row[end] is None else row[end] for end in ("ci_low", "ci_high"))
            found[row["split"]][row["condition"]] = Figure(row["value"], row["n"], ends=(low, high))
    return found
