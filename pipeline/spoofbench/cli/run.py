"""`spoofbench run`: the bundled workflow, in any folder."""

import argparse
import os
import sys

from spoofbench.bundle import ROOT

PROFILE_OPTIONS = ("--profile", "--workflow-profile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every argument goes to Snakemake."""


def run(arguments: argparse.Namespace) -> None:
    given = list(arguments.snakemake_arguments)
    for position, word in enumerate(given):
        option, equals, name = word.rpartition("=")
        if not equals and position:
            option = given[position - 1]
        bundled = ROOT / "profiles" / name.removeprefix("profiles/")
        if option in PROFILE_OPTIONS and bundled.is_dir() and not os.path.exists(name):  # noqa: PTH110
            given[position] = word.removesuffix(name) + str(bundled)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *given]
    os.execv(sys.executable, command)
