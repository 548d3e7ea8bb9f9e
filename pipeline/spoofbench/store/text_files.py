"""A user's file as text."""

from pathlib import Path

import webencodings

from spoofbench.base import lfs
from spoofbench.base.errors import SpoofbenchError


def decode_text(data: bytes, name: object) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark. Other encodings cannot be detected."""
    if lfs.is_pointer(data):
        raise SpoofbenchError(f"{name} {lfs.IS_POINTER}.")
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SpoofbenchError(
            f"{name}, line {line}: the text is not UTF-8. Save the file as UTF-8 text (a workbook "
            "as 'CSV UTF-8'), or unpack it if it is compressed."
        ) from None


def json_text(text: str) -> str:
    """A string from JSON. Half of a surrogate pair is no character, so it stays an escape."""
    return text.encode(errors="backslashreplace").decode()


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError as error:
        raise SpoofbenchError(
            f"{path} cannot be read: {error.strerror}. Check the path; a relative one starts "
            f"from {Path.cwd()}."
        ) from None
