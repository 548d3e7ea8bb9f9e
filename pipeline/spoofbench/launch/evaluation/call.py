"""The public function `evaluate`."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.settings import path_of
from spoofbench.launch.evaluation import arguments
from spoofbench.launch.evaluation.result import EvaluationResult
from spoofbench.launch.evaluation.serve import run_child

DEFAULT_FOLDER = Path("spoofbench_runs")
Model = Callable[[Any, int], Any]
Block = Mapping[str, Any]


def evaluate(
    model: Model | Mapping[str, Model | Block],
    clips: str | os.PathLike[str] | pd.DataFrame | Block,
    *,
    higher_is: str | None = None,
    conditions: Sequence[str | Block] | None = None,
    folder: str | os.PathLike[str] | None = None,
    version: str | int | None = None,
    batch_size: int | None = None,
    window: int | None = None,
    seed: int | None = None,
    scoring: Block | None = None,
    report: Block | None = None,
    cores: int | None = None,
    progress: bool = True,
    **keys: Any,
) -> EvaluationResult:
    """Score clips in several conditions with `model(samples, sample_rate)`, and write the report.

    `model` gets one clip as float32 in [-1, 1), and returns one number. With `batch_size` and
    `window` it gets `[batch, window]`, and returns one number per row. It runs in this process. A
    dict names several detectors, each a callable or a detector's block of a config.

    `clips` is a folder with bonafide/ and spoof/, a table or data frame of paths and labels, or a
    benchmark's block, such as `{"corpus": {"path": "clips"}, "on_error": "skip"}`. `conditions`,
    `seed`, `scoring` and `report` are as in a config.

    `higher_is` is "bonafide" or "spoof". A callable is scored anew at every call, unless it has a
    `version`, which you must then change with the model. These two, and any further `keys` of a
    detector, apply to every callable.

    `folder` keeps the audio for the next call. Default: spoofbench_runs/<name of the clips>.
    `cores` render the audio. Default: all.
    """
    shared = {"higher_is": higher_is, "version": version, "batch_size": batch_size, **keys}
    detectors, callables = arguments.detectors(model, {**shared, "window": window})
    benchmark = arguments.benchmark(clips, conditions)
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise SpoofbenchError(f"'cores' is {cores!r}. Give a whole number from 1, or leave it out.")
    name = benchmark["name"]
    table = arguments.table_text(clips) if isinstance(clips, pd.DataFrame) else None
    if table and folder is None and any(block.get("http") for block in detectors):
        raise SpoofbenchError(
            "A service's answers are kept in 'folder'. Its default changes with the data frame, so "
            f"every clip would be paid for again. Give one, as in folder='{DEFAULT_FOLDER / name}'."
        )
    root = path_of(DEFAULT_FOLDER / name if folder is None else folder).resolve()
    config: dict[str, Any] = {"seed": seed, "benchmarks": [benchmark], "detectors": detectors}
    config |= {"scoring": scoring, "report": report}
    config = arguments.as_plain({key: value for key, value in config.items() if value is not None})
    run_child(root, {"config": config, "table": table, "cores": cores}, callables, progress)
    return EvaluationResult.read(root, name)
