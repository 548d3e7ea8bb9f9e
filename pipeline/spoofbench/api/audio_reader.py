"""One clip from an audio shard, without reading the rest of its row group.

A shard stores each FLAC file uncompressed, after its length in four bytes, so the files of a row
group are found by hopping from one to the next. Whatever is read must hash to the manifest's
`pcm_sha256`. If it does not, Parquet reads the whole group, and names the damage.
"""

import os
from array import array
from pathlib import Path

from spoofbench.api.locate import out_of_step
from spoofbench.api.row_groups import RowGroups
from spoofbench.audio import flac
from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.store import storage

FLAC_MAGIC = b"fLaC"
LENGTH_BYTES = 4
# More than a page's header and definition levels, which is all that lies between two files.
GAP_BYTES = 256


class AudioReader:
    """Reads clips from one shard. It keeps no file open, so it can be forked and pickled."""

    def __init__(self, shard: Path) -> None:
        self.shard = shard
        self._groups = RowGroups.of(shard)
        self._spans: dict[int, array[int]] = {}

    def read(self, row: int, clip_id: str, sha256: str) -> tuple[bytes, Pcm]:
        """The clip's FLAC file and its samples."""
        if found := self._groups.find(row):
            for read_flac in (self._read_directly, self._read_with_its_group):
                data = read_flac(*found)
                try:
                    samples = flac.decode(data)
                except ValueError:
                    continue
                if pcm_sha256(samples) == sha256:
                    return data, samples
        raise out_of_step(self.shard, clip_id)

    def _read_directly(self, group: int, place: int) -> bytes:
        descriptor = os.open(self.shard, os.O_RDONLY)
        try:
            if group not in self._spans:
                self._spans[group] = self._find_spans(descriptor, group)
            span = self._spans[group][2 * place : 2 * place + 2]
            return os.pread(descriptor, span[1], span[0]) if span else b""
        finally:
            os.close(descriptor)

    def _find_spans(self, descriptor: int, group: int) -> "array[int]":
        """The offset and length of each FLAC file in a row group, up to the first not found."""
        spans = array("q")
        offset = self._groups.audio_offsets[group]
        file_size = os.fstat(descriptor).st_size
        for _ in range(self._groups.size(group)):
            gap = os.pread(descriptor, GAP_BYTES, offset)
            start = gap.find(FLAC_MAGIC, LENGTH_BYTES)
            length = int.from_bytes(gap[start - LENGTH_BYTES : start], "little")
            if start < 0 or offset + start + length > file_size:
                break
            spans.extend((offset + start, length))
            offset += start + length
        return spans

    def _read_with_its_group(self, group: int, place: int) -> bytes:
        with storage.open_parquet(self.shard) as file:
            table = file.read_row_group(group, ["audio.bytes"], use_threads=False)
        return table["audio"][place]["bytes"].as_py()
