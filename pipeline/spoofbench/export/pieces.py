"""Cutting a stream of clips into files of a bounded size."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from spoofbench.export.format import Clip


def pieces(clips: Iterable[Clip], most_clips: int, most_bytes: int) -> Iterator[Iterator[Clip]]:
    """Split the clips into runs that end at either limit. Consume each run before the next."""
    number = count = size = 0

    def piece_of(clip: Clip) -> int:
        nonlocal number, count, size
        if count >= most_clips or size >= most_bytes:
            number, count, size = number + 1, 0, 0
        count += 1
        size += len(clip.flac)
        return number

    return (piece for _, piece in groupby(clips, piece_of))
