"""Fingerprints of a user's own corpus. The planner takes them, and jobs check them as they read."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.locations import CUT

if TYPE_CHECKING:
    import pandas as pd

# A clip's id, its file, and its stretch of that file or "".
Place = tuple[str, str, str]


def file_fingerprint(path: str) -> str:
    """Size and time, not content: reading 600,000 files before each run would take an hour."""
    try:
        status = os.stat(path)  # noqa: PTH116 - once a clip
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def shard_fingerprint(clips: Iterable[Place]) -> str:
    lines = (
        f"{name}\0{file}\0{file_fingerprint(file)}{cut and f' {cut}'}\0"
        for name, file, cut in clips
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def generator_fingerprint(
    spoofs: Iterable[Mapping[str, Any]], references: Mapping[str, Mapping[str, Any]]
) -> str:
    """Of all that a generator is handed for these rows of an index."""
    total = hashlib.sha256()
    for row in spoofs:
        heard = [row, references[row["_reference"]]] if row["_reference"] else [row]
        files = shard_fingerprint(
            (each["id"], each["_file"], each.get(CUT) or "") for each in heard
        )
        places = [each.get("_row") for each in heard]
        total.update(
            seeds.canonical([files, places, row["speaker"], row.get("text") or ""]).encode()
        )
    return total.hexdigest()


def bank_fingerprint(clips: "pd.DataFrame") -> str:
    return seeds.digest([(name, file, file_fingerprint(file)) for name, file, _ in files_of(clips)])


def files_of(clips: "pd.DataFrame") -> Iterator[Place]:
    cuts = clips[CUT].fillna("").tolist() if CUT in clips else [""] * len(clips)
    return zip(clips["id"].tolist(), clips["_file"].tolist(), cuts, strict=True)


def columns_fingerprint(clips: "pd.DataFrame", columns: Iterable[str]) -> str:
    total = hashlib.sha256()
    for column in sorted(columns):
        total.update("\0".join([column, *map(str, clips[column].tolist())]).encode())
    return total.hexdigest()


def labels_fingerprint(clips: "pd.DataFrame") -> str:
    """Of all the columns that a manifest carries."""
    return columns_fingerprint(clips, (name for name in clips.columns if name[:1] != "_"))


def places_fingerprint(clips: "pd.DataFrame") -> str:
    """Of where each clip's audio is."""
    return columns_fingerprint(clips, {"_file", "_row", CUT}.intersection(clips.columns))


def check_unchanged(what: object, planned: object, found: object) -> None:
    if planned != found:
        raise SpoofbenchError(f"{what} changed after the run began. Run again.")
