"""One model's stored scores, joined to the clips of one condition."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE
from spoofbench.clips.membership import text_column
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.scoring import Scoring
from spoofbench.config.tasks import Task
from spoofbench.scoring.evaluate import localisation
from spoofbench.scoring.evaluate.slices import Rows
from spoofbench.scoring.metrics.bootstrap import Units
from spoofbench.scoring.metrics.classification import Decisions, reliability_accepted
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.stored import (
    BONAFIDE_CLASSES,
    bonafide_scores,
    class_values,
    read_scores,
)
from spoofbench.store import grid, layout, storage


@dataclass(frozen=True)
class Clips:
    """The manifest columns that scoring needs, for one split and condition."""

    benchmark: Benchmark
    split: str
    condition: str
    table: pd.DataFrame
    in_clean: Rows
    """Each clip's row in the clean manifest."""
    units: Units


@dataclass(frozen=True)
class Answers:
    """For the scored clips of the task, in rising order of score if there is one."""

    trained_on: str
    fold: str
    rows: Rows
    """Each clip's row in the manifest."""
    missing: int
    is_bonafide: NDArray[np.bool_] | None
    trials: Trials | None
    decisions: Decisions | None
    in_time: pd.Series | None
    """`frame_scores` or `intervals`."""

    @property
    def is_of_whole_model(self) -> bool:
        """Not of one fold's model, or one held-out group's."""
        return not self.fold and ":" not in self.trained_on


def positions_in(ids: pd.Series, known: pd.Series) -> Rows:
    """-1 for an id that is not known."""
    wanted, listed = grid.text_array(ids), grid.text_array(known)
    if wanted.equals(listed):
        return np.arange(len(known))
    return pc.index_in(wanted, listed).fill_null(-1).to_numpy().astype(np.intp)


def declared_threshold(detector: Detector) -> float | None:
    """On the scale on which higher is bona fide."""
    threshold = detector.threshold
    if threshold is None and detector.output in ("probability", "reliability"):
        threshold = 0.5
    if threshold is None or detector.higher_is is None:
        return None
    return threshold if detector.higher_is == BONAFIDE else -threshold


def read_answers(clips: Clips, detector: Detector, scoring: Scoring) -> Iterator[Answers]:
    task = clips.benchmark.all_tasks[detector.task]
    truth = pd.Index(task.classes).get_indexer(text_column(clips.table, task.column))
    scores = read_scores(clips.benchmark.name, detector.name, clips.split, clips.condition)
    models = scores.groupby(["trained_on", "fold"], sort=True).indices or {("", ""): []}
    for (trained_on, fold), of_model in models.items():
        frame = scores.iloc[of_model]
        rows = positions_in(frame["id"], clips.table["id"])
        missing = _check_join(clips, detector, frame, rows, truth >= 0)
        kept = np.flatnonzero(truth[rows] >= 0)
        oriented = bonafide_scores(frame, detector, task)
        if oriented is not None:
            kept = kept[np.argsort(oriented[kept], kind="stable")]
        frame, rows = frame.drop(columns=["id", "trained_on", "fold"]).iloc[kept], rows[kept]
        is_bonafide = trials = None
        if task.column in BONAFIDE_CLASSES:
            is_bonafide = np.isin(task.classes, BONAFIDE_CLASSES[task.column])[truth[rows]]
            if oriented is not None:
                trials = Trials(oriented[kept], is_bonafide, clips.units[rows])
        if "score" in frame and trials:
            decisions = _at_threshold(frame, trials, detector, scoring)
        else:
            decisions = _of_classes(frame, task, truth[rows], clips.units[rows])
        in_time = next((frame[name] for name in localisation.COLUMNS if name in frame), None)
        yield Answers(trained_on, fold, rows, missing, is_bonafide, trials, decisions, in_time)


def _check_join(
    clips: Clips, detector: Detector, frame: pd.DataFrame, rows: Rows, in_task: NDArray[np.bool_]
) -> int:
    """The number of missing scores, where the benchmark allows any."""
    name = clips.benchmark.name
    folder = layout.scores_folder(name, detector.name, clips.split, clips.condition)
    uses = np.bincount(rows[rows >= 0], minlength=len(in_task))
    numbers = frame.select_dtypes("number").to_numpy(np.float64)
    for kind, ids in (
        ("ids that the manifest lacks", frame["id"][rows < 0]),
        ("repeated ids", clips.table["id"][uses > 1]),
        ("scores that are NaN or infinite", frame["id"][~np.isfinite(numbers).all(axis=1)]),
    ):
        if len(ids):
            raise SpoofbenchError(
                f"{folder} has {kind}: {len(ids):,} ({examples(ids)}). "
                "Delete the folder and run again."
            )
    if detector.output == "probability" and (np.abs(numbers - 0.5) > 0.5 + 1e-6).any():
        raise SpoofbenchError(
            f"{folder} has scores from {numbers.min():g} to {numbers.max():g}, so they are not "
            f"probabilities. Set the 'output' of '{detector.name}' to score, logit or llr."
        )
    missing = clips.table["id"][in_task & (uses == 0)]
    if len(missing) and clips.benchmark.on_error == "stop":
        listing = layout.work(name) / "missing_scores" / folder.relative_to(folder.parents[2])
        storage.write_text(listing := listing.with_name(f"{listing.name}.txt"), "\n".join(missing))
        raise SpoofbenchError(
            f"{folder} has no score for {len(missing):,} clips: {examples(missing)} (all are in "
            f"{listing}). Score them, or set 'on_error: skip' to leave them out."
        )
    return len(missing)


def _at_threshold(
    frame: pd.DataFrame, trials: Trials, detector: Detector, scoring: Scoring
) -> Decisions | None:
    if detector.output == "reliability":
        tag = int(detector.higher_is == BONAFIDE)
        limit = scoring.reliability_threshold if detector.threshold is None else detector.threshold
        accepted = reliability_accepted(frame["score"].to_numpy(), trials.is_bonafide, tag, limit)
    elif (threshold := declared_threshold(detector)) is not None:
        accepted = trials.scores >= threshold
    else:
        return None
    return Decisions.binary(trials.is_bonafide, accepted, trials.units)


def _of_classes(frame: pd.DataFrame, task: Task, truth: Rows, units: Units) -> Decisions | None:
    if "prediction" in frame:
        predicted = pd.Index(task.classes).get_indexer(frame["prediction"])
        if len(unknown := frame["prediction"][predicted < 0].unique()):
            raise SpoofbenchError(
                f"Task '{task.name}' has no class {examples(unknown)}, "
                "which the stored scores name. Delete the detector's scores and run again."
            )
    elif (values := class_values(frame, task)) is not None:
        predicted = values.argmax(axis=1)
    else:
        return None
    return Decisions(task.classes, BONAFIDE_CLASSES.get(task.column, ()), truth, predicted, units)
