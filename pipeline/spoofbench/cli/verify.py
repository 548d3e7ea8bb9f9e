"""`spoofbench verify [DIR]`."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from operator import call
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.progress import with_progress
from spoofbench.base.threads import process_pool
from spoofbench.detectors.model_folder import is_whole
from spoofbench.engine.due import PlanStatus
from spoofbench.engine.saved_plans import last_started_plan
from spoofbench.engine.stamps import remove_stamp
from spoofbench.export.folder import changed_entries
from spoofbench.runs.bundles import archive
from spoofbench.runs.bundles.description import Description, is_merged
from spoofbench.runs.last_run import LastRun
from spoofbench.scoring.read.score_shards import check_samples
from spoofbench.store import layout, storage, verification
from spoofbench.store.lock import VARIES
from spoofbench.store.made_from import BANKS
from spoofbench.store.pcm_store import RUNNING_CRCS
from spoofbench.store.verification import Findings

Check = Callable[[], Findings]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", type=Path, default=Path(), help="a run's folder")
    parser.add_argument(
        "--clear", action="store_true", help="delete damaged files, so that a run rebuilds them"
    )
    parser.add_argument("--cores", type=int, default=min(os.cpu_count() or 1, 8))


def _run_all(checks: list[Check], cores: int) -> Findings:
    findings = Findings()
    with process_pool(max(cores, 1)) as pool:
        results = pool.map(call, checks) if cores > 1 else map(call, checks)
        for found in with_progress(results, len(checks), "Files checked"):
            findings.add(found)
    return findings


def _check_scores(shards: list[Path], manifest: Path) -> Findings:
    try:
        clips = storage.read_table(manifest, ["id", "pcm_sha256"])
        scores = storage.concatenate(map(storage.read_table, shards))
    except SpoofbenchError:
        # The checks of the files themselves report this.
        return Findings()
    try:
        check_samples(scores, clips, shards[0].parent, "Run the workflow.")
    except SpoofbenchError as error:
        return Findings([str(error)])
    return Findings()


def _shard_checks(benchmark: str, manifests: list[Path], planned: LastRun) -> list[Check]:
    checks: list[Check] = []
    for path in manifests:
        for shard in range(storage.read_about(path)["shard_count"]):
            checks.append(
                partial(verification.check_audio, path, shard, planned.may_lack_audio(path.stem))
            )
        for folder in (layout.RESULTS / benchmark).glob(f"scores/*/{path.parent.name}/{path.stem}"):
            if shards := list(filter(planned.has, layout.shards_in(folder))):
                checks.append(partial(_check_scores, shards, path))
    decoded = {layout.audio_folder(benchmark, path.parent.name, path.stem) for path in manifests}
    for kind in ("audio", "features", "scores", "work"):
        for path in sorted((layout.RESULTS / benchmark / kind).rglob("[!.]*.parquet")):
            if path.parent in decoded:
                continue
            is_store = kind == "work" and layout.samples_file(path).exists()
            check = verification.check_store if is_store else verification.check_pages
            checks.append(partial(check, path))
    return checks


def _against_plan(benchmark: str, manifests: list[Path], planned: LastRun, last: bool) -> Findings:
    """`last`: the last config has this benchmark. The report belongs to that config alone."""
    figures = [path(benchmark) for path in (layout.metrics, layout.failures, layout.score_shifts)]
    figures = [path for path in (*figures, *([layout.REPORT] if last else [])) if path.exists()]
    return Findings(
        problems=list(filter(None, map(planned.why_outdated, manifests))),
        notes=[
            *(
                f"{path} is left from an earlier config."
                for path in (*manifests, *figures)
                if not planned.has(path)
            ),
            *filter(None, map(planned.why_outdated, figures)),
            *verification.unbuilt_entries(benchmark),
        ],
    )


def _against_stamps(plans: dict[str, LastRun], known: list[Path]) -> Findings:
    """`known` are the files that another check has found damaged."""
    faults: dict[Path, str] = {}
    for benchmark, planned in plans.items():
        for file in planned.results(benchmark):
            if planned.status and (fault := _fault(file, planned.status)):
                faults[Path(file)] = fault
    paths = sorted(faults.keys() - set(known))
    return Findings([faults[path] for path in paths], damaged=paths)


def _fault(file: str, status: PlanStatus) -> str | None:
    path, job = Path(file), status.plan.producers[file]
    if not status.exists(file):
        is_figure = "report" in job.targets or "scores" in job.targets
        if is_figure and not status.why_outdated(job):
            return f"{path} is missing, although its job wrote it. Run the workflow."
        return None
    if status.is_foreign(file) or (job.stage == "train" and not is_whole(path)):
        also = ", or one of its tables or figures," if path == layout.REPORT else ""
        return f"{path}{also} is not the file that its job wrote."
    if job.stage == "export" and (changed := changed_entries(path)):
        return f"{path} is not as its job wrote it: see {examples(changed)}."
    return None


def _verify_merged() -> int:
    with archive.blaming(Path.cwd()):
        listed = Description.read(Path()).files
    changed = archive.changed_files(Path(), listed)
    for name in changed:
        print(archive.printable(f"{name} is not the file that the merge wrote."))
    if not changed:
        print(f"{len(listed):,} files are as the merge wrote them. There is no audio to check.")
    return 1 if changed else 0


def _was_read_unchecked(bank: Path) -> bool:
    try:
        return RUNNING_CRCS not in storage.read_table(bank).column_names
    except SpoofbenchError:
        return True


def _forget_mixtures(benchmark: str, planned: LastRun, damaged: list[Path]) -> None:
    """Rerun the jobs that read a damaged bank of release 1 or 2, which mixed from it unchecked."""
    tables = (layout.bank(benchmark, name) for name in BANKS)
    banks = {str(table) for table in tables if table in damaged and _was_read_unchecked(table)}
    for job in planned.status.plan.jobs.values() if planned.status else ():
        if not banks.isdisjoint(job.reads):
            remove_stamp(job.name)


def _clear(path: Path, plans: dict[str, LastRun]) -> None:
    if (path / layout.EXPORT_DESCRIPTION).exists():
        # The export stays until its job replaces it, so that files which the user added are kept.
        if status := plans[path.parts[1]].status:
            remove_stamp(status.plan.producers[str(path)].name)
    else:
        # Without its description, a model counts as missing.
        (path / layout.MODEL_DESCRIPTION if path.is_dir() else path).unlink(missing_ok=True)


def run(arguments: argparse.Namespace) -> int:
    os.chdir(arguments.directory)
    if is_merged(Path()):
        return _verify_merged()
    manifests = verification.stored_manifests()
    if not manifests:
        raise SpoofbenchError(
            f"{Path.cwd()} has no manifests. Name the folder that the workflow ran in."
        )
    plans = {benchmark: LastRun.of(benchmark) for benchmark in manifests}
    every = [path for name, paths in manifests.items() for path in paths if plans[name].has(path)]
    checks: list[Check] = [partial(verification.check_manifest, p) for p in every]
    findings, checks = _run_all(checks, arguments.cores), []
    started = last_started_plan()
    for benchmark, paths in manifests.items():
        readable = [path for path in paths if path not in findings.damaged]
        last = not started or benchmark in started.splits
        findings.add(_against_plan(benchmark, readable, plans[benchmark], last))
        checks += _shard_checks(benchmark, [p for p in readable if p in every], plans[benchmark])
    findings.add(_run_all(checks, arguments.cores))
    findings.add(_against_stamps(plans, findings.damaged))
    for line in (*dict.fromkeys(findings.notes), *findings.problems):
        print(line)
    if not findings.problems and not every:
        raise SpoofbenchError("No file is damaged, but no manifest is built. Run the workflow.")
    if not findings.problems:
        varies = any(VARIES in note for note in findings.notes)
        locks = ", but not every lock: see above" if varies else " and their locks"
        print(f"{findings.clips:,} clips match {len(every)} manifests{locks}.")
        return 0
    damaged = [path for path in findings.damaged if path.exists()]
    if arguments.clear:
        for benchmark, planned in plans.items():
            _forget_mixtures(benchmark, planned, damaged)
        for path in damaged:
            _clear(path, plans)
        print(f"Cleared {len(damaged)} damaged files. Run the workflow to rebuild them.")
    elif damaged:
        print(f"{len(damaged)} files are damaged. Add --clear to delete them, then run again.")
    return 1
