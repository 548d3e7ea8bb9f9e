"""`spoofbench run`: the bundled workflow, in any folder."""

import argparse
import os
import sys
from pathlib import Path

from spoofbench.base.bundle import ROOT
from spoofbench.base.errors import SpoofbenchError

PROFILE_OPTIONS = ("--profile", "--workflow-profile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every argument goes to Snakemake."""


def _check_encoding(config: Path) -> None:
    """Snakemake reads this file before the workflow can, and would end in a traceback."""
    try:
        config.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise SpoofbenchError(f"{config} is not UTF-8 text. Save it as UTF-8.") from None


def run(arguments: argparse.Namespace) -> None:
    given = list(arguments.snakemake_arguments)
    for position, word in enumerate(given):
        option, equals, name = word.rpartition("=")
        if not equals and position:
            option = given[position - 1]
        if option == "--configfile":
            _check_encoding(Path(name))
        bundled = ROOT / "profiles" / name.removeprefix("profiles/")
        if option in PROFILE_OPTIONS and bundled.is_dir() and not Path(name).exists():
            given[position] = word.removesuffix(name) + str(bundled)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *given]
    os.execv(sys.executable, command)
