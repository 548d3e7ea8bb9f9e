"""The files of a published corpus by name, whether they are in archives or unpacked."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.lfs import stop_if_pointer
from spoofbench.corpora.archives.member_index import loose_members, member_table
from spoofbench.corpora.download.local_copy import unpacked_files
from spoofbench.corpora.locations import read_bytes
from spoofbench.corpora.protocol import parse_protocol
from spoofbench.corpora.sources import IncompleteCopy
from spoofbench.store import storage
from spoofbench.store.grid import positions_in
from spoofbench.store.text_files import decode_text


class Members:
    """Patterns are searched for in whole names, such as `LA/ASVspoof2019_LA_dev/flac/x.flac`."""

    def __init__(
        self, kind: str, tables: Sequence[Path], copy: tuple[str, str] | None = None
    ) -> None:
        """`copy` is a further folder, and a pattern for the files to take from it."""
        self.kind = kind
        self.notes: list[str] = []
        # The ids of listed clips that have no audio or, with no protocol, the counts that are low.
        self.lacking: list[str] = []
        unpacked = {copy[0]: {copy[1]}} if copy else {}
        packed = [member_table()]
        for table in tables:
            about = storage.read_about(table)
            _check_unchanged(table, about["files"])
            packed.append(storage.read_table(table))
            self.notes += about["notes"]
            if "folder" in about:
                unpacked.setdefault(about["folder"], set()).add(about["holds"])
        self._packed = pa.concat_tables(packed)
        # Scanned now, once for all sources, so that files added after an error are seen.
        self._unpacked = loose_members(
            file
            for folder, patterns in unpacked.items()
            for file in unpacked_files(Path(folder), "|".join(sorted(patterns)))
        )

    def find(self, pattern: str, *, copies_allowed: bool = False) -> pd.DataFrame:
        """The name and location of each match, indexed by the pattern's group `key`."""
        packed, unpacked = (_matches(table, pattern) for table in (self._packed, self._unpacked))
        # Members of an archive win over loose files, since a checksum covers them.
        unpacked = unpacked.filter(pc.invert(pc.is_in(unpacked["key"], packed["key"])))
        both = pa.concat_tables([packed, unpacked])
        found = both.to_pandas().set_index("key")
        if pc.count_distinct(both["key"]).as_py() == len(found):
            return found
        # As when unpacking, a later member replaces an earlier one of the very same name.
        found = found[~found["name"].duplicated(keep="last")]
        repeated = found.index.duplicated()
        if repeated.any() and not copies_allowed:
            key = found.index[repeated][0]
            raise SpoofbenchError(
                f"{self.kind}: there is more than one {key}: {examples(found.loc[key, 'name'])}. "
                "Set 'path' to a folder that holds one copy of the corpus."
            )
        return found[~repeated]

    def _named(self, ending: str) -> pd.DataFrame:
        found = self.find(f"(?:^|/)(?P<key>{re.escape(ending)})$")
        if found.empty:
            raise IncompleteCopy(
                f"{self.kind}: there is no file {ending}. Check that the archives, or the copy "
                "at 'path', are whole and have the publisher's folder names."
            )
        return found

    def text(self, ending: str) -> tuple[str, str]:
        """The content and the name of the one file whose name ends with `ending`."""
        found = self._named(ending)
        return self.texts(found)[0], found["name"].iloc[0]

    def protocol(self, ending: str, columns: Sequence[str]) -> pd.DataFrame:
        """The rows of a protocol with spaces between its fields."""
        return parse_protocol(*self.text(ending), columns)

    @contextmanager
    def opened(self, ending: str) -> Iterator[tuple[IO[bytes], str]]:
        """Open a large member as a stream. The stream may run past the member's end."""
        (member,) = self._named(ending).to_dict("records")
        with Path(member["_file"]).open("rb") as file:
            stop_if_pointer(Path(member["_file"]))
            file.seek(member["_offset"])
            yield io.BytesIO(_content(member)) if member["_deflated"] else file, member["name"]

    def texts(self, found: pd.DataFrame) -> list[str]:
        return [decode_text(_content(each), each["name"]) for each in found.to_dict("records")]

    def with_audio(
        self, clips: pd.DataFrame, audio: pd.DataFrame, max_missing: int, hint: str = ""
    ) -> pd.DataFrame:
        """The clips with the locations that `audio`, a result of `find`, has for their ids."""
        positions = positions_in(clips["id"], audio.index)
        missing = clips["id"][positions < 0].tolist()
        self.lacking = missing if len(missing) > max_missing else []
        if self.lacking:
            raise IncompleteCopy(
                f"{self.kind}: {len(missing):,} of the {len(clips):,} listed clips have no audio: "
                f"{examples(missing)}. {hint}Complete the copy, or set 'max_missing: "
                f"{len(missing)}' on the corpus to go on without them."
            )
        if missing:
            self.notes.append(
                f"{len(missing):,} listed clips have no audio and are left out: "
                f"{examples(missing, 100)}."
            )
        locations = audio.drop(columns="name").iloc[positions[positions >= 0]]
        kept = clips[positions >= 0].reset_index(drop=True)
        return pd.concat([kept, locations.reset_index(drop=True)], axis=1)

    def count_extras(self, listed: pd.Series, audio: pd.DataFrame) -> None:
        extras = audio.index[positions_in(audio.index, listed) < 0]
        if len(extras):
            self.notes.append(
                f"{len(extras):,} audio files, such as {extras.min()}, are in no protocol that is "
                "used, and are ignored."
            )

    def join(
        self, clips: pd.DataFrame, pattern: str, max_missing: int, hint: str = ""
    ) -> pd.DataFrame:
        """The protocol's clips, joined to their audio. The pattern's group `key` is the id."""
        audio = self.find(pattern)
        self.count_extras(clips["id"], audio)
        return self.with_audio(clips, audio, max_missing, hint)

    def without_protocol(self, pattern: str) -> pd.DataFrame:
        """A row for each match, with the pattern's group `key` as its id."""
        found = self.find(pattern)
        if found.empty:
            raise IncompleteCopy(
                f"{self.kind}: no audio file has the publisher's folder and name ({pattern}). "
                "Check the archives, or the copy at 'path'."
            )
        return found.drop(columns="name").reset_index(names="id")


def _content(member: dict[str, Any]) -> bytes:
    try:
        return read_bytes(member)
    except UnreadableAudio as cause:
        raise SpoofbenchError(
            f"{member['name']} in {member['_file']}: {cause}. Replace the file."
        ) from None


def _matches(table: pa.Table, pattern: str) -> pa.Table:
    groups = pc.extract_regex(table["name"], pattern)
    return table.append_column("key", pc.struct_field(groups, "key")).filter(pc.is_valid(groups))


def _check_unchanged(table: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if not Path(name).is_file() or Path(name).stat().st_size != size:
            stem = str(table).removesuffix(".members.parquet")
            raise SpoofbenchError(
                f"{name} is gone, or its size has changed since it was verified. "
                f"Delete {stem}.verified.json and {table}, and run again."
            )
