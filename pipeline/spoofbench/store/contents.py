"""Digests of file contents, by which a run detects changes."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from spoofbench.base import seeds
from spoofbench.store import layout

DIGITS = 32
# Above this size a digest is remembered, so that a checkpoint is read once and not at every run.
REMEMBERED_BYTES = 8_000_000
TAIL_BYTES = 32_768
# Each describes the rest of its folder, and is written last.
FOLDER_DESCRIPTIONS = (layout.MODEL_DESCRIPTION, layout.EXPORT_DESCRIPTION)


def walk(folder: Path, prefix: str = "", above: tuple[str, ...] = ()) -> Iterator[str]:
    """Relative paths of the files that are not hidden. Links are followed, but not in circles."""
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as entries:
        listed = [(entry.name, entry.is_dir()) for entry in entries]
    for name, is_folder in listed:
        if name.startswith(".") or name == "__MACOSX":
            continue
        if is_folder:
            yield from walk(folder / name, f"{prefix}{name}/", (*above, real))
        else:
            yield prefix + name


def read_sha256(path: Path) -> str:
    """Unlike `sha256_of`, it always reads the file, and remembers nothing."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(path: Path) -> dict[str, Path]:
    """A folder's files by their relative names, or the file itself under the name ''."""
    names = sorted(walk(path)) if path.is_dir() else [""]
    return {name: path / name for name in names if "__pycache__" not in name}


def sha256_of(path: Path) -> str:
    """A file's SHA-256, as `sha256sum` gives it. A folder's covers its files and their names."""
    return sha256_of_files(files_under(path))


def sha256_of_files(named: Mapping[str, Path]) -> str:
    files = {name: file for name, file in named.items() if file.is_file()}
    states = {str(file.absolute()): file.stat() for file in files.values()}
    # Unlike the modification time, the status change time cannot be set back.
    seen = [(n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in states.items()]
    memo = layout.REMEMBERED_DIGESTS / seeds.digest(list(files), seen)
    if memo.exists() and len(remembered := memo.read_text()) == 64:
        return remembered
    hashes = {name: read_sha256(file) for name, file in files.items()}
    digest = hashes.get("") or seeds.digest(hashes)
    if sum(state.st_size for state in states.values()) > REMEMBERED_BYTES:
        # The folder may be read-only, or no run's folder at all.
        with suppress(OSError):
            memo.parent.mkdir(exist_ok=True)
            memo.write_text(digest)
    return digest


def report_files(root: Path = Path()) -> list[Path]:
    """The tables and figures of the last report."""
    try:
        names = json.loads((root / layout.REPORT_FILES).read_bytes())["files"]
    except (FileNotFoundError, ValueError, KeyError):
        return []
    return [root / name for name in names]


def seal_of(path: Path) -> str | None:
    """A hash that distinguishes versions of a job's output, or None if the output is missing.

    It reads only the end of a Parquet file, whose footer holds a digest of the content, and of a
    store's samples, which its table's checksums cover. The report's seal covers its tables and
    figures too, as their names are not known before it is written.
    """
    if path.is_dir():
        if _is_incomplete_export(path):
            return "incomplete"
        described = (path / name for name in FOLDER_DESCRIPTIONS)
        return next(filter(None, map(seal_of, described)), None)
    seal = _seal_of_file(path)
    if seal and path.parts[-2:] == layout.REPORT.parts:
        return seeds.digest(seal, list(map(seal_of, report_files(path.parents[1]))))[:DIGITS]
    return seal


def _is_incomplete_export(folder: Path) -> bool:
    """It looks only at the top level, since an export may hold a million files."""
    try:
        entries = json.loads((folder / layout.EXPORT_DESCRIPTION).read_bytes())["files"]
    except (FileNotFoundError, ValueError, KeyError):
        return False
    return not all((folder / name).exists() for name in entries)


def _seal_of_file(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            size = length = file.seek(0, os.SEEK_END)
            if path.suffix in (".parquet", ".pcm"):
                length = TAIL_BYTES
            if path.suffix == ".parquet" and size > length:
                file.seek(-8, os.SEEK_END)
                length = max(length, int.from_bytes(file.read(4), "little") + 8)
            file.seek(max(size - length, 0))
            return hashlib.sha256(b"%d " % size + file.read()).hexdigest()[:DIGITS]
    except (FileNotFoundError, NotADirectoryError):
        return None
