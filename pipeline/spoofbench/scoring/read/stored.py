"""Score shards and `metrics.csv`, read back."""

from pathlib import Path

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import BONAFIDE, METRICS_COLUMNS
from spoofbench.config.detectors import Detector
from spoofbench.config.tasks import BONAFIDE_CLASSES, Task
from spoofbench.scoring.read.score_shards import check_samples
from spoofbench.store import layout, spreadsheet, storage

FURTHER_NUMBERS = (
    *("new_attacks_low", "new_attacks_high", "errors", "n_effective"),
    *("declined_bonafide", "declined_spoof"),
)
# These follow `METRICS_COLUMNS`, and are empty where they do not apply.
FURTHER_COLUMNS = (*FURTHER_NUMBERS, "which", "resampled")
FRACTIONAL_COLUMNS = ("value", "ci_low", "ci_high", *FURTHER_NUMBERS)
NUMBER_COLUMNS = (*FRACTIONAL_COLUMNS, "n", "format_version")


def import_note(
    benchmark: str, detector: str, split: str, condition: str, kind: str, root: Path = Path()
) -> str:
    """Why imported scores are `absent` from this condition, or `partial`; "" if they are not."""
    path = root / layout.scores(benchmark, detector, split, condition, layout.IMPORTED)
    return str(storage.read_about(path).get(kind) or "") if path.exists() else ""


def read_scores(
    benchmark: str, detector: str, split: str, condition: str, root: Path = Path()
) -> pd.DataFrame:
    """One row per clip and model, sorted by `trained_on`, `fold` and `id`.

    The scores must be of the manifest's samples.
    """
    folder = root / layout.scores_folder(benchmark, detector, split, condition)
    shards = [storage.read_table(path) for path in layout.shards_in(folder)]
    if not shards:
        raise SpoofbenchError(f"{folder} holds no scores. Run the workflow to build them.")
    if not len(table := storage.concatenate(shards)):
        return pd.DataFrame(columns=["id", "trained_on", "fold"], dtype="str")
    if "pcm_sha256" in table.column_names:
        clips = storage.read_table(
            root / layout.manifest(benchmark, split, condition), ["id", "pcm_sha256"]
        )
        check_samples(table, clips, folder, "Delete the folder and run again.")
        table = table.drop_columns("pcm_sha256")
    order = [(column, "ascending") for column in ("trained_on", "fold", "id")]
    return table.sort_by(order).to_pandas(use_threads=False)


def class_values(frame: pd.DataFrame, task: Task) -> np.ndarray | None:
    """One column for each of the task's classes, if the detector gave those."""
    columns = [f"score_{name}" for name in task.classes]
    return frame[columns].to_numpy(np.float64) if set(columns) <= set(frame.columns) else None


def bonafide_scores(frame: pd.DataFrame, detector: Detector, task: Task) -> np.ndarray | None:
    """One number per row, higher for bona fide; None for labels, or a task that is not about that.

    One score is negated if higher means spoof. Values per class give the log odds of the bona
    fide classes: a share of the probabilities would round to 1, and lose the clips' order.
    """
    if task.column not in BONAFIDE_CLASSES:
        return None
    if "score" in frame and detector.higher_is:
        return frame["score"].to_numpy(np.float64) * (1 if detector.higher_is == BONAFIDE else -1)
    values = class_values(frame, task)
    if values is None:
        return None
    real = np.isin(task.classes, BONAFIDE_CLASSES[task.column])
    if detector.output == "probability":
        values = np.log(np.maximum(values, np.finfo(np.float64).tiny))
    return np.logaddexp.reduce(values[:, real], 1) - np.logaddexp.reduce(values[:, ~real], 1)


def read_metrics(path: Path) -> pd.DataFrame:
    """The table with spreadsheet escaping undone, "" for no text and NaN where undefined."""
    text_columns = [
        name for name in (*METRICS_COLUMNS, *FURTHER_COLUMNS) if name not in NUMBER_COLUMNS
    ]
    frame = pd.read_csv(
        path,
        dtype={**dict.fromkeys(text_columns, "str"), **dict.fromkeys(FRACTIONAL_COLUMNS, float)},
        keep_default_na=False,
        na_values={column: [""] for column in NUMBER_COLUMNS},
    )
    if (frame["format_version"] > storage.FORMAT_VERSION).any():
        raise SpoofbenchError(f"{path} was written by a later release. Upgrade spoofbench.")
    # Earlier releases lack some of the further columns.
    frame = frame.assign(**{column: "" for column in text_columns if column not in frame})
    frame = frame.reindex(columns=[*METRICS_COLUMNS, *FURTHER_COLUMNS])
    for column in text_columns:
        typed = {text: spreadsheet.restore(text) for text in frame[column].unique()}
        frame[column] = frame[column].map(typed).astype("str")
    return frame
