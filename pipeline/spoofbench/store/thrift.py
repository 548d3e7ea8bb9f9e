"""Writing Thrift's compact protocol, in which Parquet describes its pages and files.

A struct is a dict by field number, in rising order. An `int` is an i32, and text is binary.
"""

from typing import Any

I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
Struct = dict[int, Any]


class Long(int):
    """An i64."""


class Encoded(bytes):
    """A struct that is already encoded."""


_TYPES = {
    Encoded: STRUCT,
    int: I32,
    Long: I64,
    str: BINARY,
    bytes: BINARY,
    list: LIST,
    dict: STRUCT,
}


def varint(number: int) -> bytes:
    """Seven bits per byte, the lowest first."""
    digits = bytearray()
    while number >= 0x80:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def encode(value: Any) -> bytes:
    if isinstance(value, int):
        return varint(2 * value if value >= 0 else -2 * value - 1)
    if isinstance(value, Encoded):
        return value
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return varint(len(data)) + data
    if isinstance(value, list):
        kind, count = _TYPES[type(value[0])] if value else STRUCT, len(value)
        size = bytes([count << 4 | kind]) if count < 15 else bytes([0xF0 | kind]) + varint(count)
        return size + b"".join(map(encode, value))
    fields, previous = list[bytes](), 0
    for number, field in value.items():
        # The difference from the previous field's number is stored in four bits.
        fields += bytes([number - previous << 4 | _TYPES[type(field)]]), encode(field)
        previous = number
    return b"".join([*fields, b"\0"])
