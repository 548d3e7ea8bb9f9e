"""The record of a finished job. Unlike `.snakemake/` and file times, it survives being copied."""

import json
from dataclasses import dataclass
from pathlib import Path

from spoofbench.store import layout, storage
from spoofbench.store.contents import seal_of

STAMPS = layout.STATE / "stamps"


@dataclass(frozen=True)
class Stamp:
    recipe: str
    read: dict[str, str | None]
    """The content digest of each input."""
    wrote: dict[str, str | None]
    """The content digest of each output."""
    seals: dict[str, str | None]
    """The seal of each output, which shows that the file on disk is not from another run."""

    def is_intact(self, file: str) -> bool:
        return file in self.seals and (seal_of(Path(file)) or "missing") == self.seals[file]


def read_stamp(job: str, root: Path = Path()) -> Stamp | None:
    try:
        return Stamp(**json.loads((root / STAMPS / f"{job}.json").read_text()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write_stamp(job: str, stamp: Stamp) -> None:
    storage.write_state(STAMPS / f"{job}.json", json.dumps(vars(stamp)))


def remove_stamp(job: str) -> None:
    """The job is then due, whatever its files hold."""
    (STAMPS / f"{job}.json").unlink(missing_ok=True)


def content_of(file: str) -> str | None:
    path = Path(file)
    return storage.content_of(path) if path.suffix == ".parquet" else seal_of(path)
