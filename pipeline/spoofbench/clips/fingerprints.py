"""Fingerprints of a user's own corpus. The planner computes them, and jobs check them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.locations import CUT
from spoofbench.store import layout, storage
from spoofbench.store.contents import sha256_of_files

if TYPE_CHECKING:
    import pandas as pd

# A clip's id, its file, and its stretch of that file or "".
Place = tuple[str, str, str]


def place_of(row: Mapping[str, Any]) -> Place:
    return row["id"], row["_file"], row.get(CUT) or ""


def files_of(clips: "pd.DataFrame") -> list[Place]:
    cuts = clips[CUT].fillna("").tolist() if CUT in clips else [""] * len(clips)
    return list(zip(clips["id"].tolist(), clips["_file"].tolist(), cuts, strict=True))


def _file_state(path: str) -> tuple[int, ...]:
    """The size, mtime and ctime of a file. Unlike mtime, ctime cannot be set back."""
    try:
        status = os.stat(path)  # noqa: PTH116 - once per clip
    except (OSError, ValueError):
        return (-1,)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _states(places: Sequence[Place]) -> tuple[str, Path]:
    """A digest of the files' sizes and times, and the path where their content hash is saved."""
    states = [_file_state(file) for _, file, _ in places]
    with_sizes = seeds.digest(places, [state[0] for state in states])
    return seeds.digest(with_sizes, states), layout.STATE / "sources" / with_sizes


def _content(places: Sequence[Place]) -> str:
    return sha256_of_files({file: Path(file) for _, file, _ in places})


def audio_fingerprint(places: Sequence[Place]) -> str:
    """A digest that changes when one of the files does.

    Reading 600,000 files before each run would take an hour, so it uses their sizes and times. Only
    files that were touched or copied are read: if their content matches the hash that a job saved,
    they keep their earlier fingerprint.
    """
    current, note = _states(places)
    if not note.exists():
        return current
    saved, _, content = note.read_text().partition(" ")
    return saved if saved == current or content == _content(places) else current


def note_content(places: Sequence[Place]) -> str:
    """Save the content hash of files that a job has read, and return their fingerprint."""
    content, fingerprint = _content(places), audio_fingerprint(places)
    storage.write_state(_states(places)[1], f"{fingerprint} {content}")
    return fingerprint


@contextmanager
def reading_ahead(places: Sequence[Place]) -> Iterator[None]:
    """Hash the files in the background, so that the `with` block seldom waits for the disk.

    `note_content` then finds their digest cached, unless they are too small for that to matter.
    """

    def read() -> None:
        # The `with` block gets the same error, and reports it with the clip's id.
        with suppress(OSError, ValueError):
            _content(places)

    (thread := Thread(target=read, daemon=True)).start()
    yield
    thread.join()


def generator_fingerprint(
    spoofs: Sequence[Mapping[str, Any]],
    references: Mapping[str, Mapping[str, Any]],
    of_audio: Callable[[Sequence[Place]], str] = audio_fingerprint,
) -> str:
    """A digest of all that a generator is handed for these rows of an index."""
    sources = [*spoofs, *(references[row["_reference"]] for row in spoofs if row["_reference"])]
    speakers_and_texts = [(row["speaker"], row.get("text") or "") for row in spoofs]
    audio = of_audio(list(map(place_of, sources)))
    return seeds.digest(audio, [row.get("_row") for row in sources], speakers_and_texts)


def columns_fingerprint(clips: "pd.DataFrame", columns: Iterable[str]) -> str:
    total = hashlib.sha256()
    for column in sorted(columns):
        total.update("\0".join([column, *map(str, clips[column].tolist())]).encode())
    return total.hexdigest()


def labels_fingerprint(clips: "pd.DataFrame") -> str:
    """A digest of all the columns that a manifest carries."""
    return columns_fingerprint(clips, (name for name in clips.columns if name[:1] != "_"))


def places_fingerprint(clips: "pd.DataFrame") -> str:
    """A digest of the file, row and cut that each clip's audio comes from."""
    return columns_fingerprint(clips, {"_file", "_row", CUT}.intersection(clips.columns))


def check_unchanged(what: object, planned: object, found: object) -> None:
    if planned != found:
        raise SpoofbenchError(f"{what} changed after the run began. Run again.")
