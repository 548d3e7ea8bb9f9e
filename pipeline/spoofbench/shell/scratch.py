"""A job's temporary folder, and the clips that are unpacked into it."""

import csv
import hashlib
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from spoofbench.base import seeds
from spoofbench.base.errors import naming_file

HANDED_ID = re.compile(r"c[0-9a-f]{20}")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+@~-]{0,199}")
_open_blocks: set[object] = set()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder under TMPDIR that is removed, also when a scheduler cancels the job."""
    with _exiting_on_sigterm(), tempfile.TemporaryDirectory(prefix="spoofbench-") as folder:
        yield Path(folder).absolute()


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Handle SIGTERM until the last such block ends, unless the program has its own handler.

    The blocks of chained steps end in any order. A handler left behind can hang a forked pool.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _exit)
    _open_blocks.add(block := object())
    try:
        yield
    finally:
        _open_blocks.remove(block)
        if not _open_blocks and signal.getsignal(signal.SIGTERM) is _exit:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _exit(number: int, _frame: object) -> None:
    sys.exit(128 + number)


def handed_id(clip_id: str) -> str:
    """A file name that reveals nothing about the clip. The real id often contains the label."""
    return f"c{seeds.digest('handed', clip_id)[:20]}"


def sorted_on_disk(items: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """The items sorted by name, each name once. Only one item is in memory at a time."""
    with tempfile.TemporaryFile(prefix="spoofbench-") as file:
        places = {name: (file.tell(), file.write(data)) for name, data in items}
        for name, (start, size) in sorted(places.items()):
            file.seek(start)
            yield name, file.read(size)


def unpack(clips: Iterable[tuple[str, bytes]], folder: Path) -> dict[str, Path]:
    """Write FLAC files, named after the id where that is a plain name and else after its hash."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for clip_id, data in clips:
        path = folder / f"{clip_id}.flac"
        # It can exist already where the file system ignores case.
        if not _PLAIN_NAME.fullmatch(clip_id) or path.exists():
            path = folder / f"={hashlib.sha256(clip_id.encode()).hexdigest()[:32]}.flac"
        with naming_file(path):
            path.write_bytes(data)
        paths[clip_id] = path
    return paths


def write_clip_list(path: Path, clips: Mapping[str, Mapping[str, object]]) -> None:
    """`clips` maps ids to columns. Rows are sorted by id, as the given order may reveal labels."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", *next(iter(clips.values()))], lineterminator="\n")
        writer.writeheader()
        writer.writerows({"id": name, **clips[name]} for name in sorted(clips))
