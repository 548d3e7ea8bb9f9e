"""Byte ranges of files, read as one file: an archive in pieces, or a zip inside a zip."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from spoofbench.corpora.archives.member_index import Location


class Joined(io.RawIOBase):
    """A read may end early, at the end of one piece."""

    def __init__(self, pieces: Sequence[Location], *, can_seek: bool = True) -> None:
        self._pieces, self._can_seek, self._position = pieces, can_seek, 0
        self._files = [Path(piece.file).open("rb") for piece in pieces]  # noqa: SIM115
        self._starts = [0, *accumulate(piece.size for piece in pieces)]
        self.size = self._starts[-1]

    def close(self) -> None:
        for file in self._files:
            file.close()
        super().close()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._can_seek

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        at = bisect_right(self._starts, self._position) - 1
        self._files[at].seek(self._pieces[at].offset + self._position - self._starts[at])
        left = self._starts[at + 1] - self._position
        count = self._files[at].readinto(memoryview(buffer)[:left])
        self._position += count
        return count

    def in_place(self, offset: int, size: int, deflated: bool = False) -> Location | None:
        """Where a byte range of the joined file is on disk, or None if it spans several pieces."""
        at = min(bisect_right(self._starts, offset), len(self._pieces)) - 1
        if offset + size > self._starts[at + 1]:
            return None
        piece = self._pieces[at]
        return Location(piece.file, piece.offset + offset - self._starts[at], size, deflated)
