"""Our own FLAC: 16-bit mono, in memory."""

import io

import soundfile

from spoofbench.pcm import Pcm


def encode(samples: Pcm, sample_rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, sample_rate, "PCM_16", format="FLAC")
    return buffer.getvalue()


def decode(data: bytes) -> Pcm:
    """Raises ValueError if the data is damaged."""
    try:
        return soundfile.read(io.BytesIO(data), dtype="int16")[0]
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string) from None
