"""A cell of an audio column: a file's bytes, a file's path, or decoded samples."""

import io

import numpy as np
import pyarrow as pa

from spoofbench.audio.levels import peak_of
from spoofbench.audio.pcm import FULL_SCALE


def holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return "bytes" in kind.names and holds_bytes(kind.field("bytes").type)
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def holds_samples(kind: pa.DataType) -> bool:
    """Whether it holds decoded samples, as `Dataset.map` writes for a column not typed `Audio`."""
    return pa.types.is_struct(kind) and {"array", "sampling_rate"} <= set(kind.names)


def file_in(cell: pa.Scalar) -> bytes:
    """The cell as an audio file, which is empty if it holds no audio."""
    if not cell.is_valid:
        return b""
    if not pa.types.is_struct(cell.type):
        return cell.as_py()
    stored = cell["bytes"].as_py() if holds_bytes(cell.type) else None
    return stored or (_as_wav(cell) if holds_samples(cell.type) else b"")


def _as_wav(cell: pa.StructScalar) -> bytes:
    """The samples as a lossless WAV file, so that they get the same checks as other audio."""
    import soundfile

    try:
        rows = cell["array"].values.to_numpy(zero_copy_only=False)
        samples = np.stack(list(rows)) if rows.dtype == object else rows
        # Libraries differ on whether channels come first. We take the longer axis as time.
        samples = samples.T if len(samples) < samples.shape[-1] else samples
        # An integer's type does not give its scale: 16, 24 and 32 bits are all kept in int64.
        # Those past 16 bits stay as they are, and ingest refuses them.
        fits = samples.dtype.kind == "i" and peak_of(samples) <= FULL_SCALE
        is_16_bit = fits and samples.max() < FULL_SCALE
        floats = samples.astype(np.float64) / (FULL_SCALE if fits else 1)
        file = io.BytesIO()
        soundfile.write(
            file,
            samples.astype(np.int16) if is_16_bit else floats,
            int(cell["sampling_rate"].as_py()),
            subtype="PCM_16" if is_16_bit else "DOUBLE",
            format="WAV",
        )
    except (AttributeError, TypeError, ValueError, OverflowError, soundfile.LibsndfileError):
        return b""
    return file.getvalue()
