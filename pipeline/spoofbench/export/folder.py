"""Writes an export's folder completely or not at all. It replaces only an earlier export."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError, examples, naming_file
from spoofbench.store import layout, storage
from spoofbench.store.contents import sha256_of

MARKER = layout.EXPORT_DESCRIPTION
DISPOSABLE = (MARKER, ".snakemake_timestamp", ".DS_Store")


def _count_files(folder: Path) -> dict[str, int]:
    """The number of files under each entry of the folder."""
    return {
        entry.name: sum(len(set(files) - set(DISPOSABLE)) for _, _, files in os.walk(entry))
        for entry in sorted(folder.iterdir())
        if entry.name not in DISPOSABLE
    }


def digests_of(folder: Path) -> dict[str, str]:
    """One digest per entry of the folder, so that files added beside them change nothing."""
    return {entry.name: sha256_of(entry) for entry in sorted(folder.iterdir())}


def changed_entries(folder: Path) -> list[str]:
    """The entries that differ from their digests. Exports of releases 1 and 2 have no digests."""
    written = storage.read_json(folder / MARKER).get("sha256", {})
    return [name for name, digest in written.items() if sha256_of(folder / name) != digest]


def check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise SpoofbenchError(f"{folder} is a file. Name a new or empty folder.")
    if folder.samefile(Path.cwd()):
        raise SpoofbenchError(
            f"{folder} is the current folder, and an export replaces its folder. Name a new one."
        )
    if not (folder / MARKER).is_file():
        if any(entry.name not in DISPOSABLE for entry in folder.iterdir()):
            raise SpoofbenchError(
                f"{folder} is not empty and is not an export of spoofbench (or is a blind one), so "
                "it was left alone. Name a new or empty folder."
            )
        return
    written = storage.read_json(folder / MARKER).get("files", {})
    found = _count_files(folder)
    if added := [name for name, count in found.items() if count > written.get(name, -1)]:
        raise SpoofbenchError(
            f"{folder} holds files that the earlier export did not write (see {examples(added)}), "
            "so it was left alone. Move them out, or name another folder."
        )


@contextmanager
def replacing(folder: Path, about: dict[str, Any] | None) -> Iterator[Path]:
    """Yield an empty folder that replaces `folder` if the block succeeds.

    `about` goes into its marker file. With None it gets no marker, and so is never replaced.
    """
    check_replaceable(folder)
    # Fixed names, so that a rerun clears what a killed job left.
    partial = folder.with_name(f".{folder.name}.spoofbench-part")
    earlier = folder.with_name(f".{folder.name}.spoofbench-old")
    for leftover in (partial, earlier):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        with naming_file(folder):
            yield partial
        if about is not None:
            storage.write_json(partial / MARKER, {**about, "files": _count_files(partial)})
        # Check again: a large export takes long enough for someone to add a file.
        check_replaceable(folder)
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
    finally:
        for leftover in (partial, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
