"""`spoofbench lock [--update | --against FOLDER]`."""

import argparse
import os
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.engine.due import Status
from spoofbench.engine.jobs import latest_plan, require_plan
from spoofbench.engine.runner import settings_of
from spoofbench.engine.stamps import OLD_STAMPS
from spoofbench.engine.upgrade import upgrade
from spoofbench.stages.lock import check_lock
from spoofbench.store import layout
from spoofbench.store.manifest_differences import differences
from spoofbench.store.verification import stored_manifests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), help="a run's folder")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--update", action="store_true", help="accept changed digests")
    action.add_argument(
        "--against",
        type=Path,
        metavar="FOLDER",
        help="name the clips that differ from those of another run's folder, or its manifests/",
    )


def _name_differences(other: Path) -> int:
    root = other / layout.MANIFESTS if (other / layout.MANIFESTS).is_dir() else other
    ours = [path for paths in stored_manifests().values() for path in paths]
    pairs = [(path, root / path.relative_to(layout.MANIFESTS)) for path in ours]
    found = {here: differences(here, there) for here, there in pairs if there.exists()}
    if not found:
        raise SpoofbenchError(
            f"{root} has no manifest that {Path.cwd()} has too. Name a folder that holds "
            "<benchmark>/<split>/<condition>.parquet."
        )
    for path, lines in found.items():
        print(f"{path}:", *lines or ["the same clips"], sep="\n  ")
    return int(any(found.values()))


def run(arguments: argparse.Namespace) -> int | None:
    other = arguments.against and arguments.against.expanduser().resolve()
    os.chdir(arguments.directory)
    if other:
        return _name_differences(other)
    if OLD_STAMPS.exists() and not latest_plan():
        upgrade(keep_old_stamps=True)
    status = Status(require_plan())
    for job in filter(status.why_outdated, status.plan.of_stage("manifest")):
        raise SpoofbenchError(
            f"{job.outputs[0]} is not up to date with the config. Run the 'splits' target first."
        )
    for settings in map(settings_of, status.plan.of_stage("lock")):
        if not check_lock(settings, arguments.update):
            print(f"{layout.lock(settings.benchmark)} matches the manifests.")
    return None
