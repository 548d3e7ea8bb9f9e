"""The folder of a trained model: `model.json`, and `arrays.npz` or a command's `files/`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.config.detectors import Model
from spoofbench.config.tasks import Task
from spoofbench.store import layout, storage
from spoofbench.store.contents import files_under, read_sha256, sha256_of, sha256_of_files

DESCRIPTION = layout.MODEL_DESCRIPTION
ARRAYS = "arrays.npz"
# The folder behind {model}. It is a subfolder, since a command may write its own model.json.
COMMAND_FILES = "files"


def folder_of(model: Model) -> Path:
    if model.folder is None:
        raise ValueError("a trainable detector's model needs a folder")
    return Path(model.folder)


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty hidden folder. It becomes `folder` only if the block does not raise."""
    partial = folder.with_name(f".{folder.name}.part")
    # Delete the description first, so that a half-removed folder does not look like a model.
    (folder / DESCRIPTION).unlink(missing_ok=True)
    for stale in (folder, partial):
        if stale.exists():
            shutil.rmtree(stale)
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_whole(folder: Path) -> bool:
    """Whether the model's files are those that its description was written for."""
    files = {name: file for name, file in files_under(folder).items() if name != DESCRIPTION}
    recorded = storage.read_json(folder / DESCRIPTION).get("sha256")
    return recorded in (None, sha256_of_files(files))


def digests_of(folder: Path) -> dict[str, Any]:
    """The digests for a new model's description. Each file is read once, as models can be large."""
    files = {name: file for name, file in files_under(folder.resolve()).items() if file.is_file()}
    hashes = {name: read_sha256(file) for name, file in files.items()}
    # Scoring may extend a log, and a link may break when the folder is moved.
    fixed = [n for n, file in files.items() if file.suffix != ".log" and file.resolve() == file]
    return {"files": {name: hashes[name] for name in fixed}, "sha256": seeds.digest(hashes)}


def read_description(model: Model, task: Task) -> dict[str, Any]:
    """Stops if a file has changed since training: one detector's scores would mix two models."""
    path = folder_of(model) / DESCRIPTION
    if not path.is_file():
        raise SpoofbenchError(f"{path} does not exist. Run the workflow to train the model.")
    description = storage.read_json(path)
    trained = description.get("files", {})
    if changed := [name for name in trained if sha256_of(path.parent / name) != trained[name]]:
        raise SpoofbenchError(
            f"{path.parent / changed[0]} is damaged, missing or changed since training. Restore "
            f"it, or delete {path.parent} to train again. If the scoring command writes this file, "
            "name it *.log, or have 'train' delete it."
        )
    if sorted(description["classes"]) != sorted(task.classes):
        raise SpoofbenchError(
            f"{path.parent} learnt the classes {examples(description['classes'], 30)}, but task "
            f"'{task.name}' has {examples(task.classes, 30)} here. Give the task the same classes "
            "in both benchmarks, or change 'train_on'."
        )
    return description
