"""`quality.csv`, read back."""

from spoofbench.scoring.read.figure_tables import read_rows
from spoofbench.store import layout


def mean_stoi(benchmark: str) -> dict[str, dict[str, float]]:
    """The mean STOI by split and condition, where there is one. Empty if it was not measured."""
    found: dict[str, dict[str, float]] = {}
    path = layout.quality(benchmark)
    for row in read_rows(path) if path.exists() else []:
        if row["metric"] == "stoi" and row["value"] is not None:
            found.setdefault(row["split"], {})[row["condition"]] = row["value"]
    return found
