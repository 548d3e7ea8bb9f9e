"""One model's stored scores, joined to the clips of one condition."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, DECLINED
from spoofbench.clips.membership import in_group, tested_in, text_column
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import BONAFIDE_CLASSES, Task
from spoofbench.scoring.evaluate import localisation
from spoofbench.scoring.evaluate.evaluation import Place
from spoofbench.scoring.evaluate.evaluator import Scale, ScoredClips, Tuning
from spoofbench.scoring.evaluate.slices import Rows
from spoofbench.scoring.evaluate.timeline import Tolerance
from spoofbench.scoring.metrics.bootstrap import Resampling
from spoofbench.scoring.metrics.classification import Decisions
from spoofbench.scoring.metrics.detection import are_not_probabilities
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.stored import (
    bonafide_scores,
    class_values,
    import_note,
    read_scores,
)
from spoofbench.store import layout, storage
from spoofbench.store.grid import positions_in

ModelName = tuple[str, str, str]
"""The detector, `trained_on` and the fold."""


@dataclass(frozen=True)
class Clips:
    """The manifest columns that scoring needs, for one split and condition."""

    benchmark: Benchmark
    split: str
    condition: str
    table: pd.DataFrame
    in_clean: Rows
    """Each clip's row in the clean manifest."""
    drawn: Resampling


@dataclass(frozen=True)
class Answers(ScoredClips):
    """One model's stored answers, for the clips of its fold that have a class of its task."""

    clips: Clips
    detector: Detector
    trained_on: str
    fold: str
    rows: Rows
    """Each clip's row in the manifest."""
    drawn: Resampling
    missing: int
    in_time: pd.Series | None
    """`frame_scores` or `intervals`."""
    declined: pd.Series
    """A service's reason for each clip that it would not score, by row of the manifest."""
    partial: str
    """Why only some of this condition's clips were scored on purpose, or ""."""
    tuning: Tuning = field(default_factory=Tuning)

    @property
    def is_of_whole_model(self) -> bool:
        """False for the model of one fold, or of one held-out group."""
        return not self.fold and ":" not in self.trained_on

    @property
    def model(self) -> ModelName:
        return self.detector.name, self.trained_on, self.fold

    @property
    def in_clean(self) -> Rows:
        """Each clip's row in the clean manifest."""
        return self.clips.in_clean[self.rows]

    def in_group(self, group: str) -> NDArray[np.bool_]:
        held_out = self.clips.benchmark.held_out
        assert held_out
        chosen = in_group(self.clips.table, held_out.column, held_out.groups[group])
        return chosen.to_numpy()[self.rows]

    def positions_among(self, clean: "Answers") -> Rows:
        """Each clip's position among the answers on clean clips, or -1 if it has none there."""
        positions = np.full(len(clean.clips.table), -1)
        positions[clean.rows] = np.arange(len(clean.rows))
        return positions[self.in_clean]

    def located(self, rows: Rows, tolerance: Tolerance) -> localisation.Localisation | None:
        """None if the detector does not say which parts of these clips are fake."""
        if self.in_time is None or not len(rows):
            return None
        table = self.clips.table.iloc[self.rows[rows]].copy()
        table[self.in_time.name] = self.in_time.to_numpy()[rows]
        units, origins = self.drawn.units[rows], self.drawn.origins[rows]
        return localisation.Localisation(table, units, self.detector, tolerance, origins)

    def place(self, fold: str) -> Place:
        model = self.detector.name, self.detector.task, self.trained_on
        return Place(*model, fold, self.clips.split, self.clips.condition)

    def folds(self) -> Iterator[tuple[Place, Rows]]:
        """The place and the clips of each fold that has any. Without folds, all clips are one."""
        clips, task = self.clips, self.clips.benchmark.all_tasks[self.detector.task]
        is_divided = task.folds and clips.split == "test" and not self.fold
        for fold in map(str, range(task.fold_count)) if is_divided else [self.fold]:
            is_tested = tested_in(clips.table, task, fold, clips.split)
            if len(rows := np.flatnonzero(is_tested[self.rows])):
                yield self.place(fold), rows


def read_answers(
    clips: Clips, detector: Detector, reliability_threshold: float
) -> Iterator[Answers]:
    """One item per model, and none if the detector lacks this condition."""
    place = clips.benchmark.name, detector.name, clips.split, clips.condition
    if not detector.takes(clips.condition) or import_note(*place, "absent"):
        return
    task, partial = clips.benchmark.all_tasks[detector.task], import_note(*place, "partial")
    truth = pd.Index(task.classes).get_indexer(text_column(clips.table, task.column))
    scores = read_scores(*place)
    per_class = "score" not in scores
    scale = Scale(detector.higher_is, detector.threshold, detector.output, per_class=per_class)
    models = scores.groupby(["trained_on", "fold"], sort=True).indices or {("", ""): []}
    for (trained_on, fold), of_model in models.items():
        frame = scores.iloc[of_model]
        rows = positions_in(frame["id"], clips.table["id"])
        reasons = frame.get(DECLINED, pd.Series(None, frame.index, "str")).set_axis(rows)
        is_declined = reasons.notna().to_numpy()
        # The model of a fold also scores the clips that it was trained on.
        tested = (truth >= 0) & tested_in(clips.table, task, fold, clips.split)
        missing = _check_join(clips, detector, frame, rows, tested, is_declined, bool(partial))
        kept = np.flatnonzero(tested[rows] & ~is_declined)
        declined = reasons[is_declined & (truth[rows] >= 0)]
        oriented = bonafide_scores(frame, detector, task)
        if oriented is not None:
            kept = kept[np.argsort(oriented[kept], kind="stable")]
        frame, rows = frame.drop(columns=["id", "trained_on", "fold"]).iloc[kept], rows[kept]
        is_bonafide = trials = None
        drawn = clips.drawn.take(rows)
        if task.column in BONAFIDE_CLASSES:
            is_bonafide = np.isin(task.classes, BONAFIDE_CLASSES[task.column])[truth[rows]]
            if oriented is not None:
                trials = Trials(oriented[kept], is_bonafide, drawn.units, drawn.origins)
        if "score" in frame and trials:
            decisions = _at_threshold(trials, scale, reliability_threshold)
        else:
            decisions = _of_classes(frame, task, truth[rows], drawn)
        in_time = next((frame[name] for name in localisation.COLUMNS if name in frame), None)
        yield Answers(
            scale,
            is_bonafide,
            trials,
            decisions,
            clips,
            detector,
            trained_on,
            fold,
            rows,
            drawn,
            missing,
            in_time,
            declined,
            partial,
        )


def _check_join(
    clips: Clips,
    detector: Detector,
    frame: pd.DataFrame,
    rows: Rows,
    in_task: NDArray[np.bool_],
    is_declined: NDArray[np.bool_],
    is_partial: bool,
) -> int:
    """Check the scores against the manifest. Returns the number missing, if that is allowed."""
    name = clips.benchmark.name
    folder = layout.scores_folder(name, detector.name, clips.split, clips.condition)
    uses = np.bincount(rows[rows >= 0], minlength=len(in_task))
    numbers = frame.select_dtypes("number").to_numpy(np.float64)
    for kind, ids in (
        ("ids that the manifest lacks", frame["id"][rows < 0]),
        ("repeated ids", clips.table["id"][uses > 1]),
        (
            "scores that are NaN or infinite",
            frame["id"][~np.isfinite(numbers).all(axis=1) & ~is_declined],
        ),
    ):
        if len(ids):
            raise SpoofbenchError(
                f"{folder} has {kind}: {len(ids):,} ({examples(ids)}). "
                "Delete the folder and run again."
            )
    if detector.output == "probability" and are_not_probabilities(numbers).any():
        raise SpoofbenchError(
            f"{folder} has scores from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, so they "
            f"are not probabilities. Set the 'output' of '{detector.name}' to score, logit or llr."
        )
    missing = clips.table["id"][in_task & (uses == 0)]
    if len(missing) and clips.benchmark.on_error == "stop" and not is_partial:
        listing = layout.work(name) / "missing_scores" / folder.relative_to(folder.parents[2])
        storage.write_text(listing := listing.with_name(f"{listing.name}.txt"), "\n".join(missing))
        raise SpoofbenchError(
            f"{folder} has no score for {len(missing):,} clips: {examples(missing)} (all are in "
            f"{listing}). Score them, or set 'on_error: skip' to leave them out."
        )
    return len(missing)


def _at_threshold(trials: Trials, scale: Scale, reliability_threshold: float) -> Decisions | None:
    if scale.output != "reliability":
        return scale.decide(trials)
    # HSAD's rule: a raw score is right if it is nearer than the threshold to the true 0 or 1.
    limit = reliability_threshold if scale.threshold is None else scale.threshold
    tags = trials.is_bonafide == (scale.higher_is == BONAFIDE)
    is_right = np.abs(tags - scale.sign * trials.scores) < limit
    accepted = is_right == trials.is_bonafide
    return Decisions.binary(trials.is_bonafide, accepted, trials.units, trials.origins)


def _of_classes(
    frame: pd.DataFrame, task: Task, truth: Rows, drawn: Resampling
) -> Decisions | None:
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
    real = BONAFIDE_CLASSES.get(task.column, ())
    return Decisions(task.classes, real, truth, predicted, drawn.units, drawn.origins)
