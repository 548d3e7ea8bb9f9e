"""Write the table that says where each member of a verified source can be read."""

import struct
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile
from pathlib import Path
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.corpora.archives.member_index import (
    Damaged,
    Location,
    MemberIndex,
    loose_members,
    member_table,
    under,
)
from spoofbench.corpora.archives.split_zips import split_zip_members
from spoofbench.corpora.archives.tars import tar_members
from spoofbench.corpora.archives.zips import with_inner_zips, zip_members
from spoofbench.corpora.download.local_copy import unpacked_files
from spoofbench.corpora.published import Published
from spoofbench.corpora.sources import Archive
from spoofbench.jobs.job import Job
from spoofbench.jobs.study import Study
from spoofbench.stages.download import Download
from spoofbench.store import layout, storage

OWN_CRCS = "only the archive's own CRCs were checked"
FORMAT_ERRORS = (BadZipFile, TarError, BadGzipFile, zlib.error, struct.error, EOFError, ValueError)


class Unpack(Download):
    resources = {"mem_mb": 2000, "runtime": 480}
    targets = ()

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            for corpus in (*benchmark.corpora, *benchmark.banks.values()):
                for source in corpus.sources():
                    resource = corpus.resource(source)
                    # The parts of a split archive are read together.
                    parts = source.earlier_parts if isinstance(source, Archive) else ()
                    earlier = (each for each in corpus.sources() if each.name in parts)
                    yield cls(**study.jobs("download", resource)[0].settings).job(
                        [resource],
                        [layout.members(resource)],
                        [layout.receipt(resource)],
                        [layout.receipt(corpus.resource(each)) for each in earlier],
                    )

    def run(self, threads: int = 1) -> None:
        source = self.source
        published: Published = self.parsed_corpus()
        archive = published.source(source)
        resource = published.resource(archive)
        receipt = storage.read_json(layout.receipt(resource))
        pack = layout.RESOURCES / f"{resource}.pack"
        members = member_table()
        about: dict[str, Any] = {"notes": []}
        if "files" in receipt:
            members = loose_members(receipt["files"].items())
        elif "folder" in receipt:
            # Loose files are listed when the clips are, so that the list is never stale.
            about |= {"folder": receipt["folder"], "holds": archive.used}
            if archive.nested:
                members = _inner_zips(Path(receipt["folder"]), archive, pack)
        else:
            if not receipt["as_expected"]:
                known = "not the one on record" if archive.checksum else "not on record"
                checked = "it is unverified" if archive.plain else OWN_CRCS
                about["notes"].append(
                    f"The checksum of {source} is {known}, so {checked}. This copy has "
                    f"{receipt['checksum']}."
                )
            if archive.plain:
                members = loose_members([(source, str(_file_of(published, source)))])
            elif not archive.is_earlier_part:
                parts = [_file_of(published, name) for name in (*archive.earlier_parts, source)]
                members = _index(parts, archive, pack, is_verified=receipt["as_expected"])
        files = sorted(members["_file"].unique().to_pylist())
        about["files"] = {file: Path(file).stat().st_size for file in files}
        storage.write_table(layout.members(resource), under(archive.prefix, members), about)


def _file_of(corpus: Published, name: str) -> Path:
    path = layout.receipt(corpus.resource(corpus.source(name)))
    receipt = storage.read_json(path)
    if "archive" not in receipt:
        raise SpoofbenchError(
            f"{name} is not in {corpus.path}, though other parts of its archive are. Put it "
            f"there, or move them away to use the unpacked files. Then delete {path.parent}."
        )
    file = Path(receipt["archive"])
    if not file.is_file() or file.stat().st_size != receipt["size_bytes"]:
        raise SpoofbenchError(
            f"{file} is gone or cut off: it had {receipt['size_bytes']:,} bytes when it was "
            f"verified. Delete {path} and run again."
        )
    return file


def _inner_zips(folder: Path, source: Archive, pack: Path) -> pa.Table:
    """The members of the inner zips, where the user has unpacked only the outer archive."""
    tables = [member_table()]
    for name, path in unpacked_files(folder, source.holds):
        if name.endswith(".zip"):
            inner = _index([Path(path)], Archive(name, (), None), pack, is_verified=False)
            tables.append(under(f"{Path(name).parent}/", inner))
    return pa.concat_tables(tables)


def _index(parts: list[Path], source: Archive, pack: Path, *, is_verified: bool) -> pa.Table:
    """Members that cannot be read in place are written to `pack`."""
    pieces = [Location(str(part), 0, part.stat().st_size) for part in parts]
    # For a verified archive, the size limits are based on its known unpacked size.
    size = max(sum(piece.size for piece in pieces), source.unpacked_bytes if is_verified else 0)
    with parts[0].open("rb") as opened:
        is_zip = opened.read(2) == b"PK"
    with storage.atomic(pack) as partial, partial.open("wb") as packed:
        index = MemberIndex(parts[-1], size, packed)
        if source.of_split_zip:
            members = split_zip_members(pieces, index)
        elif is_zip:
            members = zip_members(pieces, index, check_crcs=not is_verified, nested=source.nested)
        else:
            members = tar_members(pieces, index)
        if source.nested:
            members = with_inner_zips(members, index, check_crcs=not is_verified)
        try:
            table = index.table_of(members, str(pack))
        except (Damaged, NotImplementedError, *FORMAT_ERRORS) as cause:
            raise SpoofbenchError(
                f"{examples(parts, 10)} is cut off, damaged or no archive ({cause}). Delete or "
                f"replace it, delete {pack.with_suffix('.verified.json')}, and run again."
            ) from None
    if not pack.stat().st_size:
        pack.unlink()
    if index.ignored:
        notify(
            f"{parts[-1]}: ignored {len(index.ignored):,} members that are links or lie outside "
            f"the archive's folder: {examples(map(repr, index.ignored))}."
        )
    return table
