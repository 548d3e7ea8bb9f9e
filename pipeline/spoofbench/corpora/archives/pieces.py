"""An archive that was cut into pieces (`.zip.001`, `.tar.gz.00`, ...), as the one file it was."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from spoofbench.corpora.archives.member_index import Location


class Joined(io.RawIOBase):
    """Files one after another. A read may end early, at the end of one of them."""

    def __init__(self, pieces: Sequence[Path], *, can_seek: bool = True) -> None:
        self._pieces, self._can_seek, self._position = pieces, can_seek, 0
        self._files = [piece.open("rb") for piece in pieces]
        self._starts = [0, *accumulate(piece.stat().st_size for piece in pieces)]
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
        piece = bisect_right(self._starts, self._position) - 1
        self._files[piece].seek(self._position - self._starts[piece])
        count = self._files[piece].readinto(buffer)
        self._position += count
        return count

    def in_one_piece(self, stretch: Location) -> Location | None:
        """Where a stretch of the whole can be read in place. None if a cut goes through it."""
        piece = min(bisect_right(self._starts, stretch.offset), len(self._pieces)) - 1
        if stretch.offset + stretch.size > self._starts[piece + 1]:
            return None
        offset = stretch.offset - self._starts[piece]
        return stretch._replace(file=str(self._pieces[piece]), offset=offset)
