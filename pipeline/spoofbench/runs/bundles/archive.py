"""A bundle's zip file. It is untrusted, so only the files that its description needs are read."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from spoofbench.base import lfs
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.limits import MAX_ARCHIVE_EXPANSION, MAX_BUNDLE_BYTES, MAX_BUNDLE_JSON_BYTES
from spoofbench.jobs.stage import Hashes
from spoofbench.runs.bundles.description import DESCRIPTION, Description
from spoofbench.runs.bundles.table_size import check_table_sizes
from spoofbench.store import storage
from spoofbench.store.contents import read_sha256

ASK_AGAIN = "Ask for the bundle again, as 'spoofbench bundle' wrote it."
UNIX, READABLE_FILE = 3, 0o100644 << 16
# The errors that reading a file with the right name and the wrong content can raise.
MALFORMED = (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError)


def hashes_of(root: Path, files: Iterable[Path | str]) -> Hashes:
    names = sorted(Path(each).as_posix() for each in files)
    return {name: read_sha256(root / name) for name in names}


def files_in(root: Path) -> list[Path]:
    return [path.relative_to(root) for path in root.rglob("*") if not path.is_dir()]


def changed_files(root: Path, listed: Hashes) -> list[str]:
    """The listed files that are missing, or whose SHA-256 differs from the listed one."""
    # Only names found in the folder are opened, since a listed name may point outside it.
    present = {path.as_posix() for path in files_in(root)}
    found = hashes_of(root, present & listed.keys())
    return [name for name in listed if found.get(name) != listed[name]]


def pack(root: Path, names: Iterable[str], bundle: Path) -> None:
    """Members have no date, and are stored as they are: Parquet is compressed already."""
    with storage.atomic(bundle) as partial, ZipFile(partial, "w") as archive:
        for name in (DESCRIPTION.name, *names):
            member = ZipInfo(name)
            member.create_system, member.external_attr = UNIX, READABLE_FILE
            member.file_size = (root / name).stat().st_size
            with (root / name).open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
        _check_sizes(archive.infolist(), MAX_BUNDLE_BYTES, "Choose fewer with --detector.")


def printable(text: str) -> str:
    """A terminal would obey the control characters in someone else's text."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@contextmanager
def blaming(what: object, root: Path | None = None) -> Iterator[None]:
    """Start errors with `what`, such as the bundle, and remove the folder `root` from paths."""
    try:
        yield
    except SpoofbenchError as error:
        text = str(error).replace(f"{root}{os.sep}", "") if root else str(error)
        text, is_damage, _ = text.partition("Run 'spoofbench verify --clear'")
        raise SpoofbenchError(
            printable(f"{what}: {text}{ASK_AGAIN if is_damage else ''}")
        ) from None
    except (*MALFORMED, pa.ArrowException) as error:
        raise SpoofbenchError(
            printable(f"{what}: a file does not hold what it should ({error!r:.200}). {ASK_AGAIN}")
        ) from error


def unpack(bundle: Path, root: Path) -> Description:
    """Unpack the bundle into the empty folder `root`, and check its files."""
    lfs.stop_if_pointer(bundle)
    with blaming(bundle, root):
        try:
            with ZipFile(bundle) as archive:
                description = _unpack(archive, root, bundle.stat().st_size)
        except (BadZipFile, EOFError, zlib.error, RuntimeError) as error:
            raise SpoofbenchError(f"it is no whole zip file ({error}). {ASK_AGAIN}") from None
        if changed := changed_files(root, description.files):
            raise SpoofbenchError(
                f"{examples(changed)} changed after the bundle was made. {ASK_AGAIN}"
            )
        check_table_sizes(root, description.files)
        return description


def _unpack(archive: ZipFile, root: Path, size: int) -> Description:
    files = [member for member in archive.infolist() if not member.is_dir()]
    _check_sizes(files, min(MAX_BUNDLE_BYTES, size * MAX_ARCHIVE_EXPANSION), ASK_AGAIN)
    members = {member.filename: member for member in files}
    if DESCRIPTION.name not in members:
        raise SpoofbenchError(f"it has no {DESCRIPTION}, so it is no bundle. {ASK_AGAIN}")
    _extract(archive, members[DESCRIPTION.name], root)
    description = Description.read(root)
    # Every path is built from names that the config's validation has passed.
    names = []
    for choices in description.expected_files():
        present = [path.as_posix() for path in choices if path and path.as_posix() in members]
        if not present and None not in choices:
            raise SpoofbenchError(f"it lacks {choices[0]}. {ASK_AGAIN}")
        names += present[:1]
    strays = (members.keys() | description.files.keys()) - {DESCRIPTION.name, *names}
    if strays := strays or set(names) - description.files.keys():
        raise SpoofbenchError(f"{examples(sorted(strays))} is no part of it. {ASK_AGAIN}")
    if len(members) < len(files):
        raise SpoofbenchError(f"it holds two files of one name. {ASK_AGAIN}")
    for name in names:
        _extract(archive, members[name], root)
    return description


def _check_sizes(members: list[ZipInfo], limit: int, remedy: str) -> None:
    """zipfile gives no more bytes of a member than it declares."""
    if (total := sum(member.file_size for member in members)) > limit:
        raise SpoofbenchError(
            f"it unpacks to {total:,} bytes. The limit is {MAX_BUNDLE_BYTES:,}, and "
            f"{MAX_ARCHIVE_EXPANSION} times the zip file's size. {remedy}"
        )
    for member in members:
        if member.filename.endswith(".json") and member.file_size > MAX_BUNDLE_JSON_BYTES:
            raise SpoofbenchError(
                f"{member.filename} has {member.file_size:,} bytes, and the limit is "
                f"{MAX_BUNDLE_JSON_BYTES:,}. {remedy}"
            )
        # Other methods are decompressed with no bound on memory.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise SpoofbenchError(f"{member.filename} is compressed in an unusual way. {remedy}")


def _extract(archive: ZipFile, member: ZipInfo, root: Path) -> None:
    """Write the member as a plain file, so that no link can point outside the folder."""
    (path := root / member.filename).parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, path.open("xb") as target:
        shutil.copyfileobj(source, target)
