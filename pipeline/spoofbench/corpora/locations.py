"""Where a clip's bytes are: a file of its own, or a byte range of an archive."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spoofbench.audio.decode import decode
from spoofbench.audio.recording import Recording, UnreadableAudio
from spoofbench.audio.stretches import read_stretch, stretch_of
from spoofbench.base.limits import MAX_FILE_BYTES, MAX_NOISE_SECONDS

LOCATION_COLUMNS = ("_file", "_offset", "_size", "_deflated")
# The `_size` of a clip that is the whole of `_file`.
WHOLE_FILE = -1
# The `CUT` column selects part of a file: start and end in seconds, a channel, or all three.
# An end of `inf` means the file's end. With `FIRST` as the start, the end is only an upper limit.
CUT, FIRST = "_cut", "first"
# A file that exceeds such a limit by at most this much stays whole, since lengths are rounded.
ROUNDING_SECONDS = 0.05
NO_SUCH_FILE = "there is no such file"
# The last file that had to be decoded whole for a stretch, or why that failed.
_last_decoded: dict[object, Recording | str] = {}


def whole_files(paths: list[str]) -> dict[str, Any]:
    return {"_file": paths, "_offset": 0, "_size": WHOLE_FILE, "_deflated": False}


def cut_text(*times: float | str, channel: int | None = None) -> str:
    return " ".join(str(word) for word in (*times, channel) if word is not None)


def _cut_of(location: Mapping[str, Any]) -> tuple[list[str], int | None]:
    """The clip's start and end (an empty list if it has none), and its channel."""
    words = (location.get(CUT) or "").split()
    channel = int(words.pop()) if len(words) % 2 else None
    return words, channel


def cut_from(location: Mapping[str, Any]) -> tuple[str, ...]:
    """The file and channel that a clip is cut from, or () if the clip is not a stretch."""
    times, channel = _cut_of(location)
    return (location["_file"], str(channel)) if times and FIRST not in times else ()


def stated_seconds(location: Mapping[str, Any]) -> float | None:
    """The length of a stretch, if its times give it."""
    times = _cut_of(location)[0]
    if not times or FIRST in times or float(times[1]) == math.inf:
        return None
    return float(times[1]) - float(times[0])


def in_decoding_order(clips: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """The stretches come last, file by file, so that `load_recording` decodes each file once."""
    stretches = []
    for clip in clips:
        if cut_from(clip):
            stretches.append(clip)
        else:
            yield clip
    yield from sorted(stretches, key=cut_from)


def load_recording(
    location: Mapping[str, Any],
    max_seconds: float,
    channel: int | None = None,
    overrun_seconds: float = 0.0,
) -> Recording:
    """A stretch that ends up to `overrun_seconds` after its file is cut at the file's end."""
    times, own_channel = _cut_of(location)
    channel = channel if own_channel is None else own_channel
    if not times:
        return decode(read_bytes(location), max_seconds, channel)
    if times[0] == FIRST:
        return _first_seconds(location, float(times[1]), max_seconds, channel)
    path, (start, end) = Path(location["_file"]), map(float, times)
    if end < math.inf:
        _check_length(end - start, max_seconds)
    key = _version_of(path), location["_offset"], channel
    if key not in _last_decoded:
        can_seek = end < math.inf and location["_size"] == WHOLE_FILE
        if can_seek and (recording := read_stretch(path, start, end, channel)):
            return recording
        # Free the previous recording first, so that two long ones are never in memory together.
        forget_decoded()
        try:
            _last_decoded[key] = decode(read_bytes(location), MAX_NOISE_SECONDS, channel)
        except UnreadableAudio as cause:
            _last_decoded[key] = str(cause)
    if isinstance(whole := _last_decoded[key], str):
        raise UnreadableAudio(whole)
    seconds = len(whole.samples) / whole.sample_rate
    if end == math.inf or start < seconds < end <= seconds + overrun_seconds:
        end = seconds
        _check_length(end - start, max_seconds)
    return stretch_of(whole, start, end)


def _first_seconds(
    location: Mapping[str, Any], limit: float, max_seconds: float, channel: int | None
) -> Recording:
    longest = MAX_NOISE_SECONDS if limit <= max_seconds else max_seconds
    whole = decode(read_bytes(location), longest, channel)
    is_longer = len(whole.samples) / whole.sample_rate > limit + ROUNDING_SECONDS
    return stretch_of(whole, 0, limit) if is_longer else whole


def _check_length(seconds: float, max_seconds: float) -> None:
    if seconds > max_seconds:
        raise UnreadableAudio(
            f"its stretch is over the limit of {max_seconds:g} s; are the times in seconds?"
        )


def forget_decoded() -> None:
    """Free the recording that is kept for further stretches."""
    _last_decoded.clear()


def _version_of(path: Path) -> tuple[object, ...]:
    try:
        status = path.stat()
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_ctime_ns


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
    except FileNotFoundError:
        raise UnreadableAudio(NO_SUCH_FILE) from None
    except OSError as error:
        raise UnreadableAudio(f"it cannot be read: {error.strerror}") from None
    except zlib.error as error:
        raise UnreadableAudio(f"the archive is damaged here: {error}") from None
    return data
