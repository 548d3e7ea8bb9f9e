"""`python:` a function in a file of the user's, which returns a callable."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.redaction import shown_setting
from spoofbench.base.settings import PathText, path_of
from spoofbench.detectors.callables.detector import LoadedDetector


class PythonFile(LoadedDetector):
    key = "python"

    python: PathText = Field(
        description="`file.py:load`, where `load()` returns a callable of (samples, sample_rate)."
    )
    arguments: dict[str, JsonValue] = Field(
        {}, description="Keyword arguments of `load`. Files that they name are watched."
    )

    def check(self) -> None:
        if not re.fullmatch(r".+\.py:[^\W\d]\w*", self.python):
            raise ValueError(
                f"'python' is a file and its function that loads the model, as in "
                f"'my_model.py:load', not '{self.python}'. An environment's Python is its "
                "'interpreter'."
            )
        super().check()

    @property
    def file(self) -> Path:
        return path_of(self.python.rpartition(":")[0])

    def described(self) -> dict[str, str]:
        shown = shown_setting("arguments", self.arguments)
        return ({"arguments": json.dumps(shown)} if shown else {}) | super().described()

    def user_files(self) -> dict[str, str]:
        if not self.file.is_file():
            raise SpoofbenchError(
                f"{self.title}: {self.file} does not exist. Correct 'python'; a relative path "
                f"starts from {Path.cwd()}."
            )
        return super().user_files()

    @property
    def watched_command(self) -> str:
        return shlex.join(["python", str(self.file), *_texts(self.arguments)])

    def loader(self, scratch: Path) -> tuple[Path, str, dict[str, Any]]:
        return self.file, self.python.rpartition(":")[2], self.arguments


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, str):
        yield value
