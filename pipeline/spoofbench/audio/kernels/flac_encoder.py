"""A compiled FLAC encoder (RFC 9639): fixed predictors and Rice codes, as in `flac -0`."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from spoofbench.audio.kernels.flac_checksums import Bytes, crc8, crc16

Ints = NDArray[np.int32]
# A writer holds the bits not yet stored, their count, and the index of the next 32-bit word.
Writer = tuple[int, int, int]
MAX_ORDER, MAX_PARTITION_ORDER, MAX_RICE = 3, 4, 14
VERBATIM, FIXED = 1, 8
FRAME_OVERHEAD = 32


@njit(inline="always")
def _put(words: NDArray[np.uint32], writer: Writer, value: int, width: int) -> Writer:
    """Append up to 32 bits, without a branch: the word is stored whether or not it is full."""
    pending, count, position = writer
    pending = pending << width | value
    count += width
    words[np.uint64(position)] = pending >> (count & 31)
    return pending, count & 31, position + (count >> 5)


@njit(cache=True)
def _best_residual(block: Ints, differences: Ints) -> int:
    """Row n of `differences` becomes the nth difference. Returns the order of the smallest."""
    for position in range(len(block)):
        differences[0, position] = block[position]
    best, least = 0, 1 << 62
    for order in range(min(MAX_ORDER + 1, len(block))):
        row, total = differences[order, order : len(block)], 0
        if order:
            later, earlier = differences[order - 1, order:], differences[order - 1, order - 1 :]
            for position in range(len(row)):
                row[position] = later[position] - earlier[position]
        for position in range(len(row)):
            total += abs(row[position])
        if total < least:
            best, least = order, total
    return best


@njit(cache=True)
def _subframe(block: Ints, differences: Ints, words: NDArray[np.uint32]) -> int:
    """Fill `words` with a block's subframe, and return its length in bytes."""
    order = _best_residual(block, differences)
    folded = differences[order, : len(block)]
    for position in range(len(folded)):
        folded[position] = (folded[position] << 1) ^ (folded[position] >> 31)
    partition_order = MAX_PARTITION_ORDER
    while partition_order and (len(block) % (1 << partition_order) or len(block) < 64):
        partition_order -= 1
    size = len(block) >> partition_order
    parameters, most_bits = np.zeros(1 << partition_order, np.int64), 16 * order + 6
    for partition in range(len(parameters)):
        values = folded[max(partition * size, order) : (partition + 1) * size]
        total, rice = 0, 0
        for position in range(len(values)):
            total += values[position]
        while rice < MAX_RICE and len(values) << (rice + 1) < total:
            rice += 1
        parameters[partition] = rice
        most_bits += 4 + len(values) * (rice + 1) + (total >> rice)
    predicted = most_bits < 16 * len(block)
    writer = _put(words, (0, 0, 0), (FIXED + order if predicted else VERBATIM) << 1, 8)
    for position in range(order if predicted else len(block)):
        writer = _put(words, writer, block[position] & 0xFFFF, 16)
    if predicted:
        writer = _put(words, writer, partition_order, 6)
        for partition in range(len(parameters)):
            rice = parameters[partition]
            writer = _put(words, writer, rice, 4)
            values = folded[max(partition * size, order) : (partition + 1) * size]
            for position in range(len(values)):
                width = (values[position] >> rice) + rice + 1
                while width > 32:
                    writer = _put(words, writer, 0, 16)
                    width -= 16
                writer = _put(
                    words, writer, values[position] & ((1 << rice) - 1) | 1 << rice, width
                )
    length = 4 * writer[2] + (writer[1] + 7) // 8
    _put(words, writer, 0, 32 - writer[1])
    return length


@njit(cache=True)
def _header(frame: Bytes, number: int, size: int, sample_rate: int) -> int:
    """Fill in a frame's header, and return its length."""
    has_rate = sample_rate < 1 << 16
    frame[0], frame[1], frame[2], frame[3] = 0xFF, 0xF8, 0x7D if has_rate else 0x70, 0x08
    # FLAC encodes the frame number in the way that UTF-8 encodes a code point.
    more = (number >= 0x80) + (number >= 0x800) + (number >= 0x10000)
    frame[4] = number >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for position in range(more):
        frame[5 + position] = 0x80 | number >> 6 * (more - 1 - position) & 0x3F
    end = 5 + more
    for field in (size - 1, sample_rate):
        frame[end], frame[end + 1] = field >> 8 & 0xFF, field & 0xFF
        end += 2
    end -= 0 if has_rate else 2
    frame[end] = crc8(frame[:end])
    return end + 1


@njit(cache=True)
def encode_frames(samples: Ints, sample_rate: int, block_size: int) -> Bytes:
    count = -(-len(samples) // block_size)
    stream = np.empty(2 * len(samples) + FRAME_OVERHEAD * count, np.uint8)
    differences = np.empty((MAX_ORDER + 1, block_size), np.int32)
    words = np.empty(block_size // 2 + FRAME_OVERHEAD, np.uint32)
    start = 0
    for number in range(count):
        block, frame = samples[number * block_size : (number + 1) * block_size], stream[start:]
        end = _header(frame, number, len(block), sample_rate)
        length, body = _subframe(block, differences, words), frame[end:]
        for position in range((length + 3) // 4):
            for byte in range(4):
                body[4 * position + byte] = words[position] >> (24 - 8 * byte)
        end += length
        checksum = crc16(frame[:end])
        frame[end], frame[end + 1] = checksum >> 8, checksum & 0xFF
        start += end + 2
    return stream[:start]
