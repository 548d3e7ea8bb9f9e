"""A user's file as text."""

from pathlib import Path

import webencodings

from spoofbench.base.errors import SpoofbenchError

SAVE_AS_CSV = "Save the sheet as CSV (in Excel: 'CSV UTF-8')."
NOT_TEXT = {
    b"PK\x03\x04": f"a workbook (.xlsx, .ods) or another zip file. {SAVE_AS_CSV}",
    b"\xd0\xcf\x11\xe0": f"an Excel workbook. {SAVE_AS_CSV}",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
}


def decode_text(data: bytes, name: object) -> str:
    """UTF-8, or UTF-16 with its byte order mark. Other encodings cannot be told apart."""
    for kind in (kind for start, kind in NOT_TEXT.items() if data.startswith(start)):
        raise SpoofbenchError(f"{name} is {kind}")
    try:
        return webencodings.decode(data, webencodings.UTF8, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SpoofbenchError(
            f"{name}, line {line}: the text is not UTF-8. "
            "Save the file as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError as error:
        raise SpoofbenchError(
            f"{path} cannot be read: {error.strerror}. Check the path; a relative one starts "
            f"from {Path.cwd()}."
        ) from None
