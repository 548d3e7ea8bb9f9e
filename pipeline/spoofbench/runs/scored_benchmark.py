"""A run's folder or a bundle, read without a config: what was scored, and the scores."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from spoofbench.api import locate
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import as_list, path_of
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.engine.saved_plans import last_started_plan, stopped_before_results
from spoofbench.jobs.job import Plan
from spoofbench.jobs.stage import Hashes
from spoofbench.runs.bundles import archive, public
from spoofbench.runs.bundles.description import Description, is_merged
from spoofbench.runs.bundles.joint_config import NOT_OF_IDENTITY
from spoofbench.runs.last_run import LastRun
from spoofbench.scoring.read.stored import bonafide_scores, import_note, read_scores
from spoofbench.shell.watched import hash_of
from spoofbench.stages.metrics import Metrics
from spoofbench.store import layout, storage


@dataclass(frozen=True)
class ScoredBenchmark:
    """One benchmark, as the latest plan in `root` has it."""

    root: Path
    settings: Metrics
    detector_files: dict[str, dict[str, str]]
    """By detector, the SHA-256 of each of the user's files."""
    planned: LastRun
    listed: Hashes | None = None
    """For a bundle or a merged folder, which have no plan: the SHA-256 of each file."""

    @classmethod
    def described(cls, root: Path, description: Description) -> dict[str, "ScoredBenchmark"]:
        known = description.detector_files, LastRun(None), description.files
        benchmarks = description.config.benchmarks
        return {
            each.name: cls(root, description.metrics_stage(each), *known) for each in benchmarks
        }

    @classmethod
    def all_in(cls, root: Path) -> dict[str, "ScoredBenchmark"]:
        if is_merged(root):
            with archive.blaming(root, root):
                return cls.described(root, Description.read(root))
        plans = {name: LastRun.of(name, root) for name in locate.benchmarks_in(root)}
        found = {
            name: cls(root, _settings(plan, name), plan.detector_files, planned)
            for name, planned in plans.items()
            if planned.status and (plan := planned.status.plan)
        }
        if not found:
            raise SpoofbenchError(
                f"{root} has no record of a run. Copy the hidden folder {layout.STATE} with the "
                "results, or name a file of 'spoofbench bundle', which needs none."
            )
        return found

    def as_bundled(self) -> "ScoredBenchmark":
        """A copy with the settings as a bundle would hold them, for comparison with a bundle."""
        with chdir(self.root):
            detectors = list(map(public.public_detector, self.settings.detectors))
        block = public.public_benchmark(self.settings.benchmark.as_json())
        changed = {
            "benchmark": Benchmark.model_validate(block),
            "detectors": list(map(public.read_detector, detectors)),
        }
        files = {name: public.public_files(each) for name, each in self.detector_files.items()}
        return replace(
            self, settings=self.settings.model_copy(update=changed), detector_files=files
        )

    def conditions(self, split: str) -> list[str]:
        built = (
            self.settings.benchmark.conditions_of(split) if split in self.settings.splits else []
        )
        return [condition.name for condition in built]

    def check_current(self, detector: str, split: str, condition: str) -> None:
        """Stop unless the manifest and the scores are those that the plan asks for."""
        name = self.settings.benchmark.name
        folder = layout.scores_folder(name, detector, split, condition)
        shards = (folder / path.name for path in layout.shards_in(self.root / folder))
        if absent := self.planned.absent_from(folder, self.root):
            raise SpoofbenchError(
                f"In {self.root}: {absent[0]} is missing, so '{detector}' has not scored every "
                "clip. Finish the run, or choose another detector or condition."
            )
        for path in (layout.manifest(name, split, condition), *shards):
            self.check_file(path)

    def check_file(self, path: Path) -> None:
        """Stop unless it is the file that the latest run, or the merge, wrote."""
        if not (self.root / path).exists():
            reason = f"{path} is missing. Finish the run."
        elif self.listed is not None:
            is_same = archive.hashes_of(self.root, [path]).items() <= self.listed.items()
            reason = "" if is_same else f"{path} is not the file that was merged. Merge again."
        elif self.planned.has(path):
            reason = self.planned.why_outdated(path) or ""
        else:
            reason = f"{path} is left from an earlier config. Run it again."
        if not reason:
            return
        name, last = self.settings.benchmark.name, last_started_plan(root=self.root)
        if last and name not in last.splits:
            reason += f" The last config has no '{name}': add it again, or choose other benchmarks."
        raise SpoofbenchError(f"In {self.root}: {reason}")

    def check_not_superseded(self, detectors: Collection[str]) -> None:
        """Stop if a verdict would be about these detectors as they were before a change.

        A file that is absent is no change, since CI may judge a copy of the results alone.
        """
        if self.listed is not None:
            return
        benchmark = self.settings.benchmark.name
        if stopped_before_results(benchmark, self.root):
            raise SpoofbenchError(
                f"In {self.root}: the last run stopped before it wrote any result, so the results "
                "are those of an earlier run. Run the workflow."
            )
        if (last := last_started_plan(root=self.root)) and benchmark not in last.splits:
            now = {block["name"]: Detector(**block) for block in last.config["detectors"]}
            for then in (each for each in self.settings.detectors if each.name in detectors):
                before = then.model_dump(exclude=NOT_OF_IDENTITY)
                if now.get(then.name, then).model_dump(exclude=NOT_OF_IDENTITY) != before:
                    raise SpoofbenchError(
                        f"In {self.root}: '{benchmark}' is left from an earlier config, in which "
                        f"'{then.name}' was another detector. Run that benchmark again, or choose "
                        "the others with --benchmark."
                    )
        files = [pair for name in detectors for pair in self.detector_files.get(name, {}).items()]
        with chdir(self.root):
            changed = [file for file, then in files if hash_of(file) not in (then, "missing")]
        if changed:
            raise SpoofbenchError(
                f"In {self.root}: {changed[0]} has changed since the last run. Run the workflow."
            )


@contextmanager
def opened_run(path: str | os.PathLike[str]) -> Iterator[dict[str, ScoredBenchmark]]:
    """The benchmarks of a folder or a bundle. A bundle stays unpacked until the block ends."""
    given = path_of(path)
    if not given.is_file():
        yield ScoredBenchmark.all_in(given.resolve())
        return
    with TemporaryDirectory(prefix="spoofbench-") as scratch:
        root = Path(scratch).resolve()
        description = archive.unpack(given, root)
        with archive.blaming(f"With {given}", root):
            yield ScoredBenchmark.described(root, description)


def _settings(plan: Plan, name: str) -> Metrics:
    (benchmark,) = (each for each in plan.config["benchmarks"] if each["name"] == name)
    detectors = [
        each for each in plan.config["detectors"] if name in (each["benchmarks"] or [name])
    ]
    given = {key: plan.config[key] for key in ("scoring", "seed")}
    given |= {"benchmark": benchmark, "detectors": detectors, "splits": plan.splits[name]}
    return Metrics.model_validate(given)


def load_scores(
    benchmark: str,
    split: str = "test",
    condition: str | Sequence[str] | None = None,
    root: str | os.PathLike[str] = ".",
    *,
    detector: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Scores joined to the manifest: one row per detector, model, condition and clip.

    Default: every condition and detector, and all the manifest's `columns`. `score` is as the
    detector gave it, and `bonafide_score` is higher for bona fide whatever the detector's polarity.
    `root` is a run's folder or a bundle.
    """
    with opened_run(root) as runs:
        locate.require(benchmark, runs, f"{Path(root).absolute()} has no benchmark")
        return _joined(runs[benchmark], split, condition, detector, columns)


def _joined(
    run: ScoredBenchmark,
    split: str,
    condition: str | Sequence[str] | None,
    detector: str | Sequence[str] | None,
    columns: Sequence[str] | None,
) -> pd.DataFrame:
    benchmark, folder = run.settings.benchmark.name, run.root
    locate.require(split, run.settings.splits, f"Benchmark '{benchmark}' has no split")
    scored = {each.name: each for each in run.settings.detectors if split in each.splits}
    if not scored:
        raise SpoofbenchError(f"No detector scores the {split} split of '{benchmark}'. Add one.")
    names = chosen(detector, scored, f"The {split} split was not scored by")
    frames = []
    for at in chosen(condition, run.conditions(split), f"The {split} split has no condition"):
        taking = [name for name in names if scored[name].takes(at)]
        for name in taking:
            run.check_current(name, split, at)
        clips = storage.read_table(folder / layout.manifest(benchmark, split, at)).to_pandas()
        if columns is not None:
            clips = clips.filter(list(dict.fromkeys(["id", "condition", *as_list(columns)])))
        for name in taking:
            if import_note(benchmark, name, split, at, "absent", folder):
                continue
            scores = read_scores(benchmark, name, split, at, folder)
            task = run.settings.benchmark.all_tasks[scored[name].task]
            oriented = bonafide_scores(scores, scored[name], task)
            scores.insert(0, "detector", name)
            scores["bonafide_score"] = np.nan if oriented is None else oriented
            ours = {column: f"corpus_{column}" for column in scores if column != "id"}
            frames.append(scores.merge(clips.rename(columns=ours), on="id"))
    if not frames:
        raise SpoofbenchError(
            f"{examples(names)} scored none of these conditions of the {split} split. Choose "
            "another detector or condition."
        )
    joined = pd.concat(frames, ignore_index=True)
    # A column such as `noise_id` is in some conditions only.
    for column in as_list(columns) or []:
        locate.require(column, joined.columns, f"No manifest of '{benchmark}' has the column")
    return joined


def model_title(detector: str, benchmark: str, trained_on: str, fold: str) -> str:
    """The detector's name, with what tells this model from its other ones."""
    details = ["" if trained_on == benchmark else trained_on, fold and f"fold {fold}"]
    return f"{detector} ({', '.join(filter(None, details))})" if any(details) else detector


def chosen(given: str | Sequence[str] | None, known: Iterable[str], lack: str) -> list[str]:
    """The names that the user gave, each of which must be known. Default: all that are known."""
    known = list(known)
    names = list(dict.fromkeys(as_list(given) or known))
    for name in names:
        locate.require(name, known, lack)
    return names
