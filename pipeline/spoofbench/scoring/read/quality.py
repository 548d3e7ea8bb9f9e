"""`quality.csv`, read back."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from spoofbench.scoring.metrics.bootstrap import Figure


def read_stoi(path: Path) -> dict[str, dict[str, Figure]]:
    """By split and condition, for the conditions that have one."""
    table = pd.read_csv(
        path,
        dtype={"condition": "str"},
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    found: dict[str, dict[str, Figure]] = defaultdict(dict)
    for row in table[table["metric"] == "stoi"].dropna(subset="value").to_dict("records"):
        ends = row["ci_low"], row["ci_high"]
        found[row["split"]][row["condition"]] = Figure(row["value"], row["n"], ends=ends)
    return found
