"""The CSV files of the leaderboard and of failures: their columns, written and read back."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spoofbench.store import spreadsheet, storage

Row = dict[str, Any]
FIGURE = ("value", "ci_low", "ci_high")
NEW_ATTACKS = ("new_attacks_low", "new_attacks_high")
NEW_RANKS = ("new_attacks_rank_low", "new_attacks_rank_high")
MODEL = ("detector", "trained_on")
LEADERBOARD = (
    *("detector", "condition", "metric", *FIGURE, "rank", "benchmarks", "rank_low", "rank_high"),
    *("trained_on", "benchmark_names", "own_training_data", "n", *NEW_ATTACKS, *NEW_RANKS),
    "resampled",
)
PAIRS = (
    *(*MODEL, "versus", "versus_trained_on", "condition", "metric", *FIGURE, "n", *NEW_ATTACKS),
    "resampled",
)
BY_BENCHMARK = (
    *(*MODEL, "benchmark", "condition", "metric", "threshold_from", "threshold", *FIGURE),
    *("own_training_data", "n", *NEW_ATTACKS),
)
FAILURES = (
    *(*MODEL, "split", "kind", "condition", "label", "rank", "id", "speaker", "attack"),
    *("score", "clean_score", "threshold", "threshold_from", "wrong_in"),
)
SHIFTS = (*MODEL, "split", "condition", "label", "metric", *FIGURE, "n", "resampled")
WHOLE = ("rank", "rank_low", "rank_high", "benchmarks", "wrong_in", "n", *NEW_RANKS)
FRACTIONAL = (*FIGURE, *NEW_ATTACKS, "threshold", "score", "clean_score")


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]], columns: tuple[str, ...]) -> None:
    frame = pd.DataFrame(list(rows), columns=list(columns))
    frame = frame.astype({column: "Int64" for column in WHOLE if column in columns})
    spreadsheet.write_csv(path, frame.assign(format_version=storage.FORMAT_VERSION))


def read_rows(path: Path) -> list[Row]:
    """The rows, with spreadsheet escaping undone and None for an undefined number."""
    rows = pd.read_csv(path, dtype="str", keep_default_na=False).to_dict("records")
    return [{name: _typed(name, cell) for name, cell in row.items()} for row in rows]


def _typed(column: str, cell: str) -> Any:
    if column in WHOLE or column in FRACTIONAL:
        return (int if column in WHOLE else float)(cell) if cell else None
    return spreadsheet.restore(cell)
