"""`spoofbench verify [DIR]`."""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import CLEAN
from spoofbench.config.locked import with_defaults
from spoofbench.engine.jobs import LATEST_PLAN, load_plan
from spoofbench.store import layout, storage, verification
from spoofbench.store.verification import Findings

Check = Callable[[], Findings]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), help="a run's folder")
    parser.add_argument(
        "--clear", action="store_true", help="delete damaged files, so that a run rebuilds them"
    )
    parser.add_argument("--cores", type=int, default=min(os.cpu_count() or 1, 8))


def _call(check: Check) -> Findings:
    return check()


def _run_all(checks: list[Check], cores: int) -> Findings:
    findings = Findings()
    with ProcessPoolExecutor(max(cores, 1)) as pool:
        for found in with_progress(pool.map(_call, checks), len(checks), "Files checked"):
            findings.add(found)
    return findings


def _shard_checks(benchmark: str, manifests: list[Path], keeps_audio: bool) -> list[Check]:
    checks: list[Check] = [
        partial(verification.check_audio, path, shard, not keeps_audio and path.stem != CLEAN)
        for path in manifests
        for shard in range(storage.read_about(path)["shard_count"])
    ]
    for kind in ("features", "scores", "work"):
        for path in sorted((layout.RESULTS / benchmark / kind).rglob("[!.]*.parquet")):
            is_store = kind == "work" and layout.samples_file(path).exists()
            check = verification.check_store if is_store else verification.check_pages
            checks.append(partial(check, path))
    return checks


def run(arguments: argparse.Namespace) -> int:
    os.chdir(arguments.directory)
    manifests = verification.stored_manifests()
    if not manifests:
        raise SpoofbenchError(
            f"{Path.cwd()} has no manifests. Name the folder that the workflow ran in."
        )
    every = [path for paths in manifests.values() for path in paths]
    findings = _run_all(
        [partial(verification.check_manifest, p, with_defaults) for p in every], arguments.cores
    )
    keeps_audio = not LATEST_PLAN.exists() or load_plan().keep_audio
    checks = []
    for benchmark, paths in manifests.items():
        readable = [path for path in paths if path not in findings.damaged]
        checks += _shard_checks(benchmark, readable, keeps_audio)
        findings.notes += verification.unbuilt_entries(benchmark)
    findings.add(_run_all(checks, arguments.cores))
    for line in (*dict.fromkeys(findings.notes), *findings.problems):
        print(line)
    if not findings.problems:
        print(f"{findings.clips:,} clips match {len(every)} manifests and their locks.")
        return 0
    damaged = [path for path in findings.damaged if path.exists()]
    if arguments.clear:
        for path in damaged:
            path.unlink()
        print(f"Deleted {len(damaged)} damaged files. Run the workflow to rebuild them.")
    elif damaged:
        print(f"{len(damaged)} files are damaged. Add --clear to delete them, then run again.")
    return 1
