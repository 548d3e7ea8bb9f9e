"""What the readers of other tools' manifests share: settings, paths, and the listing."""

import gzip
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.lfs import stop_if_pointer
from spoofbench.base.settings import PathText, Split, path_of
from spoofbench.corpora.corpus import Listing
from spoofbench.corpora.files import default_ids
from spoofbench.corpora.locations import CUT, FIRST, WHOLE_FILE, cut_text, whole_files
from spoofbench.corpora.manifests.pipes import Audio
from spoofbench.corpora.records import Records, Survey, check_ids, fields_of, survey_json
from spoofbench.corpora.role_hints import stop_if_split_folders
from spoofbench.corpora.table_paths import locate_from_above
from spoofbench.store.text_files import decode_text, json_text, read_text

MAX_MANIFEST_BYTES = 1_000_000_000


@dataclass
class Entry:
    place: str
    """The file and line, for messages."""
    audio: Audio
    """Its `file` is the path as the manifest gives it, not yet resolved."""
    fields: dict[str, Any]
    stretch: tuple[float, float] | None = None
    most_seconds: float | None = None
    """Used if there is no stretch: a longer file is cut to this length."""

    @property
    def cut(self) -> str:
        times = (FIRST, self.most_seconds) if self.most_seconds else self.stretch or ()
        return cut_text(*times, channel=self.audio.channel)


class Manifest(Records):
    locations = frozenset({"path", "root"})
    # Kaldi and Lhotse both allow this much, and NeMo reads whatever there is.
    overrun_seconds = 0.5

    path: PathText | dict[Split, PathText] = Field(
        description="The manifest or data folder, or each split's: `{train: ..., test: ...}`."
    )
    root: PathText | None = Field(
        None,
        description="The folder that audio paths start from. Default: the working directory or one "
        "at or above the manifest, whichever has the files.",
    )

    def entries(self, path: Path) -> Iterator[Entry]:
        raise NotImplementedError

    def survey(self, path: Path) -> Survey:
        return survey_json(_text_of(path))

    def surveys(self) -> Iterator[tuple[str | None, Survey]]:
        for split, typed in self._paths().items():
            yield split or None, self.survey(path_of(typed))

    def _paths(self) -> dict[Any, str]:
        return self.path if isinstance(self.path, dict) else {"": self.path}

    def list_clips(self, members: Sequence[Path]) -> Listing:
        import pandas as pd

        paths = self._paths()
        entries, files, splits, notes = list[Entry](), list[str](), list[str](), list[str]()
        for split, typed in paths.items():
            path = path_of(typed)
            if not (found := list(self.entries(path))):
                raise SpoofbenchError(f"{path} lists no clips. Check 'path'.")
            entries += found
            loose = [json_text(entry.audio.file) for entry in found if not entry.audio.member]
            located = iter(locate_from_above(loose, path, self.root))
            files += [entry.audio.file if entry.audio.member else next(located) for entry in found]
            splits += [split] * len(found)
        source = examples(Path(typed).name for typed in paths.values())

        def place(row: int) -> str:
            return entries[row].place

        fields = fields_of([entry.fields for entry in entries], source, notes)
        if not (splits[0] or "split" in self.columns or self.field_of("split", fields, source)):
            remedy = (
                "Give each split its own manifest, as in 'path: {train: ..., test: ...}'. To test "
                "on all clips, name this one as 'test' there."
            )
            stop_if_split_folders(files, source, remedy)
        splits = self.splits_of(fields, splits, source, place)
        if not self.field_of("id", fields, source):
            written = [entry.audio.file for entry in entries]
            fields["id"] = default_ids(files, [entry.stretch for entry in entries], written, source)
        columns = self.listing_columns(fields, source, place, notes)
        check_ids(columns["id"], splits, place, "Remove one, or give each its own id.")
        if any(cuts := [entry.cut for entry in entries]):
            columns[CUT] = cuts
        offsets, sizes = zip(
            *(each.audio.member or (0, WHOLE_FILE) for each in entries), strict=True
        )
        places = whole_files(files) | {"_offset": offsets, "_size": sizes}
        if rates := sorted({entry.audio.rate for entry in entries if entry.audio.rate}):
            notes.append(
                f"{source}: the resampling to {examples(rates)} Hz that it asks for is not run. "
                "The files are read, and resampled to the benchmark's rate."
            )
        return Listing(pd.DataFrame({**columns, "split": splits, **places}), notes)


def stretch_between(start: Any, end: Any, place: str) -> tuple[float, float]:
    """An end of None is the end of the file."""
    try:
        # Rounded, so that 0.1 + 0.2 s is written as 0.3 in an id.
        stretch = round(float(start), 9), math.inf if end is None else round(float(end), 9)
    except (TypeError, ValueError):
        stretch = math.nan, math.nan
    if not 0 <= stretch[0] < stretch[1]:
        raise SpoofbenchError(
            f"{place}: a clip from {start!r} to {end!r}. Give its start, and a later end or a "
            "positive duration, in seconds."
        )
    return stretch


def json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file, which may be gzipped, with its file name and line."""
    for number, line in enumerate(_text_of(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SpoofbenchError(
                f"{path}, line {number} is no JSON object. Write one whole object per line, as "
                "in a .jsonl file."
            )
        yield f"{path}, line {number}", record


def _text_of(path: Path) -> str:
    if path.suffix != ".gz":
        return read_text(path)
    stop_if_pointer(path)
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_MANIFEST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SpoofbenchError(
            f"{path} cannot be read ({getattr(error, 'strerror', None) or error}). Check the path, "
            "or write the file again."
        ) from None
    if len(data) > MAX_MANIFEST_BYTES:
        raise SpoofbenchError(
            f"{path} unpacks to over the limit of {MAX_MANIFEST_BYTES:,} bytes. Use a part of it."
        )
    return decode_text(data, path)
