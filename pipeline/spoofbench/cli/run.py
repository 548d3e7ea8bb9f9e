"""`spoofbench run`: the bundled workflow, in any folder."""

import argparse
import os
import tempfile
from pathlib import Path

from spoofbench.base.bundle import ROOT
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.lock_mode import LOCKED_VARIABLE
from spoofbench.base.settings import path_of

LOCKED_OPTION = "--locked"
LIST_OPTIONS = ("--config", "--configfile")
PROFILE_OPTIONS = ("--profile", "--workflow-profile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every argument but `--locked` goes to Snakemake."""


def _check_encoding(config: Path) -> None:
    """Snakemake reads this file before the workflow can, and would end in a traceback."""
    try:
        config.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise SpoofbenchError(f"{config} is not UTF-8 text. Save it as UTF-8.") from None


def _check_writable(folder: Path, remedy: str) -> None:
    """Snakemake writes here before it reads the workflow, and would end in a traceback."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SpoofbenchError(f"Cannot write in {folder} ({error.strerror}). {remedy}") from None


def run(arguments: argparse.Namespace) -> None:
    given, folder = list(arguments.snakemake_arguments), Path()
    if LOCKED_OPTION in given:
        given = [word for word in given if word != LOCKED_OPTION]
        os.environ[LOCKED_VARIABLE] = "1"
    last_option = ""
    for position, word in enumerate(given):
        if word.startswith("-"):
            last_option = word
        elif last_option in LIST_OPTIONS and "=" not in word and not Path(word).exists():
            raise SpoofbenchError(
                f"'{word}' follows {last_option}, but is no file or KEY=VALUE. Correct it or, if "
                f"it is a target, put it before {last_option}."
            )
        option, equals, name = word.rpartition("=")
        if not equals and position:
            option = given[position - 1]
        if option == "--configfile":
            _check_encoding(Path(name))
        if option in ("-d", "--directory"):
            folder = Path(name)
        bundled = ROOT / "profiles" / name.removeprefix("profiles/")
        if option in PROFILE_OPTIONS and bundled.is_dir() and not Path(name).exists():
            given[position] = word.removesuffix(name) + str(bundled)
    _check_writable(folder.absolute(), "Run in another folder, or name one with --directory.")
    cache = path_of(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    _check_writable(cache / "snakemake", "Set XDG_CACHE_HOME to a folder that you can write in.")
    # Planning multiplies no matrices, and each idle thread spins at first. Jobs set their own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from snakemake.cli import main

    main(["--snakefile", str(ROOT / "Snakefile"), *given])
