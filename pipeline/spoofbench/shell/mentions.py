"""The paths and modules that a command's words may name. Most words are not paths."""

# Any word is tried as a path. os.path answers "no" to one that is too long, where pathlib raises.
# ruff: noqa: PTH112, PTH113

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from spoofbench.base.settings import path_of

_STARTS_COMMAND = (";", "&&", "||", "|", "&", "(")
_AFTER_COMPUTED = re.compile(r"(?:.*\$(?:\{.*\})?[^/]*|\))/(.+)")
_PWD = re.compile(r"\$PWD\b|\$\{PWD\}")
# These name installed software or scratch space.
_ENVIRONMENT_KEYS = ("PATH", "LD_LIBRARY_PATH", "CUDA_HOME", "HF_HOME", "TORCH_HOME", "TMPDIR")


class Mentions:
    """Also covers the shell scripts that the command names. Paths start from the run's folder."""

    def __init__(self, command: str | None) -> None:
        self.paths: list[str] = []
        self.redirected: set[str] = set()
        """The absolute targets of `>` and `tee`."""
        self.modules: list[str] = []
        """The modules that it runs, as in `python -m package.module`."""
        self.working_folders = [Path()]
        self.python_path: list[Path] = []
        self._read(command or "")

    def _read(self, command: str) -> None:
        previous, in_tee = ";", False
        for word in _words(command):
            in_tee = word == "tee" or (in_tee and word not in _STARTS_COMMAND)
            key, _, value = word.partition("=")
            if previous.endswith(">") or in_tee:
                self.redirected.update(map(os.path.abspath, self._places(word)))
            elif key == "PYTHONPATH":
                folders = (place for part in value.split(":") for place in self._places(part))
                self.python_path += map(path_of, folders)
            elif re.fullmatch("-[elux]*c", previous) and " " in word:
                self._read(word)
            elif previous in ("cd", "pushd"):
                folders = (place for place in self._places(word) if os.path.isdir(path_of(place)))
                for folder in folders:
                    self.working_folders.append(path_of(folder))
                    if not holds_the_run(folder):
                        self.paths.append(folder)
            elif key not in _ENVIRONMENT_KEYS:
                if re.fullmatch("-[uBOPs]*m", previous):
                    self.modules.append(word)
                parts = word, value, value.rpartition("=")[2]
                for place in (place for part in parts for place in self._places(part)):
                    # A program's name, such as `test` or `.`, does not mean the folder.
                    is_program = previous in _STARTS_COMMAND and not value
                    if not (is_program and os.path.isdir(place)):
                        self._add(place)
                # A computed folder, as in $HERE/a.py or $(dirname $0)/a.py, may be a working one.
                if rest := _AFTER_COMPUTED.fullmatch(previous + word if previous == ")" else word):
                    for place in filterfalse(os.path.isdir, self._places(rest[1])):
                        self._add(place)
            previous = word

    def _places(self, word: str) -> list[str]:
        """The word as a path from each working folder so far, as a `cd` may end with a subshell."""
        if not word:
            return []
        others = (folder / path_of(word) for folder in self.working_folders[1:])
        return [word, *(os.path.normpath(path) for path in others if not word.startswith("~"))]

    def _add(self, name: str) -> None:
        if name in self.paths:
            return
        self.paths.append(name)
        if name.endswith((".sh", ".bash")) and os.path.isfile(script := path_of(name)):
            if script.parent not in self.working_folders:
                self.working_folders.append(script.parent)
            self._read(script.read_text(errors="replace"))


def holds_the_run(name: str) -> bool:
    return Path.cwd().is_relative_to(os.path.realpath(path_of(name)))


def _words(command: str) -> Iterator[str]:
    # shlex treats a line break as a space, so `;` is added to separate the commands.
    lines = command.replace("\\\n", " ").replace("\n", "\n ; ")
    # shlex also starts a comment at a `#` inside a word, as in `$#`, so that one is masked.
    words = shlex.shlex(re.sub(r"(?<=[^\s;])#", "\0", lines), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    # A here-document may leave a quote open.
    with suppress(ValueError):
        for word in words:
            # The shell sets PWD anew. Ours is where the run was started, as with `--directory`.
            known = _PWD.sub(lambda _: str(Path.cwd()), word.replace("\0", "#"))
            yield os.path.expandvars(known)
