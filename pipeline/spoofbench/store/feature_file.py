"""Feature shards as ordinary Parquet, written without pyarrow.

For nested lists pyarrow derives two levels for every value, which costs as much as computing the
features. A clip's frames are all alike, so here its levels are a few runs. The numbers below are
those of `parquet.thrift` in apache/parquet-format.
"""

import base64
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spoofbench import __version__
from spoofbench.store.thrift import Encoded, Long, Struct, encode, varint

MAGIC = b"PAR1"
INT32, FLOAT, BYTE_ARRAY, FIXED_BYTES = 1, 4, 6, 7
OPTIONAL, REPEATED = 1, 2
PLAIN, RLE, BYTE_STREAM_SPLIT = 0, 3, 9
UNCOMPRESSED, ZSTD = 0, 6
# Definition levels: how many of the optional and repeated fields above a value are there.
PRESENT, NO_FRAMES, VALUE = 1, 1, 5
# Repetition levels: whether a value starts a clip, starts a frame or continues a frame.
NEW_CLIP, NEW_FRAME, NEXT_BIN = 0, 1, 2
Frames = NDArray[np.floating]


class _Column(NamedTuple):
    path: str
    kind: int
    annotations: Struct
    encoding: int = PLAIN
    codec: int = UNCOMPRESSED


class _Page(NamedTuple):
    count_of_levels: int
    levels: bytes
    values: bytes | memoryview


_IDS = _Column("id", BYTE_ARRAY, {6: 0, 10: {1: {}}})
_LENGTHS = _Column("num_frames", INT32, {})
_PATH = "features.list.element.list.element"
_VALUES = {
    # Compression saves little on float32, and over half on float16 once it is split by byte.
    "float32": _Column(_PATH, FLOAT, {}),
    "float16": _Column(_PATH, FIXED_BYTES, {2: 2, 10: {15: {}}}, BYTE_STREAM_SPLIT, ZSTD),
}


def _run(count: int, level: int) -> bytes:
    return varint(count << 1) + bytes([level]) if count else b""


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data


def _flat_page(values: Sequence[bytes]) -> _Page:
    return _Page(len(values), _sized(_run(len(values), PRESENT)), b"".join(values))


@lru_cache(maxsize=16)
def _levels(frames: int, bins: int) -> bytes:
    if not frames:
        return _sized(_run(1, NEW_CLIP)) + _sized(_run(1, NO_FRAMES))
    rest = _run(bins - 1, NEXT_BIN)
    repeats = _run(1, NEW_CLIP) + rest + (_run(1, NEW_FRAME) + rest) * (frames - 1)
    return _sized(repeats) + _sized(_run(frames * bins, VALUE))


def _clip_page(frames: Frames) -> _Page:
    data = frames.ravel().view(np.uint8)
    if frames.itemsize == 2:
        data = data.reshape(-1, 2).T.ravel()
    return _Page(max(frames.size, 1), _levels(*frames.shape), data.data)


@lru_cache(maxsize=16)
def _content(count: int, encoding: int) -> Encoded:
    return Encoded(encode({1: count, 2: encoding, 3: RLE, 4: RLE}))


def _leaf(column: _Column) -> Struct:
    fields = {1: column.kind, 3: OPTIONAL, 4: column.path.rpartition(".")[2], **column.annotations}
    return dict(sorted(fields.items()))


def _list(name: str) -> list[Struct]:
    return [{3: OPTIONAL, 4: name, 5: 1, 6: 3, 10: {3: {}}}, {3: REPEATED, 4: "list", 5: 1}]


def feature_schema(dtype: str, bins: int) -> pa.Schema:
    features = pa.list_(pa.list_(pa.from_numpy_dtype(dtype), bins))
    return pa.schema([("id", pa.string()), ("num_frames", pa.int32()), ("features", features)])


class FeatureFile:
    def __init__(self, file: BinaryIO, dtype: str) -> None:
        self._file, self._values = file, _VALUES[dtype]
        self._groups: list[Struct] = []
        file.write(MAGIC)

    def write_group(self, ids: Sequence[str], clips: Sequence[Frames]) -> None:
        """Each clip is (frames, bins), of the file's type."""
        names = [name.encode() for name in ids]
        lengths = [len(clip).to_bytes(4, "little") for clip in clips]
        # The range of ids lets a reader that filters by id skip the other groups.
        bounds = {12: {3: Long(0), 5: max(names), 6: min(names)}}
        chunks = [
            self._write_chunk(_IDS, [_flat_page(list(map(_sized, names)))]) | bounds,
            self._write_chunk(_LENGTHS, [_flat_page(lengths)]),
            self._write_chunk(self._values, map(_clip_page, clips)),
        ]
        size = Long(sum(chunk[6] for chunk in chunks))
        columns = [{2: Long(0), 3: chunk} for chunk in chunks]
        self._groups.append({1: columns, 2: size, 3: Long(len(ids))})

    def _write_chunk(self, column: _Column, pages: Iterable[_Page]) -> Struct:
        start, total, saved = self._file.tell(), 0, 0
        for count, levels, values in pages:
            size = len(levels) + len(values)
            if column.codec == ZSTD:
                levels, values = b"", pa.compress(levels + values, "zstd", asbytes=True)
            stored = len(levels) + len(values)
            unsigned = zlib.crc32(values, zlib.crc32(levels))
            checksum = unsigned - (unsigned >> 31 << 32)
            content = _content(count, column.encoding)
            self._file.write(encode({1: 0, 2: size, 3: stored, 4: checksum, 5: content}) + levels)
            self._file.write(values)
            total, saved = total + count, saved + size - stored
        written = self._file.tell() - start
        described = {1: column.kind, 2: [column.encoding, RLE], 3: column.path.split(".")}
        sizes = {5: Long(total), 6: Long(written + saved), 7: Long(written), 9: Long(start)}
        return described | {4: column.codec} | sizes

    def write_footer(self, schema: pa.Schema, further: Mapping[bytes, Any]) -> None:
        """`further` is metadata beside the schema's own."""
        # Parquet has no list of a fixed size, so Arrow's readers take that from their own schema.
        arrow = {b"ARROW:schema": base64.b64encode(schema.serialize())}
        pairs = [{1: key, 2: value} for key, value in (schema.metadata | arrow | further).items()]
        nested = [*_list("features"), *_list("element"), _leaf(self._values)]
        fields = [{4: "schema", 5: 3}, _leaf(_IDS), _leaf(_LENGTHS), *nested]
        rows = Long(sum(group[3] for group in self._groups))
        orders: list[Struct] = [{1: {}}] * 3
        writer = f"spoofbench version {__version__}"
        footer = encode({1: 1, 2: fields, 3: rows, 4: self._groups, 5: pairs, 6: writer, 7: orders})
        self._file.write(footer + len(footer).to_bytes(4, "little") + MAGIC)
