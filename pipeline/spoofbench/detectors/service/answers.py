"""Every answer that a service has given in this folder, by the SHA-256 of the samples sent.

Each process appends to a file of its own: one line per answer, with the digest and then JSON.
"""

import json
import os
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, naming_file
from spoofbench.store import kept_scores

# No detector's name starts with an underscore.
FOLDER = kept_scores.FOLDER / "_answers"
RESERVED_BYTES = 64_000


@dataclass(frozen=True)
class Answer:
    status: int
    body: str
    """The response text, with the secrets masked."""
    seconds: float
    time: str
    """When the answer arrived, in UTC."""


class Answers:
    def __init__(self, question: Any) -> None:
        self.folder = FOLDER / seeds.digest(question)[:16]

    def find(self, digests: Collection[str]) -> Iterator[tuple[str, Answer]]:
        """A clip has several answers if it was sent again after an error."""
        for path in sorted(self.folder.glob("*.txt")) if digests else []:
            with path.open(encoding="ascii", errors="replace") as lines:
                for number, line in enumerate(lines, 1):
                    digest, _, stored = line.partition(" ")
                    # A line without a newline was cut short when its process was killed.
                    if digest in digests and line.endswith("\n"):
                        try:
                            yield digest, Answer(**json.loads(stored))
                        except (ValueError, TypeError):
                            raise SpoofbenchError(
                                f"{path}, line {number} is damaged. Restore the file, or delete "
                                "that line to send its clip again."
                            ) from None

    @contextmanager
    def adding(self) -> Iterator[Callable[[str, Callable[[], Answer]], Answer]]:
        """Yield a function that takes a clip's digest and a call, makes the call and stores it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path, end = self.folder / f"{secrets.token_hex(8)}.txt", 0

        def write_at(position: int, data: bytes) -> None:
            with naming_file(path), path.open("r+b") as file:
                file.seek(position)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())

        def add(digest: str, call: Callable[[], Answer]) -> Answer:
            nonlocal end
            # Reserve disk space first, so that a full disk stops the run before a paid call.
            size = path.stat().st_size
            write_at(size, b" " * (end + RESERVED_BYTES - size))
            answer = call()
            line = f"{digest} {json.dumps(vars(answer))}\n".encode()
            write_at(end, line)
            end += len(line)
            return answer

        path.touch()
        try:
            yield add
        finally:
            os.truncate(path, end)
