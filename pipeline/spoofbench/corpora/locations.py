"""Where a clip's bytes are: a file of its own, or a stretch of an archive."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spoofbench.audio.decode import UnreadableAudio
from spoofbench.base.limits import MAX_FILE_BYTES

LOCATION_COLUMNS = ("_file", "_offset", "_size", "_deflated")
# The `_size` of a clip that is the whole of `_file`.
WHOLE_FILE = -1


def whole_files(paths: list[str]) -> dict[str, Any]:
    return {"_file": paths, "_offset": 0, "_size": WHOLE_FILE, "_deflated": False}


def read_bytes(location: Mapping[str, Any]) -> bytes:
    path = Path(location["_file"])
    too_large = UnreadableAudio(f"the file is over the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        size = path.stat().st_size if location["_size"] == WHOLE_FILE else location["_size"]
        if size > MAX_FILE_BYTES:
            raise too_large
        with path.open("rb") as file:
            file.seek(location["_offset"])
            data = file.read(size)
        if location["_deflated"]:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            data = inflater.decompress(data, MAX_FILE_BYTES)
            if inflater.unconsumed_tail:
                raise too_large
    except OSError as error:
        raise UnreadableAudio(f"it cannot be read: {error.strerror}") from None
    except zlib.error as error:
        raise UnreadableAudio(f"the archive is damaged here: {error}") from None
    return data
