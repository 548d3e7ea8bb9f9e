"""Zip archives, read in place. A deflated zip inside a zip is first inflated into the pack."""

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from spoofbench.corpora.archives.member_index import BLOCK_BYTES, Damaged, Location, MemberIndex

LOCAL_HEADER = struct.Struct("<4s22xHH")
ENCRYPTED_FLAG = 1


class _Window(io.RawIOBase):
    """A stretch of a file, as a file."""

    def __init__(self, file: BinaryIO, stretch: Location) -> None:
        self._file, self._stretch, self._position = file, stretch, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._stretch.size)[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._stretch.offset + self._position)
        data = self._file.read(max(0, min(len(buffer), self._stretch.size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def index_zip(
    stretch: Location,
    index: MemberIndex,
    *,
    check_crcs: bool,
    nested: bool = False,
    prefix: str = "",
) -> None:
    """With `nested`, the members of an inner `a/b.zip` are listed under `a/`."""
    # The pack has its final name only when it is whole.
    in_pack = stretch.file == index.pack_name
    with open(index.pack.name if in_pack else stretch.file, "rb") as file:  # noqa: PTH123
        window: Any = _Window(file, stretch)
        try:
            archive = zipfile.ZipFile(window)
            index.charge(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                name = prefix + member.filename
                if stat.S_ISLNK(member.external_attr >> 16):
                    index.ignored.append(name)
                    continue
                if member.is_dir():
                    continue
                location = _locate(member, window, stretch)
                if nested and name.lower().endswith(".zip") and "/._" not in f"/{name}":
                    if location.deflated:
                        location = index.store(_blocks(archive, member))
                        index.pack.flush()
                    folder = name[: name.rfind("/") + 1]
                    index_zip(location, index, check_crcs=check_crcs, prefix=folder)
                    continue
                if check_crcs:
                    for _ in _blocks(archive, member):
                        pass
                index.add(name, location)
        except (zipfile.BadZipFile, zlib.error, EOFError, struct.error, ValueError) as error:
            raise Damaged(f"zip: {error}") from None


def _locate(member: zipfile.ZipInfo, window: BinaryIO, stretch: Location) -> Location:
    readable = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not readable or member.flag_bits & ENCRYPTED_FLAG:
        raise Damaged(f"{member.filename} is encrypted, or compressed by other means than deflate")
    window.seek(max(0, member.header_offset))
    magic, name_bytes, extra_bytes = LOCAL_HEADER.unpack(window.read(LOCAL_HEADER.size))
    start = member.header_offset + LOCAL_HEADER.size + name_bytes + extra_bytes
    if magic != b"PK\x03\x04" or member.header_offset < 0:
        raise Damaged(f"{member.filename} is not where the zip's directory says")
    if start + member.compress_size > stretch.size:
        raise Damaged(f"{member.filename} runs past the end of the zip")
    deflated = member.compress_type == zipfile.ZIP_DEFLATED
    return Location(stretch.file, stretch.offset + start, member.compress_size, deflated)


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The member's bytes. zipfile checks their CRC at the end."""
    with archive.open(member) as file:
        while block := file.read(BLOCK_BYTES):
            yield block
