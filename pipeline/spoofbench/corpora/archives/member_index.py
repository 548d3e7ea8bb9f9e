"""The member table of one source, and the pack file for members that cannot be read in place."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.limits import MAX_ARCHIVE_EXPANSION
from spoofbench.corpora.locations import LOCATION_COLUMNS, WHOLE_FILE

BLOCK_BYTES = 1 << 20
# Two million members as Python objects would take a gigabyte.
BATCH_ROWS = 20_000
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


class Location(NamedTuple):
    file: str
    offset: int
    size: int
    deflated: bool = False


Member = tuple[str, Location]


def member_table(members: Iterable[Member] = ()) -> pa.Table:
    rows = ((name, *location) for name, location in members)
    tables = [SCHEMA.empty_table()]
    while batch := list(islice(rows, BATCH_ROWS)):
        tables.append(pa.table(list(zip(*batch, strict=True)), schema=SCHEMA))
    return pa.concat_tables(tables)


def loose_members(files: Iterable[tuple[str, str]]) -> pa.Table:
    """The table of members that are files of their own, from each one's name and path."""
    return member_table((name, Location(path, 0, WHOLE_FILE)) for name, path in files)


def under(folder: str, members: pa.Table) -> pa.Table:
    """The members, with `folder` prefixed to their names."""
    return members.set_column(0, "name", pc.binary_join_element_wise(folder, members["name"], ""))


def blocks_of(file: Any) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK_BYTES), b"")


def plain_name(name: str) -> str:
    readable = name.encode(errors="replace").decode()
    return "/".join(part for part in readable.replace("\\", "/").split("/") if part != ".")


class MemberIndex:
    """State shared by one archive's readers. A member's name is a table key, never a disk path."""

    def __init__(self, archive: Path, archive_bytes: int, pack: BinaryIO) -> None:
        self.ignored: list[str] = []
        self.hard_links: dict[str, str] = {}
        self.archive, self.pack = archive, pack
        self._bytes_left = max(MAX_ARCHIVE_EXPANSION * archive_bytes, ALWAYS_ALLOWED_BYTES)

    def charge(self, unpacked_bytes: int) -> None:
        """Count bytes against the limit on how far an archive may expand."""
        self._bytes_left -= unpacked_bytes
        if self._bytes_left < 0:
            raise SpoofbenchError(
                f"{self.archive} unpacks to more than the limit of {MAX_ARCHIVE_EXPANSION} times "
                "its size, which audio never does. If you trust it, unpack it yourself and set "
                "'path'."
            )

    def store(self, blocks: Iterable[bytes]) -> Location:
        """Append one member's bytes to the pack."""
        start = self.pack.tell()
        self.pack.writelines(blocks)
        return Location(self.pack.name, start, self.pack.tell() - start)

    def table_of(self, members: Iterable[Member], pack_name: str) -> pa.Table:
        """Read all members into a table. `pack_name` is the final name of the pack file."""
        table = member_table(self._usable(members, pack_name))
        targets = pa.array(self.hard_links.values(), pa.string())
        rows = table.filter(pc.is_in(table["name"], targets)).to_pylist()
        found = {row.pop("name"): Location(*row.values()) for row in rows}
        self.ignored += [name for name, target in self.hard_links.items() if target not in found]
        linked = ((name, found[to]) for name, to in self.hard_links.items() if to in found)
        return pa.concat_tables([table, member_table(self._usable(linked, pack_name))])

    def _usable(self, members: Iterable[Member], pack_name: str) -> Iterator[Member]:
        for written, location in members:
            name = plain_name(written)
            parts = name.split("/")
            if name.startswith("/") or ".." in parts:
                self.ignored.append(name)
            elif not parts[-1].startswith(".") and "__MACOSX" not in parts:
                is_packed = location.file == self.pack.name
                yield name, location._replace(file=pack_name) if is_packed else location
