"""Split zips (`.z01`, `.z02`, ..., `.zip`), which zipfile cannot read, through libarchive."""

import ctypes
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.archives.member_index import (
    BLOCK_BYTES,
    Damaged,
    Location,
    Member,
    MemberIndex,
)
from spoofbench.corpora.archives.pieces import Joined

# The end record is followed by a comment of at most 64 KiB.
TAIL_BYTES = 1 << 17


def load_libarchive(name: str) -> Any:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError):
        raise SpoofbenchError(
            f"{name} is a split zip, and reading one needs the system library libarchive. Install "
            "it ('apt install libarchive13', 'dnf install libarchive' or 'conda install "
            "libarchive'), or set LIBARCHIVE to its file. Or unpack the zip with "
            f"'7z x {name}' and set the corpus's 'path' to a folder without the zip."
        ) from None
    return libarchive


def split_zip_members(parts: Sequence[Location], index: MemberIndex) -> Iterator[Member]:
    """`parts` are in order, so the `.zip` is the last."""
    libarchive = load_libarchive(index.archive.name)
    part_count, member_count = _declared_counts(index.archive)
    if part_count != len(parts):
        raise Damaged(f"it was split into {part_count} parts, and {len(parts)} are listed")
    buffer = ctypes.create_string_buffer(BLOCK_BYTES)

    def blocks(entry: Any) -> Iterator[bytes]:
        # Avoid `entry.get_blocks`: it only logs a wrong CRC and then gives stale bytes.
        while count := libarchive.ffi.read_data(entry._archive_p, buffer, BLOCK_BYTES):
            if count < 0:
                raise Damaged(f"{entry.pathname} has the wrong CRC or length")
            index.charge(count)
            yield ctypes.string_at(buffer, count)

    seen = 0
    # If it could seek, libarchive would trust the directory, whose offsets count within each part.
    with Joined(parts, can_seek=False) as stream:
        try:
            with libarchive.stream_reader(stream, "zip", "none", BLOCK_BYTES) as archive:
                for entry in archive:
                    seen += 1
                    if (name := entry.pathname) is None:
                        raise Damaged("a member's name is garbled, or the locale is not UTF-8")
                    name = name.decode(errors="replace") if isinstance(name, bytes) else name
                    if entry.isreg:
                        yield name, index.store(blocks(entry))
                    elif not entry.isdir:
                        index.ignored.append(name)
        except libarchive.ArchiveError as error:
            raise Damaged(f"zip: {error.msg}") from None
    # Reading as a stream skips what it cannot parse.
    if seen != member_count:
        raise Damaged(f"{seen:,} of its {member_count:,} members were found")


def _declared_counts(last_part: Path) -> tuple[int, int]:
    """The numbers of parts and of members, from the end record or its ZIP64 form."""
    with last_part.open("rb") as file:
        file.seek(max(0, last_part.stat().st_size - TAIL_BYTES))
        tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if not 0 <= end <= len(tail) - 22:
        raise Damaged("the zip has no end record")
    has_zip64_locator = tail[max(0, end - 20) : end].startswith(b"PK\x06\x07")
    if has_zip64_locator and (end64 := tail.rfind(b"PK\x06\x06", 0, end - 56)) >= 0:
        last_disk, members = struct.unpack_from("<16xI12xQ", tail, end64)
    else:
        last_disk, members = struct.unpack_from("<4xH4xH", tail, end)
    return last_disk + 1, members
