"""Passes packets from an FFmpeg encoder straight to its decoder, with no container or process."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Floats
from spoofbench.degrade.codecs.coder import Decoded

SAMPLE_TYPES = {"s16": np.int16, "flt": np.float32, "fltp": np.float32}


def round_trip(
    signal: Floats,
    sample_rate: int,
    kbps: float,
    *,
    encoder: str,
    decoder: str,
    sample_format: str,
    delay: int = 0,
    options: Mapping[str, str] | None = None,
    decoder_options: Mapping[str, str] | None = None,
) -> Decoded:
    """`delay` is the number of leading samples that the decoder does not drop by itself."""
    import av

    try:
        writer = _context(encoder, "w", sample_rate)
        writer.format = sample_format
        writer.bit_rate = round(kbps * 1000)
        # Without bitexact, FFmpeg spends bits on its own version number.
        writer.options = {"flags": "+bitexact", **(options or {})}
        writer.open()
        packets = writer.encode(_frame(signal, writer)) + writer.encode(None)

        reader = _context(decoder, "r", sample_rate)
        reader.extradata = writer.extradata
        # With float output, peaks past full scale are kept, and can be scaled and not clipped.
        reader.options = {"request_sample_fmt": sample_format, **(decoder_options or {})}
        frames = [frame for packet in [*packets, None] for frame in reader.decode(packet)]
    except av.FFmpegError as error:
        raise ValueError(f"{encoder} failed at {sample_rate} Hz: {error}") from None
    sample_type = SAMPLE_TYPES[frames[0].format.name]
    blocks = [np.frombuffer(frame.planes[0], sample_type, frame.samples) for frame in frames]
    decoded = np.concatenate(blocks, dtype=np.float64)[delay:]
    if sample_type is np.int16:
        decoded /= pcm.FULL_SCALE
    milliseconds = 1000 * len(packets) * writer.frame_size / sample_rate
    bits = 8 * sum(packet.size for packet in packets)
    return Decoded(decoded, frames[0].sample_rate, bits / milliseconds)


def _context(name: str, mode: Any, sample_rate: int) -> Any:
    import av

    context: Any = av.CodecContext.create(name, mode)
    context.sample_rate = sample_rate
    context.layout = "mono"
    context.thread_count = 1
    return context


def _frame(signal: Floats, writer: Any) -> Any:
    import av

    # Pad to whole frames, by at least 2 ms, since not every encoder flushes its delay line.
    spare = writer.sample_rate // 500
    padded = np.pad(signal, (0, spare + -(len(signal) + spare) % writer.frame_size))
    name = writer.format.name
    samples: Any = pcm.quantise(padded)[0] if name == "s16" else padded.astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], format=name, layout="mono")
    frame.sample_rate = writer.sample_rate
    frame.pts = 0
    return frame
