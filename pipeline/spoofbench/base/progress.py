"""Progress lines for long jobs. A bar would not work, since many jobs write to logs at once."""

from collections.abc import Iterable, Iterator
from threading import RLock
from typing import Any, TypeVar

from spoofbench.base.errors import notify

SECONDS_BETWEEN_LINES = 30
Item = TypeVar("Item")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class _Lines:
    """A file for tqdm that gives each update a line of its own."""

    def write(self, text: str) -> None:
        if line := text.strip():
            notify(line)


def meter(what: object, line: str, **options: Any) -> Any:
    """A tqdm meter. `line` is its `bar_format`, which follows `what`."""
    from tqdm import tqdm

    # Jobs fork, so tqdm must not start its monitor thread or make a lock between processes.
    quiet: Any = type("Meter", (tqdm,), {"monitor_interval": 0, "_lock": RLock()})
    return quiet(
        desc=str(what),
        bar_format="{desc}: " + line,
        file=_Lines(),
        position=0,
        leave=False,
        delay=SECONDS_BETWEEN_LINES,
        mininterval=SECONDS_BETWEEN_LINES,
        miniters=1,
        smoothing=0,
        **options,
    )


def with_progress(items: Iterable[Item], total: int, what: object) -> Iterator[Item]:
    line = f"{{n:,}} of {total:,}, about {{remaining}} left"
    yield from meter(what, line, iterable=items, total=total)
