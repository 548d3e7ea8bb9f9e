"""Checksums, written as `algorithm:hex`."""

import hashlib
import re
from pathlib import Path

# A git blob's hash is the SHA-1 of a header followed by its content.
GIT_BLOB = "gitblob"
ALGORITHM_OF_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


def parse_checksum(written: str) -> str:
    """The stored form of a checksum that was typed in any case, with or without its algorithm."""
    named, _, digits = (part.strip() for part in written.lower().rpartition(":"))
    algorithm = ALGORITHM_OF_LENGTH.get(len(digits))
    if not re.fullmatch("[0-9a-f]+", digits) or not algorithm:
        raise ValueError(
            f"'{written}' is no checksum. Write 'md5:' with 32 hex digits, or 'sha256:' with 64."
        )
    if named.replace("-", "") not in ("", algorithm):
        raise ValueError(
            f"'{written}' has {len(digits)} digits, which is the length of {algorithm}, not of "
            f"{named}. Copy it again."
        )
    return f"{algorithm}:{digits}"


def checksum_of(path: Path, like: str | None) -> str:
    """The file's checksum by the algorithm of `like`, or by SHA-256."""
    algorithm = like.split(":")[0] if like else "sha256"
    hasher = hashlib.new("sha1" if algorithm == GIT_BLOB else algorithm, usedforsecurity=False)
    if algorithm == GIT_BLOB:
        hasher.update(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, lambda: hasher).hexdigest()}"
