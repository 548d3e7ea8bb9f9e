"""FLAC's two CRCs (RFC 9639), for the compiled encoder."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def _crc16_tables() -> NDArray[np.uint16]:
    """Row n gives the CRC of a byte followed by n zero bytes, to process 8 bytes at a time."""
    rows, crc = [], np.arange(256) << 8
    for _ in range(8):
        for _ in range(8):
            crc = (crc << 1 ^ (crc >> 15) * 0x8005) & 0xFFFF
        rows.append(crc)
    return np.array(rows, dtype=np.uint16)


TABLES = _crc16_tables()


@njit(cache=True)
def crc8(data: Bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ (crc >> 7) * 0x07) & 0xFF
    return crc


@njit(cache=True)
def crc16(data: Bytes) -> int:
    crc, whole = 0, len(data) // 8 * 8
    for start in range(0, whole, 8):
        eight = data[start : start + 8]
        rest = 0
        for position in range(2, 8):
            rest ^= TABLES[7 - position, eight[position]]
        crc = rest ^ TABLES[7, eight[0] ^ (crc >> 8)] ^ TABLES[6, eight[1] ^ (crc & 0xFF)]
    for byte in data[whole:]:
        crc = (crc << 8 & 0xFFFF) ^ TABLES[0, byte ^ (crc >> 8)]
    return crc
