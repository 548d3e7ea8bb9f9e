"""Merging bundles into one run's results. The workflow's own stages compute every figure."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.config.benchmark import Benchmark
from spoofbench.jobs.stage import Stage
from spoofbench.report.compose import write_report
from spoofbench.runs.bundles import archive, times
from spoofbench.runs.bundles.description import DESCRIPTION, Description, is_merged
from spoofbench.runs.bundles.joint_config import Opened, joint_description
from spoofbench.runs.bundles.joint_files import gather
from spoofbench.scoring.evaluate.evaluation import Evaluation, Note
from spoofbench.stages.failures import Failures
from spoofbench.stages.leaderboard import Leaderboard
from spoofbench.stages.quality import Quality
from spoofbench.store import layout, storage

WRITTEN = (layout.MANIFESTS, layout.RESULTS, DESCRIPTION)


def merge(paths: Sequence[Path], folder: Path, threads: int = 1) -> None:
    """The folder changes only once everything has been computed."""
    _check_replaceable(folder)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder.absolute(), prefix=".merge-") as scratch:
            (built := Path(scratch, "joint")).mkdir()
            _build(paths, Path(scratch), built, threads)
            _check_replaceable(folder)
            for name in WRITTEN:
                if (folder / name).exists():
                    (folder / name).rename(Path(scratch, name))
                (built / name).rename(folder / name)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _check_replaceable(folder: Path) -> None:
    """Only what an earlier merge wrote, and nobody has changed, is ever replaced."""
    if folder.is_file():
        raise SpoofbenchError(f"{folder} is a file. Name a new folder.")
    taken = [folder / name for name in WRITTEN if (folder / name).exists()]
    if taken and is_merged(folder):
        with archive.blaming(folder, folder):
            listed = Description.read(folder).files
        present = [name / file for name in WRITTEN[:2] for file in archive.files_in(folder / name)]
        found = archive.hashes_of(folder, (path for path in present if path.name != ".DS_Store"))
        taken = [folder / name for name in found if found[name] != listed.get(name)]
    if taken:
        raise SpoofbenchError(
            f"{examples(taken)} is there already, and is not as an earlier merge left it. Move it "
            "away, or name another folder."
        )


def _build(paths: Sequence[Path], scratch: Path, built: Path, threads: int) -> None:
    bundles, timed = [], []
    for number, path in enumerate(paths):
        (root := scratch / str(number)).mkdir()
        bundles.append(Opened(path, root, archive.unpack(path, root)))
        with archive.blaming(times.file_beside(path)):
            timed.append(times.read_beside(path, bundles[-1].description))
    with archive.blaming("Not merged", scratch), chdir(built):
        joint = joint_description(bundles)
        gather(bundles, joint)
        for bundle in bundles:
            shutil.rmtree(bundle.root)
        for benchmark in joint.config.benchmarks:
            for stage in _stages(joint, benchmark):
                stage.run(threads)
            _note_lacking_conditions(bundles, benchmark)
        Leaderboard(config=joint.config, splits=joint.splits).run()
        times.write_joint(timed, joint)
        write_report(joint.config, joint.splits, joint.detector_files)
        replace(joint, files=archive.hashes_of(built, archive.files_in(built))).write(built)


def _stages(joint: Description, benchmark: Benchmark) -> Iterator[Stage]:
    config, metrics = joint.config, joint.metrics_stage(benchmark)
    measured = [p[1:] for p in joint.parts(benchmark) if layout.sample(*p, "quality").exists()]
    yield Quality(
        benchmark=benchmark.name,
        parts=measured,
        bootstrap=config.scoring.bootstrap,
        seed=config.seed,
    )
    yield metrics
    if scored := [s for s in metrics.splits if any(s in each.splits for each in metrics.detectors)]:
        yield Failures(
            benchmark=benchmark,
            detectors=metrics.detectors,
            split=scored[-1],
            has_dev="dev" in scored,
            scoring=config.scoring,
            seed=config.seed,
            clips=config.report.failures,
            renderers=[],
            shards=[],
        )


def _note_lacking_conditions(bundles: Sequence[Opened], benchmark: Benchmark) -> None:
    """Warn of conditions that only some bundles have, in the terminal and in the report."""
    stored = storage.read_json(path := layout.metric_notes(benchmark.name))
    having = [each for each in bundles if benchmark.name in each.description.splits]
    for bundle in having:
        config = bundle.description.config
        own = config.benchmark(benchmark.name)
        names = {each.name for each in own.conditions}
        if lacking := [each.name for each in benchmark.conditions if each.name not in names]:
            text = (
                f"Only some bundles have {examples(lacking, 10)}. {bundle.path.name} does not, so "
                "it gives no figures there."
            )
            notify(f"Warning ({benchmark.name}): {text}")
            notes = [Note(each.name, "warning", text) for each in config.detectors_of(own)]
            stored["notes"] += Evaluation(notes=notes).merged_notes()
    storage.write_json(path, stored)
