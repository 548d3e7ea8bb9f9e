"""Our own FLAC: 16-bit mono, in memory.

libsndfile and the compiled encoder both write ordinary FLAC, but not the same bytes.
A clip's identity is its samples.
"""

import io
from typing import Any

import numpy as np
import soundfile

from spoofbench.audio import kernels
from spoofbench.audio.pcm import Pcm

BLOCK = 4096
# The FLAC marker, then the start of the only metadata block: stream info, 34 bytes, blocks of 4096.
OPENING = b"fLaC\x80\x00\x00\x22" + BLOCK.to_bytes(2, "big") * 2 + bytes(6)
COUNT_BITS = 36


def encode(samples: Pcm, sample_rate: int) -> bytes:
    if not kernels.active():
        buffer = io.BytesIO()
        soundfile.write(buffer, samples, sample_rate, "PCM_16", format="FLAC")
        return buffer.getvalue()
    from spoofbench.audio.kernels.flac_encoder import encode_frames

    # One channel and 16 bits. The MD5 stays unset: the manifest has each clip's SHA-256.
    stream = sample_rate << 44 | 15 << COUNT_BITS | len(samples)
    frames = encode_frames(samples.astype(np.int32), sample_rate, BLOCK)
    return b"".join([OPENING, stream.to_bytes(8, "big"), bytes(16), frames.data])


def decode(data: bytes) -> Pcm:
    """Raises ValueError if the data is damaged."""
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            # A block takes at least a byte, which bounds what a damaged header can claim.
            samples = file.read(min(file.frames, BLOCK * len(data)), dtype="int16")
            if len(samples) != file.frames:
                raise ValueError("the FLAC stream is cut off")
            return samples
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string) from None


def decode_with_ffmpeg(data: bytes) -> Pcm:
    """Like `decode`, in two thirds of the time. It needs PyAV, so `open_split` cannot use it."""
    import av

    decoder = av.CodecContext.create("flac", "r")
    decoder.thread_count, decoder.options = 1, {"err_detect": "crccheck+explode"}
    try:
        frames: list[Any] = decoder.decode(av.Packet(data))
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from None
    blocks = [np.frombuffer(frame.planes[0], np.int16, frame.samples) for frame in frames]
    stream = int.from_bytes(data[len(OPENING) : len(OPENING) + 8], "big")
    if not blocks or sum(map(len, blocks)) != stream % (1 << COUNT_BITS):
        raise ValueError("the FLAC stream is cut off")
    return np.concatenate(blocks)
