"""What differs between two runs' folders: settings, samples and figures."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spoofbench.base.progress import with_progress
from spoofbench.base.redaction import shown_setting
from spoofbench.base.schema import CLEAN
from spoofbench.config.detectors import Detector
from spoofbench.detectors.kinds.bundled import SHOWN_ONLY
from spoofbench.runs.changed_settings import changed_settings
from spoofbench.runs.scored_benchmark import ScoredBenchmark
from spoofbench.scoring.evaluate.answers import Answers, ModelName
from spoofbench.scoring.evaluate.evaluator import Tuning
from spoofbench.scoring.evaluate.runs import (
    COMPARED_COLUMNS,
    Change,
    changes,
    equal_clips,
    figure_count,
)
from spoofbench.scoring.evaluate.split_scorer import SplitScorer, scorers_by_split
from spoofbench.scoring.evaluate.tuning import tuned
from spoofbench.scoring.metrics.pooling import draw_for
from spoofbench.scoring.read.members import read_members
from spoofbench.store import layout, storage
from spoofbench.store.manifest_differences import differences

Runs = tuple[ScoredBenchmark, ScoredBenchmark]
FILES = "files"


@dataclass(frozen=True)
class Choice:
    split: str
    conditions: Collection[str]
    detectors: Mapping[str, str]
    """Maps names in the first run to names in the second. Empty: pair all detectors by name."""
    bootstrap: int
    seed: int


@dataclass
class Comparison:
    settings: list[dict[str, Any]] = field(default_factory=list)
    samples: list[dict[str, Any]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    uncompared: list[str] = field(default_factory=list)
    """What the first run has figures for, but cannot be compared with the second."""

    def add(self, runs: Runs, choice: Choice) -> None:
        """Add the comparison of one benchmark."""
        name = runs[0].settings.benchmark.name
        if any(run.listed is not None for run in runs):
            runs = runs[0].as_bundled(), runs[1].as_bundled()
        before, after = (_described(run, choice.detectors, at) for at, run in enumerate(runs))
        changed = [*changed_settings(before, after), *_changed_files(runs, choice.detectors)]
        self.settings += ({"benchmark": name, **each} for each in changed)
        first, second = (run.conditions(choice.split) for run in runs)
        wanted = [each for each in first if each in choice.conditions]
        pairs = list(self._detector_pairs(runs, choice)) if wanted else []
        for condition in (each for each in wanted if each not in second):
            self.uncompared.append(f"{name}/{condition}: the second run lacks this condition.")
        if shared := [condition for condition in wanted if condition in second]:
            sides = _Sides(runs, choice)
            for condition in with_progress(shared, len(shared), name):
                self._add_condition(sides, condition, pairs)

    def _detector_pairs(self, runs: Runs, choice: Choice) -> Iterator[tuple[Detector, Detector]]:
        first, second = (
            {each.name: each for each in run.settings.detectors if choice.split in each.splits}
            for run in runs
        )
        for name, other in (choice.detectors or dict(zip(first, first, strict=True))).items():
            if name in first and other in second:
                yield first[name], second[other]
            elif name in first:
                benchmark = runs[0].settings.benchmark.name
                self.uncompared.append(f"{benchmark}: the second run lacks the detector '{other}'.")

    def _add_condition(
        self, sides: "_Sides", condition: str, pairs: list[tuple[Detector, Detector]]
    ) -> None:
        paths = sides.manifests(condition)
        before, after = (_read(path, COMPARED_COLUMNS) for path in paths)
        equal = equal_clips(before, after)
        paired = int((equal >= 0).sum())
        causes = (
            []
            if paired == len(before) == len(after)
            else differences(paths[0], paths[1], ("in A", "in B"))
        )
        place = {"benchmark": sides.name, "split": sides.split, "condition": condition}
        counts = {"n_a": len(before), "n_b": len(after), "n_equal": paired}
        resampled = sides.scorers[0].resampling.of_what
        self.samples.append({**place, **counts, "differences": causes, "resampled": resampled})
        for pair in pairs:
            first, second = (sides.answers(at, each, condition) for at, each in enumerate(pair))
            named = place | {"detector": pair[0].name, "detector_b": pair[1].name}
            for model, answers in first.items():
                # If each run has one model, the two are compared, whatever they were trained on.
                other = (
                    next(iter(second.values()))
                    if len(first) == len(second) == 1
                    else second.get(model)
                )
                at = named | {"trained_on": model[0], "fold": model[1]}
                found = list(changes(at, answers, other, equal)) if other else []
                self.changes += found
                if not second:
                    why = "the second run has no scores for this condition"
                elif not other:
                    why = f"the second run lacks the model {'/'.join(filter(None, model))}"
                elif not found:
                    why = "no clip has equal samples and a figure in both runs"
                elif len(found) < figure_count(answers):
                    why = f"only '{found[0].metric}' can be taken in both runs"
                else:
                    continue
                self.uncompared.append(f"{sides.name}/{condition}, {pair[0].name}: {why}.")


def _read(manifest: Path, columns: list[str]) -> pd.DataFrame:
    return storage.read_table(manifest, columns).to_pandas(use_threads=False)


def _first_rows(values: pd.Series) -> np.ndarray:
    """For each value, the position at which it first occurs."""
    _, first, kind = np.unique(values, return_index=True, return_inverse=True)
    return first[kind]


class _Sides:
    """Both runs' clips of one split, under one set of resamples."""

    def __init__(self, runs: Runs, choice: Choice) -> None:
        self.runs, self.split, self.name = runs, choice.split, runs[0].settings.benchmark.name
        first, second = map(read_members, self.manifests(CLEAN))
        shared = first[first["id"].isin(second["id"])]
        shared = shared.assign(original=_first_rows(shared["original"]))
        # Each benchmark gets its own resamples, since joint intervals combine the benchmarks.
        drawn = draw_for(shared, choice.bootstrap, choice.seed, self.name)
        self.scorers = []
        self._tunings: dict[tuple[int, str], Mapping[ModelName, Tuning]] = {}
        for run, clips in zip(runs, (first, second), strict=True):
            # A clip that only one run has is never paired, so its unit does not matter.
            rows = pd.Index(shared["id"]).get_indexer(clips["id"])
            units = np.append(drawn.units, np.int16(0))[rows]
            origins = np.append(drawn.origins, np.ones(1, drawn.origins.dtype))[rows]
            settings, own = run.settings, replace(drawn, units=units, origins=origins)
            self.scorers.append(
                SplitScorer(settings.benchmark, self.split, [], settings.scoring, clips["id"], own)
            )

    def manifests(self, condition: str) -> list[Path]:
        return [run.root / layout.manifest(self.name, self.split, condition) for run in self.runs]

    def answers(
        self, side: int, detector: Detector, condition: str
    ) -> dict[tuple[str, str], Answers]:
        run, scorer = self.runs[side], replace(self.scorers[side], detectors=[detector])
        if not detector.takes(condition):
            return {}
        run.check_current(detector.name, self.split, condition)
        with chdir(run.root):
            found = (self._with_threshold(side, each) for each in scorer.answers(condition))
            return {(each.trained_on, each.fold): each for each in found}

    def _with_threshold(self, side: int, answers: Answers) -> Answers:
        """A detector that decides by itself needs none, and so no scores of clean clips."""
        if answers.decisions:
            return answers
        if (key := (side, answers.detector.name)) not in self._tunings:
            self._tunings[key] = _tunings_of(self.runs[side], answers.detector)
        return replace(answers, tuning=self._tunings[key].get(answers.model, answers.tuning))


def _tunings_of(run: ScoredBenchmark, detector: Detector) -> Mapping[ModelName, Tuning]:
    """Each model's threshold, as the run itself set it on all its clean clips."""
    settings = run.settings
    splits = [str(each) for each in settings.splits if each != "train" and each in detector.splits]
    if not (splits and detector.takes(CLEAN)):
        return {}
    run.check_current(detector.name, splits[0], CLEAN)
    scoring = settings.scoring.model_copy(update={"bootstrap": 0})
    scorers = scorers_by_split(settings.benchmark, [detector], splits, scoring, settings.seed)
    # Frame scores are not compared, so a wrong number of them must not stop the comparison.
    return tuned(scorers, with_frames=False)[splits[0]].tunings


def _described(run: ScoredBenchmark, renamed: Mapping[str, str], side: int) -> dict[str, Any]:
    """The settings to compare. Detectors are keyed by their names in the first run."""
    settings = run.settings
    detectors: dict[str, Any] = {
        each.name: each.model_dump(mode="json", exclude={"provenance": SHOWN_ONLY})
        for each in settings.detectors
    }
    if renamed:
        detectors = {pair[0]: detectors.get(pair[side]) for pair in renamed.items()}
    conditions = {each.name: each.as_json() for each in settings.benchmark.conditions}
    return {
        "seed": settings.seed,
        **settings.benchmark.as_json(),
        "conditions": conditions,
        "detectors": detectors,
        "scoring": settings.scoring.as_json(),
    }


def _changed_files(runs: Runs, renamed: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """Scripts, weights and score files with the same path in both runs, but different content."""
    for name in renamed or [each.name for each in runs[0].settings.detectors]:
        before = runs[0].detector_files.get(name, {})
        after = runs[1].detector_files.get(renamed.get(name, name), {})
        if paths := [path for path in before if after.get(path, before[path]) != before[path]]:
            a, b = (
                {shown_setting("", path): each[path] for path in paths} for each in (before, after)
            )
            yield {"setting": f"detectors.{name}.{FILES}", "a": a, "b": b}
