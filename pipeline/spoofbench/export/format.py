"""`Format`, the interface of an export format, and the job that it is given."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from spoofbench.audio.pcm import Pcm, as_wav
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.progress import with_progress
from spoofbench.store import storage
from spoofbench.store.export_names import export_id

ROWS_AT_A_TIME = 2048
# These columns locate a clip in the shards, which an export does not have.
PLACE_COLUMNS = ("shard", "row")


@dataclass(frozen=True)
class Clip:
    row: dict[str, Any]
    """In a blind export it has only `id`, `sample_rate` and `num_samples`."""
    flac: bytes
    samples: Pcm

    @property
    def name(self) -> str:
        return export_id(self.row["id"])

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.row["sample_rate"]

    @property
    def json_row(self) -> dict[str, Any]:
        """The row, with null for the infinities and NaNs that JSON lacks."""
        return {
            column: None if isinstance(value, float) and not math.isfinite(value) else value
            for column, value in self.row.items()
        }

    @property
    def segments(self) -> list[tuple[str, float, float]]:
        """The label, start and duration in seconds of each segment."""
        rate = self.row["sample_rate"]
        return [
            (
                "spoof" if segment["class_id"] else "bonafide",
                segment["start"] / rate,
                (segment["end"] - segment["start"]) / rate,
            )
            for segment in self.row.get("segments") or []
        ]

    def file(self, audio_type: str) -> bytes:
        return self.flac if audio_type == "flac" else as_wav(self.samples, self.row["sample_rate"])


class Clips(Protocol):
    """What an export needs of a `SplitReader`."""

    benchmark: str
    split: str
    condition: str
    sample_rate: int
    has_labels: bool
    manifest_path: Path

    def __len__(self) -> int: ...

    def stored_audio(self, position: int, /) -> tuple[bytes, Pcm]: ...


@dataclass(frozen=True)
class ExportJob:
    """What a format needs to write one split in one condition to one folder."""

    split: Clips
    audio_type: str
    folder: Path
    destination: Path
    """The name that `folder` gets once it is complete."""
    paths_start: Path
    """The prefix of audio paths in the export's lists."""
    withheld: Sequence[str] = ()
    """Columns of the manifest that the format is not shown."""

    @property
    def schema(self) -> pa.Schema:
        left_out = {*PLACE_COLUMNS, *self.withheld}
        with storage.open_parquet(self.split.manifest_path) as file:
            return pa.schema(each for each in file.schema_arrow if each.name not in left_out)

    def row_batches(self) -> Iterator[pa.RecordBatch]:
        with storage.open_parquet(self.split.manifest_path) as file:
            yield from file.iter_batches(
                ROWS_AT_A_TIME, columns=self.schema.names, use_threads=False
            )

    def clips(self) -> Iterator[Clip]:
        """The clips in id order, so that an export does not depend on the shard count."""
        rows = (row for batch in self.row_batches() for row in batch.to_pylist())
        for position, row in enumerate(with_progress(rows, len(self.split), self.destination)):
            yield Clip(row, *self.split.stored_audio(position))

    def clips_with_files(self) -> Iterator[tuple[Clip, str]]:
        """Write each clip to `<type>/<export id>.<type>`, and yield it with that path."""
        (self.folder / self.audio_type).mkdir()
        for clip in self.clips():
            path = f"{self.audio_type}/{clip.name}.{self.audio_type}"
            try:
                with (self.folder / path).open("xb") as file:
                    file.write(clip.file(self.audio_type))
            except FileExistsError:
                raise SpoofbenchError(
                    f"{self.destination}: '{clip.row['id']}' differs from another id only in "
                    "letter case, which this file system ignores. Export to another file "
                    "system, or as huggingface or webdataset."
                ) from None
            yield clip, path

    def text_file(self, name: str) -> io.TextIOWrapper:
        return (self.folder / name).open("w", encoding="utf-8", newline="")


@dataclass(frozen=True)
class Format:
    write: Callable[[ExportJob], dict[str, Any] | None]
    """Fills `job.folder`. What it returns is kept in the export's marker."""
    check_root: Callable[[Path], None] | None = None
    index_root: Callable[[Path], None] | None = None
    """Indexes all `<split>/<condition>` folders under a root that passed `check_root`."""
