"""The one decoder of source audio.

PyAV reads it all: libsndfile rejects half of ASVspoof 2021 DF, whose files hold the sample +32768.
"""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats


class UnreadableAudio(Exception):
    """Why one file cannot be used. Callers collect these and name the files together."""


@dataclass(frozen=True)
class Recording:
    samples: Floats
    """Mono, with full scale at 1."""
    sample_rate: int


# A demuxer for playlists would open whatever files or URLs the "audio" names.
CONTAINERS = "wav,w64,flac,mp3,mov,ogg,aiff,caf,au,nistsphere,matroska,aac,asf,amr,wv"
# Lossy streams declare their length with the encoder's delay and padding in it.
LOSSY_SLACK_SECONDS = 0.2
UNDECLARED_WAV_SIZES = (0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)


def decode(data: bytes, max_seconds: float) -> Recording:
    import av

    if not data:
        raise UnreadableAudio("the file is empty")
    _check_wav_length(data)
    _check_ogg_end(data)
    try:
        with av.open(
            io.BytesIO(data),
            "r",
            container_options={"format_whitelist": CONTAINERS},
            metadata_errors="ignore",
        ) as container:
            if not container.streams.audio:
                raise UnreadableAudio("the file has no audio stream")
            return _decode_stream(container, container.streams.audio[0], max_seconds)
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableAudio(f"it is not audio, or is cut off or damaged ({cause})") from None


def _decode_stream(container: Any, stream: Any, max_seconds: float) -> Recording:
    if stream.codec_context is None or not stream.rate:
        raise UnreadableAudio("it is not audio in a known format")
    stream.codec_context.thread_count = 1
    # Without this FFmpeg passes a FLAC frame with a wrong CRC as if it were sound.
    stream.codec_context.options = {"err_detect": "crccheck+explode"}
    declared = float(stream.duration * stream.time_base) if stream.duration else 0.0
    too_long = UnreadableAudio(f"it is over the limit of {max_seconds:g} s; cut it into pieces")
    if declared > max_seconds + LOSSY_SLACK_SECONDS:
        raise too_long
    blocks, count, rate = [], 0, 0
    for frame in container.decode(stream):
        blocks.append(_mono(frame))
        if rate and (frame.sample_rate != rate or blocks[-1].dtype != blocks[0].dtype):
            raise UnreadableAudio("its format changes midway; convert it to one rate and layout")
        rate = frame.sample_rate
        count += frame.samples
        if count > max_seconds * rate:
            raise too_long
    if not count:
        raise UnreadableAudio("it holds no samples")
    slack = 0.5 / rate if stream.codec_context.codec.lossless else LOSSY_SLACK_SECONDS
    if count / rate < declared - slack and not _length_is_a_guess(container, stream):
        raise UnreadableAudio(
            f"it is cut off or damaged: {count:,} of its {round(declared * rate):,} samples decode"
        )
    samples = _full_scale(np.concatenate(blocks))
    if "mp4" in container.format.name and declared:
        # The encoder fills its last frame, and FFmpeg leaves the filling in.
        samples = samples[: round(declared * rate)]
    if not np.isfinite(samples).all():
        raise UnreadableAudio("its samples include NaN or infinity")
    return Recording(samples, rate)


def _length_is_a_guess(container: Any, stream: Any) -> bool:
    """FFmpeg estimates these from the bit rate. An MP3 with a length header also has a delay."""
    name = container.format.name
    return name in ("aac", "amr", "wav") or (name == "mp3" and not stream.start_time)


def _mono(frame: Any) -> NDArray[Any]:
    channels = frame.layout.nb_channels
    if channels == 1 and frame.format.name == "s16":
        # Nearly every corpus, and `to_ndarray` would cost as much as decoding.
        return np.frombuffer(frame.planes[0], np.int16, frame.samples)
    block = frame.to_ndarray()
    if not frame.format.is_planar:
        block = block.reshape(-1, channels).T
    return _full_scale(block).sum(axis=0) / channels


def _full_scale(block: NDArray[Any]) -> Floats:
    if block.dtype == np.uint8:
        return (block - 128.0) / 128
    if block.dtype.kind == "i":
        return block * (-1 / np.iinfo(block.dtype).min)
    return block.astype(np.float64, copy=False)


def _check_wav_length(data: bytes) -> None:
    """FFmpeg takes a cut-off WAV for a shorter one, so its header is read here."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        return
    position = 12
    while position + 8 <= len(data):
        size = int.from_bytes(data[position + 4 : position + 8], "little")
        if data[position : position + 4] == b"data":
            present = len(data) - position - 8
            if present < size and size not in UNDECLARED_WAV_SIZES:
                raise UnreadableAudio(
                    f"it is cut off: {present:,} bytes of the {size:,} that it declares"
                )
            return
        position += 8 + size + size % 2


def _check_ogg_end(data: bytes) -> None:
    """An Ogg file declares no length, but its last page is marked."""
    if data[:4] != b"OggS":
        return
    position, is_last = 0, False
    while data[position : position + 4] == b"OggS" and position + 27 <= len(data):
        is_last, lacing = bool(data[position + 5] & 4), data[position + 26]
        position += 27 + lacing + sum(data[position + 27 : position + 27 + lacing])
    if not is_last or position > len(data):
        raise UnreadableAudio("it is cut off: its last Ogg page is missing")
