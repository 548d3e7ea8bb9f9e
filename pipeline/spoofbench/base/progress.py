"""A line now and then from a long job. Lines, not a bar: output goes to logs, from many jobs."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from spoofbench.base.errors import notify

SECONDS_BETWEEN_LINES = 30
Item = TypeVar("Item")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def with_progress(items: Iterable[Item], total: int, what: object) -> Iterator[Item]:
    started = shown = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - shown >= SECONDS_BETWEEN_LINES:
            shown = now
            left = duration((now - started) / done * (total - done))
            notify(f"{what}: {done:,} of {total:,}, about {left} left")
