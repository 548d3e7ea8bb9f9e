"""`spoofbench bundle OUT.zip`."""

import argparse
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import path_of
from spoofbench.runs.bundles import times
from spoofbench.runs.bundles.finished import finished_run
from spoofbench.runs.bundles.write import write_bundle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    listed: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "NAME"}
    add("out", type=Path, metavar="OUT.zip", help="the file to write")
    add("--directory", type=Path, default=Path(), help="the run's folder (default: this one)")
    add("--detector", help="default: all", **listed)
    add("--condition", help="default: all; clean is always kept", **listed)
    add("--column", help="columns of the corpus to carry although no figure needs them", **listed)


def run(arguments: argparse.Namespace) -> int:
    out = path_of(arguments.out)
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise SpoofbenchError(f"{out} cannot be a bundle. Name a file that ends in .zip.")
    root = path_of(arguments.directory).resolve()
    finished = finished_run(root, arguments.detector, arguments.condition)
    description = write_bundle(finished, out, arguments.column)
    detectors = examples((each.name for each in description.config.detectors), 20) or "no detector"
    print(f"Wrote {out} ({out.stat().st_size / 1e6:,.1f} MB), with the scores of {detectors}.")
    print("It has no audio. It has each clip's id, and these columns about speakers:")
    for benchmark, columns in description.speaker_columns.items():
        print(f"  {benchmark}: {', '.join(columns)}")
    if (cost := times.file_beside(out)).exists():
        print(f"Send {cost} with it, for a merged report to show times and hardware.")
    return 0
