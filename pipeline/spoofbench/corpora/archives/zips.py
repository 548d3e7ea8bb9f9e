"""Zip archives, read in place. A deflated zip inside a zip is first inflated into the pack."""

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from spoofbench.corpora.archives.member_index import BLOCK_BYTES, Damaged, Location, MemberIndex
from spoofbench.corpora.archives.pieces import Joined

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
    name_now = index.pack.name if in_pack else stretch.file
    with Path(name_now).open("rb") as file, _reading():
        window: Any = _Window(file, stretch)
        archive = zipfile.ZipFile(window)
        for member in _files(archive, index, prefix):
            name, location = prefix + member.filename, _locate(member, window, stretch)
            if nested and name.lower().endswith(".zip") and "/._" not in f"/{name}":
                if location.deflated:
                    location = index.store(_blocks(archive, member))
                    index.pack.flush()
                folder = name[: name.rfind("/") + 1]
                index_zip(location, index, check_crcs=check_crcs, prefix=folder)
                continue
            if check_crcs:
                _check_crc(archive, member)
            index.add(name, location)


def index_zip_pieces(pieces: Sequence[Path], index: MemberIndex, *, check_crcs: bool) -> None:
    """A zip that was cut into pieces. Only the members that a cut goes through are packed."""
    with Joined(pieces) as joined, io.BufferedReader(joined) as file, _reading():
        archive, whole = zipfile.ZipFile(file), Location("", 0, joined.size)
        for member in _files(archive, index):
            in_place = joined.in_one_piece(_locate(member, file, whole))
            if in_place and check_crcs:
                _check_crc(archive, member)
            index.add(member.filename, in_place or index.store(_blocks(archive, member)))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, struct.error, ValueError) as error:
        raise Damaged(f"zip: {error}") from None


def _files(
    archive: zipfile.ZipFile, index: MemberIndex, prefix: str = ""
) -> Iterator[zipfile.ZipInfo]:
    index.charge(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if stat.S_ISLNK(member.external_attr >> 16):
            index.ignored.append(prefix + member.filename)
        elif not member.is_dir():
            yield member


def _check_crc(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    for _ in _blocks(archive, member):
        pass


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
