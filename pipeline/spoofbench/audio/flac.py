"""Our own FLAC: 16-bit mono, in memory.

libsndfile and the compiled encoder both write ordinary FLAC, but not the same bytes.
A clip's identity is its samples.
"""

import io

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
