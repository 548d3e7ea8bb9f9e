"""`callable:` a Python object in the process that called `spoofbench.evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError
from spoofbench.detectors.callables.detector import CallableDetector
from spoofbench.detectors.scorer import ScoringJob

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from spoofbench.detectors.callables.scoring import Ask, Call

# The connection to the caller. Only the process that `evaluate` starts has one.
CALLER: ContextVar[Connection | None] = ContextVar("caller", default=None)


class InCaller(CallableDetector):
    key = "callable"
    incidental = CallableDetector.incidental | {"callable"}
    unread = frozenset({"timeout_seconds", "resources"})

    callable: str = Field(description="Written by `spoofbench.evaluate`: the callable's own name.")
    version: str = Field(description="The version that it was given, or else a random one.")

    @property
    def hardware(self) -> str:
        from spoofbench.detectors.timing import processor

        return f"{processor()}, with whatever threads and GPUs the caller gave it"

    def described(self) -> dict[str, str]:
        return {"version": self.version} | super().described()

    @contextmanager
    def connected(self, job: ScoringJob) -> Iterator[Ask]:
        from spoofbench.detectors.callables import serving

        if not (caller := CALLER.get()):
            raise SpoofbenchError(
                f"{self.title} is a callable, which only spoofbench.evaluate can reach. Call that "
                "again, or load the model from a file, as in 'python: my_model.py:load'."
            )

        def ask(calls: list[Call]) -> Iterator[dict[str, Any]]:
            requests = [call.request | {"bytes": len(call.samples)} for call in calls]
            serving.send(caller, detector=self.name, requests=requests)
            caller.send_bytes(b"".join(call.samples for call in calls))
            for call, answer in zip(calls, serving.receive(caller)["answers"], strict=True):
                if "error" in answer:
                    raise SpoofbenchError(f"{self.title} failed on {call.what}: {answer['error']}")
                yield answer

        yield ask
