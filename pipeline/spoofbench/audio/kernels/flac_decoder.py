"""A compiled decoder for the frames that `flac_encoder` writes, and no others."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from spoofbench.audio.kernels.flac_checksums import Bytes, crc16
from spoofbench.audio.kernels.flac_encoder import FIXED, MAX_ORDER, VERBATIM
from spoofbench.audio.pcm import Pcm

Words = NDArray[np.uint64]
DAMAGED = -1


@intrinsic
def _leading_zeros(typing_context: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], context.get_constant(types.boolean, False))

    return value(value), build


@njit(inline="always")
def _peek(words: Words, bit: int) -> np.uint64:
    """At least 32 bits from `bit` on, at the top. Past the end there are only ones."""
    return words[np.uint64(min(bit >> 5, len(words) - 1))] << np.uint64(bit & 31)


@njit(inline="always")
def _read(words: Words, bit: int, width: int) -> Any:
    return np.int64(_peek(words, bit) >> np.uint64(32)) >> (32 - width)


@njit(cache=True)
def _subframe(words: Words, bit: int, block: Pcm) -> int:
    """Decode one block, and return the bit after it."""
    kind = _read(words, bit, 8) >> 1
    order = len(block) if kind == VERBATIM else kind - FIXED
    if kind != VERBATIM and not 0 <= order <= min(MAX_ORDER, len(block)):
        return DAMAGED
    bit += 8
    last = before = third = np.int64(0)
    for position in range(order):
        block[position] = _read(words, bit, 16)
        last, before, third = np.int64(block[position]), last, before
        bit += 16
    if kind == VERBATIM:
        return bit
    weights = ((0, 0, 0), (1, 0, 0), (2, -1, 0), (3, -3, 1))[order]
    partition_order = _read(words, bit, 6) & 15
    size = len(block) >> partition_order
    bit += 6
    for partition in range(1 << partition_order):
        rice = _read(words, bit, 4)
        bit += 4
        values = block[max(partition * size, order) : (partition + 1) * size]
        for position in range(len(values)):
            quotient, ahead = 0, _peek(words, bit)
            while not ahead >> np.uint64(48):
                quotient, bit = quotient + 16, bit + 16
                ahead = _peek(words, bit)
            zeros = np.int64(_leading_zeros(ahead))  # type: ignore[call-arg]
            bit += zeros + 1 + rice
            remainder = np.int64(ahead >> np.uint64(63 - zeros - rice)) & ((1 << rice) - 1)
            folded = (quotient + zeros) << rice | remainder
            predicted = weights[0] * last + weights[1] * before + weights[2] * third
            last, before, third = predicted + (folded >> 1 ^ -(folded & 1)), last, before
            values[position] = last
    return bit


@njit(cache=True)
def decode_frames(stream: Bytes, samples: Pcm, block_size: int) -> bool:
    """Fill `samples`. Returns whether every frame was whole and passed its checksum."""
    padded = np.full(len(stream) + 24, 0xFF, np.uint8)
    for position in range(len(stream)):
        padded[position] = stream[position]
    # Word n holds the 64 bits from byte 4n on, so that no read straddles two.
    words = np.zeros(len(stream) // 4 + 3, np.uint64)
    for position in range(len(words)):
        word = 0
        for byte in range(8):
            word = word << 8 | padded[4 * position + byte]
        words[position] = word
    start = 0
    for number in range(-(-len(samples) // block_size)):
        more = (number >= 0x80) + (number >= 0x800) + (number >= 0x10000)
        header = 8 + more + (2 if padded[start + 2] & 15 else 0)
        block = samples[number * block_size : (number + 1) * block_size]
        bit = _subframe(words, 8 * (start + header), block)
        end = (bit + 7) // 8 + 2
        if bit == DAMAGED or end > len(stream) or crc16(stream[start:end]):
            return False
        start = end
    return start == len(stream)
