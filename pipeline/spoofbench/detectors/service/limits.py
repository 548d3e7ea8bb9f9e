"""Enforce `per_minute` and `max_calls` across all jobs, which share a file under a lock."""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.services import Endpoint
from spoofbench.detectors.service.answers import FOLDER
from spoofbench.store import storage

CALLS = FOLDER / "calls.json"
# Calls do not arrive quite as evenly as they are sent.
SPACING_MARGIN = 1.02


@dataclass
class _Calls:
    made: dict[str, int] = field(default_factory=dict)
    """The number of calls that each detector has made."""
    last: dict[str, float] = field(default_factory=dict)
    """The Unix time of the latest call to each host."""
    paused_until: dict[str, float] = field(default_factory=dict)
    """The Unix time until which each host must not be called."""


def _read() -> _Calls:
    try:
        return _Calls(**json.loads(CALLS.read_text()))
    except FileNotFoundError:
        return _Calls()
    except (ValueError, TypeError):
        raise SpoofbenchError(
            f"{CALLS} is damaged. Delete it; 'max_calls' then counts from 0."
        ) from None


@contextmanager
def _changing() -> Iterator[_Calls]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with CALLS.with_suffix(".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield (calls := _read())
        storage.write_text(CALLS, json.dumps(asdict(calls)))


@dataclass(frozen=True)
class Limits:
    detector: str
    endpoint: Endpoint

    @property
    def calls_made(self) -> int:
        return _read().made.get(self.detector, 0)

    @property
    def has_called_host(self) -> bool:
        return self.endpoint.origin in _read().last

    @property
    def seconds_between_calls(self) -> float:
        per_minute = self.endpoint.per_minute
        return SPACING_MARGIN * 60 / per_minute if per_minute else 0

    def take_turn(self) -> None:
        """Wait until a call is allowed, and count it first, so that it counts even after a kill."""
        while wait := self._try_to_take_turn():
            time.sleep(wait)

    def _try_to_take_turn(self) -> float:
        host, most = self.endpoint.origin, self.endpoint.max_calls
        with _changing() as calls:
            made, now = calls.made.get(self.detector, 0), time.time()
            if most and made >= most:
                raise SpoofbenchError(
                    f"Detector '{self.detector}' has made {made:,} calls in this folder, and "
                    f"'max_calls' is {most:,}. Raise it to go on; 'spoofbench plan' says how many "
                    "calls are left to make."
                )
            # The clock may have been set back.
            last = calls.last[host] = min(calls.last.get(host, 0), now)
            ready = max(last + self.seconds_between_calls, calls.paused_until.get(host, 0))
            if ready <= now:
                calls.made[self.detector], calls.last[host] = made + 1, now
        return max(ready - now, 0)

    def pause(self, seconds: float) -> None:
        """Hold back every job that calls this host."""
        host = self.endpoint.origin
        with _changing() as calls:
            calls.paused_until[host] = max(calls.paused_until.get(host, 0), time.time() + seconds)
