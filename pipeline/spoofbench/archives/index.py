"""The member table of one source, and the pack file for members that cannot be read in place."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from spoofbench.corpora.locations import LOCATION_COLUMNS
from spoofbench.limits import MAX_ARCHIVE_EXPANSION

BLOCK_BYTES = 1 << 20
# A tiny archive is mostly padding, which compresses without limit.
ALWAYS_ALLOWED_BYTES = 10_000_000
SCHEMA = pa.schema(
    zip(
        ("name", *LOCATION_COLUMNS),
        (pa.string(), pa.string(), pa.int64(), pa.int64(), pa.bool_()),
        strict=True,
    )
)


class Damaged(Exception):
    """Why an archive cannot be read. The caller names the archive."""


class TooLarge(Exception):
    """The archive unpacks to more than the limit."""


class Location(NamedTuple):
    file: str
    offset: int
    size: int
    deflated: bool = False


def member_table(members: Iterable[tuple[str, Location]]) -> pa.Table:
    columns = list(zip(*((name, *location) for name, location in members), strict=True))
    return pa.table(columns, schema=SCHEMA) if columns else SCHEMA.empty_table()


def plain_name(name: str) -> str:
    readable = name.encode(errors="replace").decode()
    return "/".join(part for part in readable.replace("\\", "/").split("/") if part != ".")


class Index:
    """Collects members. A name is only ever a key in the table, never a path to write to."""

    def __init__(self, archive_bytes: int, pack: BinaryIO, pack_name: Path) -> None:
        self.members: dict[str, Location] = {}
        self.ignored: list[str] = []
        self.pack = pack
        self.pack_name = str(pack_name)
        self._bytes_left = max(MAX_ARCHIVE_EXPANSION * archive_bytes, ALWAYS_ALLOWED_BYTES)

    def charge(self, unpacked_bytes: int) -> None:
        self._bytes_left -= unpacked_bytes
        if self._bytes_left < 0:
            raise TooLarge

    def add(self, name: str, location: Location) -> None:
        name = plain_name(name)
        parts = name.split("/")
        if name.startswith("/") or ".." in parts:
            self.ignored.append(name)
        elif not parts[-1].startswith(".") and "__MACOSX" not in parts:
            self.members[name] = location

    def store(self, blocks: Iterable[bytes]) -> Location:
        """Append one member's bytes to the pack."""
        start = self.pack.tell()
        for block in blocks:
            self.pack.write(block)
        return Location(self.pack_name, start, self.pack.tell() - start)
