"""A line now and then from a long job. Lines, not a bar: output goes to logs, from many jobs."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from spoofbench.base.errors import notify

SECONDS_BETWEEN_LINES = 30
Item = TypeVar("Item")


def with_progress(items: Iterable[Item], total: int, what: object) -> Iterator[Item]:
    started = shown = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - shown >= SECONDS_BETWEEN_LINES:
            shown = now
            minutes_left = (now - started) / done * (total - done) / 60
            notify(f"{what}: {done:,} of {total:,}, about {minutes_left:.0f} min left")
