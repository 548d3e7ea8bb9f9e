"""Detects cut-off and concatenated files, of which FFmpeg would silently decode only a part."""

import io
import re
from itertools import pairwise

from spoofbench.audio.recording import UnreadableAudio

# The first four bytes of the containers that have one header followed by the audio.
HEADED = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"NIST", b"fLaC")
# A writer that cannot go back to its header puts a huge size there. No clip is this large.
PLACEHOLDER_BYTES = 1_000_000_000
# This matches libsndfile's log. A WAV's own `RIFF` size is often wrong even in a complete file.
_SIZE_LINE = re.compile(r"(?m)^ *(data|riff|Riff size|Data Size|RIFF) *: (\d+) \(should be (\d+)\)")
_CHUNK_OR_TAG = re.compile(rb"\0*([A-Za-z_][\w ]{3}|ID3|TAG|$)")
SLACK_BYTES = 1024
_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00.([\x00-\x7f]{4})", re.DOTALL)
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_LENGTH_FRAME = re.compile(_MP3_FRAME.pattern + rb".{2,4}\x00{9,32}(?:Xing|Info)", re.DOTALL)
# The two lowest flags say that the numbers of frames and of bytes follow.
_MP3_SIZE = re.compile(_LENGTH_FRAME.pattern + rb"\0{3}[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
# Padding, an APE or ID3v2 tag up to its footer, and an ID3v1 tag. No audio can follow these.
_MP3_TAIL = re.compile(rb"(?s)\0*+(?:APETAGEX.*APETAGEX.{24}|ID3.*3DI.{7})?(?:TAG.{125})?\Z")


def later_headers(data: bytes) -> list[int]:
    """Where further files start, as when the pieces of a stream are appended to one file."""
    if data[:3] == b"ID3" or _MP3_FRAME.match(data):
        return _later_mp3_headers(data)
    if data[:4] not in HEADED or data.find(data[:4], 4) < 0:
        return []
    marks = [found.start() for found in re.finditer(re.escape(data[:4]), data)]
    # The same four bytes may occur in the samples by chance, so check for a real header.
    return [at for at, end in pairwise([*marks[1:], len(data)]) if _has_header(data[at:end])]


def _later_mp3_headers(data: bytes) -> list[int]:
    """The offsets of ID3v2 tags and length-declaring frames after the first audio frame."""
    tags = {}
    for tag in _ID3_TAG.finditer(data):
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))
        if _MP3_FRAME.match(data, tag.end() + size):
            tags[tag.start()] = tag.end() + size
    if not tags and data[:3] == b"ID3":
        return []
    # Several tags may stand before the first frame.
    first_frame = min(tags.values()) if data[:3] == b"ID3" else 0
    frames = {found.start() for found in _LENGTH_FRAME.finditer(data)} - set(tags.values())
    return sorted(at for at in (*tags, *frames) if at > first_frame)


def without_mp3_tail(data: bytes) -> bytes:
    """The data up to the size that an MP3's length header declares, if padding or a tag follows."""
    if (data[:3] == b"ID3" or _MP3_FRAME.match(data)) and (header := _MP3_SIZE.search(data)):
        end = header.start() + int.from_bytes(header[1], "big")
        if _MP3_TAIL.match(data, end):
            return data[:end]
    return data


def _has_header(data: bytes) -> bool:
    import soundfile

    try:
        soundfile.info(io.BytesIO(data))
    except soundfile.LibsndfileError:
        return False
    return True


def check_declared_size(data: bytes, last_packet_is_short: bool) -> None:
    """Refuse a cut-off WAV or similar file. FFmpeg would just use the bytes that are there."""
    declared, present, is_certain = _sizes(data)
    if present < declared < PLACEHOLDER_BYTES and (is_certain or last_packet_is_short):
        raise UnreadableAudio(
            f"it is cut off: {present:,} bytes of the {declared:,} that it declares"
        )


def _sizes(data: bytes) -> tuple[int, int, bool]:
    """The declared size, the actual size, and whether the declared size can be trusted."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            logged = _SIZE_LINE.findall(file.extra_info)
    except soundfile.LibsndfileError:
        # libsndfile opens neither a cut-off CAF nor a WAV in a rare encoding.
        after, is_caf = data.partition(b"data")[2], data[:4] == b"caff"
        size = int.from_bytes(after[:8], "big") if is_caf else int.from_bytes(after[:4], "little")
        return size, len(after) - (8 if is_caf else 4), is_caf
    # The innermost size comes last, unless long tags have filled the log.
    name, declared, present = logged[-1] if logged else ("", 0, 0)
    return int(declared), int(present), name != "RIFF"


def check_nothing_follows(unread: bytes) -> None:
    if len(unread) > SLACK_BYTES and not _CHUNK_OR_TAG.match(unread):
        raise UnreadableAudio(
            f"{len(unread):,} bytes follow the length that it declares, as when a recorder stops "
            "before it updates the header; mend it with 'sox --ignore-length'"
        )


def has_ogg_end_mark(data: bytes) -> bool:
    """Whether the last page ends the stream. Raises if a page is cut off.

    Ogg declares no length, and neither FFmpeg nor libsndfile reports a cut-off page.
    """
    position, is_last = 0, False
    while data[position : position + 4] == b"OggS" and position + 27 <= len(data):
        is_last, lacing = bool(data[position + 5] & 4), data[position + 26]
        position += 27 + lacing + sum(data[position + 27 : position + 27 + lacing])
    if position > len(data) or (position < len(data) and not is_last):
        raise UnreadableAudio("it is cut off or damaged: an Ogg page is not whole")
    return is_last
