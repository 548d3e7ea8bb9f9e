"""`spoofbench merge A.zip [B.zip ...] --out FOLDER`."""

import argparse
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import path_of
from spoofbench.runs.bundles.archive import printable
from spoofbench.runs.bundles.merge import merge
from spoofbench.store import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundles", type=Path, nargs="+", metavar="BUNDLE", help="files of 'spoofbench bundle'")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to write results/")
    add("--cores", type=int, default=1, help="more are quicker, and take more memory (1)")


def run(arguments: argparse.Namespace) -> int:
    bundles, out = list(map(path_of, arguments.bundles)), path_of(arguments.out)
    if absent := [path for path in bundles if not path.is_file()]:
        raise SpoofbenchError(f"{absent[0]} is no file. Name zip files of 'spoofbench bundle'.")
    merge(bundles, out, max(arguments.cores, 1))
    print(printable((out / layout.SUMMARY).read_text(encoding="utf-8").rstrip()))
    print(f"\nReport: {out / layout.REPORT}")
    return 0
