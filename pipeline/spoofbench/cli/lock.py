"""`spoofbench lock [--update]`."""

import argparse
import os
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.engine.jobs import load_plan
from spoofbench.stages.lock import check_lock
from spoofbench.store import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), help="a run's folder")
    parser.add_argument("--update", action="store_true", help="accept changed digests")


def run(arguments: argparse.Namespace) -> None:
    os.chdir(arguments.directory)
    jobs = load_plan().jobs.values()
    unbuilt = [job.outputs[0] for job in jobs if job.stage == "manifest" and not job.is_current()]
    if unbuilt:
        raise SpoofbenchError(
            f"{unbuilt[0]} is not up to date with the config. Run the 'splits' target first."
        )
    for job in (job for job in jobs if job.stage == "lock"):
        benchmark, manifests = job.settings["benchmark"], job.settings["manifests"]
        warnings = check_lock(
            benchmark, list(map(Path, manifests)), job.settings.get("plugins", {}), arguments.update
        )
        if not warnings:
            print(f"{layout.lock(benchmark)} matches the manifests.")
