"""Find a detector's ONNX file, and verify its checksum."""

import mmap
import re
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.lfs import stop_if_pointer
from spoofbench.base.settings import path_of
from spoofbench.config.detectors import Detector
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.download.checksums import checksum_of
from spoofbench.shell.watched import hash_of
from spoofbench.store import layout

# In protobuf, the entry {key: "location", value: ...} of a tensor that is kept in another file.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


def resource_of(source: Source) -> str:
    return f"models/{source.name}.{str(source.checksum).partition(':')[2][:8]}"


def download_path(source: Source) -> Path:
    return layout.RESOURCES / resource_of(source) / source.name


def is_downloaded(source: Source) -> bool:
    """Whether the file is there and still has its checksum."""
    path = download_path(source)
    return path.is_file() and _checksum(path, str(source.checksum)) == source.checksum


def _checksum(path: Path, like: str) -> str:
    # `hash_of` caches the SHA-256 of a large file.
    is_sha256 = like.startswith("sha256:")
    return f"sha256:{hash_of(str(path))}" if is_sha256 else checksum_of(path, like)


def _external_data(path: Path) -> set[str]:
    """The graph's external weight files. Retraining in torch may change only these files."""
    names = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for found in _LOCATION.finditer(data):
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))
            names.add(data[found.end() : found.end() + length].decode(errors="replace"))
    return names


def own_files(detector: Detector, name: str) -> dict[str, str]:
    """The SHA-256 of the file that the config names, and then of those that hold its weights."""
    path = path_of(name)
    if not (path.is_file() and path.stat().st_size):
        raise SpoofbenchError(
            f"{detector.title}: {path} is missing, empty or a folder. Name the ONNX file; a "
            f"relative path starts from {Path.cwd()}."
        )
    stop_if_pointer(path)
    files = {name: hash_of(name)}
    if expected := detector.expected_checksum:
        found = _checksum(path, expected)
        if found != expected:
            raise SpoofbenchError(
                f"{detector.title}: {path} has checksum {found}, not {expected}. It is damaged or "
                f"another export. Replace it or, if you trust it, set 'checksum: {found}'."
            )
    beside = [str(Path(name).parent / data) for data in sorted(_external_data(path))]
    for data in beside:
        stop_if_pointer(path_of(data))
    files |= {data: hash_of(data) for data in beside}
    if missing := [data for data in beside if files[data] == "missing"]:
        raise SpoofbenchError(
            f"{detector.title}: {path} keeps its weights in {examples(missing)}, which is missing. "
            "Copy it too."
        )
    return files
