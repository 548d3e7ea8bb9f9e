"""Each detector's time per clip. Times differ between runs, so they go in a separate file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.limits import MAX_BUNDLE_JSON_BYTES
from spoofbench.detectors.cost import COLUMNS, COST, FIGURES
from spoofbench.runs.bundles.description import Description
from spoofbench.scoring.read.figure_tables import Row, read_rows
from spoofbench.store import spreadsheet, storage


def file_beside(bundle: Path) -> Path:
    return bundle.with_suffix(".cost.json")


def _of_detectors(rows: Sequence[Row], description: Description) -> list[Row]:
    config = description.config
    return [
        {column: row[column] for column in COLUMNS}
        for benchmark in config.benchmarks
        for detector in config.detectors_of(benchmark)
        for row in rows
        if (row["benchmark"], row["detector"]) == (benchmark.name, detector.name)
    ]


def write_beside(bundle: Path, description: Description) -> None:
    """Write the times beside the bundle. Call it in the run's folder."""
    file_beside(bundle).unlink(missing_ok=True)
    if rows := _of_detectors(read_rows(COST) if COST.exists() else [], description):
        content = {"bundle": seeds.digest(description.files), "rows": rows}
        storage.write_json(file_beside(bundle), content)


def read_beside(bundle: Path, description: Description) -> list[Row]:
    if not (path := file_beside(bundle)).is_file():
        return []
    if path.stat().st_size > MAX_BUNDLE_JSON_BYTES:
        raise SpoofbenchError(f"{path} is over the limit of {MAX_BUNDLE_JSON_BYTES:,} bytes.")
    content = storage.read_json(path)
    if content["bundle"] != seeds.digest(description.files):
        notify(f"Warning: {path} has the times of another bundle, so they are left out.")
        return []
    return [
        row | {name: float(row[name]) if row[name] else None for name in FIGURES}
        for row in _of_detectors(content["rows"], description)
    ]


def write_joint(rows_by_bundle: Sequence[list[Row]], joint: Description) -> None:
    """A detector that several bundles timed on a benchmark has the first one's times."""
    rows: list[Row] = []
    for given in rows_by_bundle:
        timed = {(row["benchmark"], row["detector"]) for row in rows}
        rows += (row for row in given if (row["benchmark"], row["detector"]) not in timed)
    frame = pd.DataFrame(_of_detectors(rows, joint), columns=list(COLUMNS))
    spreadsheet.write_csv(COST, frame.assign(format_version=storage.FORMAT_VERSION))
