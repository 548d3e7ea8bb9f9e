"""Finding a source in the copy that a corpus's `path` names."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import path_of
from spoofbench.corpora.sources import Archive


def has_copy(path: str, source: Archive) -> bool:
    """Whether the copy at `path` has the archive, unverified, or its unpacked labels.

    Unpacked audio does not count: only a run can tell whether it is all there.
    """
    copy = path_of(path)
    folder = copy if copy.is_dir() else copy.parent
    return copy.exists() and bool(
        find_archive(folder, source)
        or (source.protocols and next(unpacked_files(folder, source.holds), None))
    )


def find_archive(folder: Path, source: Archive) -> Path | None:
    """The nearest file of the source's name, at most two folders down."""
    for depth in ("", "*/", "*/*/"):
        # wget keeps the `?download=1` of an address in the file's name.
        for query in ("", "[?]*"):
            named = folder.glob(f"{depth}{glob.escape(source.name)}{query}")
            found = sorted(filter(Path.is_file, named))
            if not source.checksum and len({file.resolve() for file in found}) > 1:
                raise SpoofbenchError(
                    f"There is more than one {source.name}, and no checksum tells which is meant: "
                    f"{examples(found)}. Set 'path' to a folder that holds one copy of the corpus."
                )
            if found:
                return found[0]
    return None


def unpacked_files(folder: Path, pattern: str) -> Iterator[tuple[str, str]]:
    """The name and path of each file whose name has a match of `pattern`.

    Names start with the folder's own, so `path` may be an archive's top folder or any above it.
    """
    wanted = re.compile(pattern)
    top = Path(os.path.abspath(folder)).name  # noqa: PTH100 - a link keeps its own name
    # Links can give a file several names. It is listed under the first one that matches.
    listed: dict[str, set[str]] = {}
    above: dict[Path, tuple[str, ...]] = {}
    for parent, folders, files in os.walk(
        folder, onerror=_raise_unless_forbidden, followlinks=True
    ):
        real, chain = os.path.realpath(parent), above.get(Path(parent).parent, ())
        if real in chain:
            folders.clear()
            continue
        above[Path(parent)] = (*chain, real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = (top / Path(parent).relative_to(folder)).as_posix()
        for file in sorted(set(files) - listed.setdefault(real, set())):
            if not file.startswith(".") and wanted.search(name := f"{prefix}/{file}"):
                listed[real].add(file)
                yield name, f"{parent}/{file}"


def _raise_unless_forbidden(error: OSError) -> None:
    # Shared disks have folders that we may not read. Files in them are reported as missing.
    if not isinstance(error, PermissionError):
        raise error


def stored_path(path: Path) -> str:
    """The path, made relative if under the working directory, so that folder can be moved."""
    absolute = Path.cwd() / path
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)
