"""Zip archives, read in place. A deflated zip inside a zip is first inflated into the pack."""

import io
import stat
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from spoofbench.corpora.archives.member_index import (
    Damaged,
    Location,
    Member,
    MemberIndex,
    blocks_of,
)
from spoofbench.corpora.archives.pieces import Joined

LOCAL_HEADER = struct.Struct("<4s22xHH")
ENCRYPTED_FLAG = 1


def zip_members(
    pieces: Sequence[Location], index: MemberIndex, *, check_crcs: bool, nested: bool = False
) -> Iterator[Member]:
    """With `nested`, inner zips are left uncompressed, as `with_inner_zips` needs them."""
    with Joined(pieces) as joined, io.BufferedReader(joined) as file:
        archive = zipfile.ZipFile(file)
        for member in _files(archive, index):
            name, start = member.filename, _start_of_data(member, file, joined.size)
            deflated = member.compress_type == zipfile.ZIP_DEFLATED
            in_place = joined.in_place(start, member.compress_size, deflated)
            if nested and deflated and _is_zip(name):
                in_place = None
            if in_place and check_crcs:
                for _ in _blocks(archive, member):
                    pass
            yield name, in_place or index.store(_blocks(archive, member))


def with_inner_zips(
    members: Iterable[Member], index: MemberIndex, *, check_crcs: bool
) -> Iterator[Member]:
    """The members, with each `a/b.zip` replaced by its own members, listed under `a/`."""
    for name, location in members:
        if not _is_zip(name):
            yield name, location
            continue
        index.pack.flush()
        for inner_name, inner in zip_members([location], index, check_crcs=check_crcs):
            yield name[: name.rfind("/") + 1] + inner_name, inner


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip") and "/._" not in f"/{name}"


def _files(archive: zipfile.ZipFile, index: MemberIndex) -> Iterator[zipfile.ZipInfo]:
    index.charge(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if stat.S_ISLNK(member.external_attr >> 16):
            index.ignored.append(member.filename)
        elif not member.is_dir():
            yield member


def _start_of_data(member: zipfile.ZipInfo, file: BinaryIO, zip_bytes: int) -> int:
    readable = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not readable or member.flag_bits & ENCRYPTED_FLAG:
        raise Damaged(f"{member.filename} is encrypted, or compressed by other means than deflate")
    file.seek(max(0, member.header_offset))
    magic, name_bytes, extra_bytes = LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))
    start = member.header_offset + LOCAL_HEADER.size + name_bytes + extra_bytes
    if magic != b"PK\x03\x04" or member.header_offset < 0:
        raise Damaged(f"{member.filename} is not where the zip's directory says")
    if start + member.compress_size > zip_bytes:
        raise Damaged(f"{member.filename} runs past the end of the zip")
    return start


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The member's bytes. zipfile checks their CRC at the end."""
    with archive.open(member) as file:
        yield from blocks_of(file)
