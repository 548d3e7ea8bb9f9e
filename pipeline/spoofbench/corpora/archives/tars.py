"""Tar archives: a plain one is read in place, and a gzipped one is streamed into the pack."""

import gzip
import io
import tarfile
from collections.abc import Iterator, Sequence
from typing import Any, Self

from spoofbench.corpora.archives.member_index import (
    BLOCK_BYTES,
    Damaged,
    Location,
    Member,
    MemberIndex,
    blocks_of,
    plain_name,
)
from spoofbench.corpora.archives.pieces import Joined

GZIP_MAGIC = b"\x1f\x8b"


class _StrictHeader(tarfile.TarInfo):
    """Raises on a truncated or corrupt header, which tarfile treats as the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise Damaged(f"tar: {error}") from None


class _BoundedGzip(gzip.GzipFile):
    """Limits each read, because tarfile reads a long name whole, at any declared length."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= BLOCK_BYTES:
            raise Damaged("tar: a header is too long")
        return super().read(size)


def tar_members(pieces: Sequence[Location], index: MemberIndex) -> Iterator[Member]:
    """`pieces` is the whole tar file, or the pieces that it was cut into."""
    with Joined(pieces) as joined, io.BufferedReader(joined) as file:
        gzipped = file.read(2) == GZIP_MAGIC
        file.seek(0)
        stream: Any = _BoundedGzip(fileobj=file) if gzipped else file
        with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                index.charge(archive.offset - member.offset)
                if member.isreg() and not member.issparse():
                    in_place = None if gzipped else joined.in_place(member.offset_data, member.size)
                    location = in_place or index.store(blocks_of(archive.extractfile(member)))
                    yield member.name, location
                elif member.islnk():
                    index.hard_links[plain_name(member.name)] = plain_name(member.linkname)
                elif not member.isdir():
                    index.ignored.append(plain_name(member.name))
                # tarfile would keep every header.
                archive.members.clear()  # type: ignore[attr-defined]
        # gzip checks its CRC only at the very end.
        for padding in blocks_of(stream):
            index.charge(len(padding))
