"""The one decoder of source audio.

PyAV reads it: libsndfile rejects half of ASVspoof 2021 DF, whose files hold the sample +32768.
"""

import io
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from spoofbench.audio import wholeness
from spoofbench.audio.pcm import Floats
from spoofbench.audio.recording import (
    GAPS,
    INEXACT,
    NO_END_MARK,
    OTHER_TRACKS,
    Downmix,
    Recording,
    UnreadableAudio,
    codec_of,
    full_scale,
)
from spoofbench.audio.timeline import Silence, Timeline, default_track
from spoofbench.base import lfs

# A demuxer for playlists would open whatever files or URLs the "audio" names.
CONTAINERS = "wav,w64,flac,mp3,mov,ogg,aiff,caf,au,nistsphere,matroska,aac,asf,amr,wv"
# Lossy streams declare their length with the encoder's delay and padding in it.
LOSSY_SLACK_SECONDS = 0.2
FORMAT_CHANGES = "its format changes midway; convert it to one rate and layout"


def decode(data: bytes, max_seconds: float, channel: int | None = None) -> Recording:
    """Decode to mono. `channel` counts from 0; with None, the channels are averaged."""
    if not data:
        raise UnreadableAudio("the file is empty")
    if lfs.is_pointer(data):
        raise UnreadableAudio(f"it {lfs.IS_POINTER}")
    if not (starts := wholeness.later_headers(data)):
        return _decode_piece(data, max_seconds, channel)
    pieces, seconds = [], 0.0
    for start, end in pairwise([0, *starts, len(data)]):
        pieces.append(_decode_piece(data[start:end], max_seconds, channel))
        seconds += len(pieces[-1].samples) / pieces[-1].sample_rate
        if pieces[-1].sample_rate != pieces[0].sample_rate:
            raise UnreadableAudio(FORMAT_CHANGES)
        if seconds > max_seconds:
            raise _too_long(max_seconds)
    samples = np.concatenate([piece.samples for piece in pieces])
    remarks = frozenset(remark for piece in pieces for remark in piece.remarks)
    return replace(pieces[0], samples=samples, remarks=remarks)


def sample_rate_of(path: str) -> int:
    """Only the file's header is read."""
    import av

    try:
        with Path(path).open("rb") as file:
            if lfs.is_pointer(file.peek()):
                raise UnreadableAudio(f"it {lfs.IS_POINTER}")
            with _open(file) as container:
                if container.streams.audio and (rate := default_track(container).rate):
                    return rate
    except (av.FFmpegError, OSError, ValueError, AttributeError):
        pass
    raise UnreadableAudio("it is not audio, or is cut off or damaged")


def _open(file: BinaryIO) -> Any:
    import av

    # FFmpeg searches a WAV's samples for a compressed stream. Past the first packet, that takes
    # four times as long as decoding them.
    options = {"format_whitelist": CONTAINERS, "max_probe_packets": "1"}
    return av.open(file, "r", container_options=options, metadata_errors="ignore")


def _too_long(max_seconds: float) -> UnreadableAudio:
    return UnreadableAudio(f"it is over the limit of {max_seconds:g} s; cut it into pieces")


def _decode_piece(data: bytes, max_seconds: float, channel: int | None) -> Recording:
    try:
        return _decode_file(data, max_seconds, channel)
    except UnreadableAudio:
        # FFmpeg counts a large tag at an MP3's end as audio. Only refused files lose their tail,
        # because removing it can change the last samples of the others.
        if len(audio := wholeness.without_mp3_tail(data)) == len(data):
            raise
        return _decode_file(audio, max_seconds, channel)


def _decode_file(data: bytes, max_seconds: float, channel: int | None) -> Recording:
    import av

    if data[:4] == b"RIFX":
        return _decode_big_endian(data, max_seconds, Downmix(channel))
    lacks_end = data[:4] == b"OggS" and not wholeness.has_ogg_end_mark(data)
    try:
        with _open(io.BytesIO(data)) as container:
            if not container.streams.audio:
                raise UnreadableAudio("the file has no audio stream")
            recording = _decode_stream(data, container, max_seconds, Downmix(channel))
    except av.error.PatchWelcomeError:
        raise UnreadableAudio(
            "FFmpeg cannot decode a feature of its codec, such as AMR's comfort noise in pauses; "
            "convert it with another decoder, as in 'sox a.amr a.wav'"
        ) from None
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableAudio(f"it is not audio, or is cut off or damaged ({cause})") from None
    return replace(recording, remarks=recording.remarks | {NO_END_MARK}) if lacks_end else recording


def _decode_stream(data: bytes, container: Any, max_seconds: float, downmix: Downmix) -> Recording:
    stream = default_track(container)
    if stream.codec_context is None or not stream.rate:
        raise UnreadableAudio("it is not audio in a known format")
    stream.codec_context.thread_count = 1
    # Without this option, FFmpeg accepts a FLAC frame that has a wrong CRC.
    stream.codec_context.options = {"err_detect": "crccheck+explode"}
    declared = float(stream.duration * stream.time_base) if stream.duration else 0.0
    if container.format.name == "ogg" and declared:
        # For a piece of a longer Opus stream, FFmpeg gives the time of its end as its length.
        declared -= float(max(stream.start_time or 0, 0) * stream.time_base)
    is_guess = _length_is_a_guess(container, stream)
    if declared > max_seconds + LOSSY_SLACK_SECONDS and not is_guess:
        raise _too_long(max_seconds)
    timeline = Timeline(container, stream)
    samples, rate = _samples_of(timeline, max_seconds, downmix)
    count, codec = len(samples) - timeline.lead, stream.codec_context.codec
    slack = 0.5 / rate if codec.lossless else LOSSY_SLACK_SECONDS
    if count / rate < declared - slack and not is_guess:
        raise UnreadableAudio(
            f"it is cut off or damaged: {count:,} of its {round(declared * rate):,} samples "
            "decode. If it was cut with 'ffmpeg -c copy', cut it again without that option"
        )
    _check_container(data, container, timeline.last_packet)
    if "mp4" in container.format.name and declared:
        # The encoder pads its last frame, and FFmpeg does not remove the padding.
        samples = samples[: timeline.lead + round(declared * rate)]
    recording = downmix.finish(samples, rate, codec.canonical_name)
    found = {
        GAPS: timeline.has_gaps,
        OTHER_TRACKS: len(container.streams.audio) > 1,
        INEXACT: not codec.lossless and stream.format.name.startswith("flt"),
    }
    remarks = {remark for remark, applies in found.items() if applies}
    return replace(recording, remarks=recording.remarks | remarks)


def _samples_of(timeline: Timeline, max_seconds: float, downmix: Downmix) -> tuple[Floats, int]:
    # One buffer that grows in place: joining a list of blocks would hold the recording twice.
    decoded, kind, count, rate = bytearray(), None, 0, 0
    for frame in timeline:
        count += frame.samples
        if not isinstance(frame, Silence):
            block = _mono(frame, downmix)
            if rate and (frame.sample_rate != rate or block.dtype != kind):
                raise UnreadableAudio(FORMAT_CHANGES)
            rate, kind = frame.sample_rate, block.dtype
        if rate and count > max_seconds * rate:
            raise _too_long(max_seconds)
        if kind is not None:
            # Pad with zeros for each `Silence`, also for those before the sample type was known.
            sound = b"" if isinstance(frame, Silence) else block.tobytes()
            decoded += sound.rjust(count * kind.itemsize - len(decoded), b"\0")
    if not decoded:
        raise UnreadableAudio("it holds no samples")
    return full_scale(np.frombuffer(decoded, kind)), rate


def _check_container(data: bytes, container: Any, last_packet: Any) -> None:
    name = container.format.name
    if name in ("wav", "w64", "caf", "au"):
        wholeness.check_declared_size(data, last_packet.is_corrupt)
    if name == "wav":
        wholeness.check_nothing_follows(data[last_packet.pos + last_packet.size :])
    if "matroska" in name and container.duration:
        # Matroska declares one length for all streams, and video may run longer than audio.
        with _open(io.BytesIO(data)) as again:
            packets = (packet for packet in again.demux() if packet.pts is not None)
            reached = max(float((p.pts + (p.duration or 0)) * p.time_base) for p in packets)
        if reached < (declared := container.duration / 1e6) - LOSSY_SLACK_SECONDS:
            raise UnreadableAudio(f"it is cut off: it ends at {reached:.2f} of {declared:.2f} s")


def _decode_big_endian(data: bytes, max_seconds: float, downmix: Downmix) -> Recording:
    """Decode with libsndfile, since FFmpeg reads a big-endian WAV as little-endian."""
    import soundfile

    wholeness.check_declared_size(data, last_packet_is_short=False)
    try:
        if (header := soundfile.info(io.BytesIO(data))).duration > max_seconds:
            raise _too_long(max_seconds)
        block, rate = soundfile.read(io.BytesIO(data), always_2d=True)
    except soundfile.LibsndfileError:
        raise UnreadableAudio("it is a big-endian WAV that is damaged or not PCM") from None
    return downmix.finish(downmix(block.T), rate, codec_of(header))


def _length_is_a_guess(container: Any, stream: Any) -> bool:
    """Whether FFmpeg estimates the length. An MP3 with a length header has a start time."""
    name = container.format.name
    return name in ("aac", "amr", "wav") or (name == "mp3" and not stream.start_time)


def _mono(frame: Any, downmix: Downmix) -> NDArray[Any]:
    channels = frame.layout.nb_channels
    if channels == 1 and frame.format.name == "s16" and not downmix.channel:
        # A fast path for nearly every corpus: `to_ndarray` would cost as much as decoding.
        return np.frombuffer(frame.planes[0], np.int16, frame.samples)
    # PyAV has no array type for 64-bit integers.
    is_wide = frame.format.name == "s64"
    block = (
        np.frombuffer(frame.planes[0], np.int64, frame.samples * channels)
        if is_wide
        else frame.to_ndarray()
    )
    return downmix(block if frame.format.is_planar else block.reshape(-1, channels).T)
