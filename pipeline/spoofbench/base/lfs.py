"""The small text that a clone made without Git LFS has in place of each large file."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError

POINTER_START = b"version https://git-lfs"
IS_POINTER = "is a Git LFS pointer, not the file itself. In its clone, run 'git lfs pull'"


def is_pointer(data: bytes) -> bool:
    return data.startswith(POINTER_START)


def stop_if_pointer(path: Path) -> None:
    """Stop if the file is an LFS pointer. Other problems are left for its reader to report."""
    if path.is_file():
        with path.open("rb") as file:
            if is_pointer(file.read(len(POINTER_START))):
                raise SpoofbenchError(f"{path} {IS_POINTER}.")
