"""Redacts commands, paths and URLs in files that people share.

Any argument of a command may be a secret, and so may a URL. An absolute path reveals a user and a
project. A digest replaces what is left out, so that a change is still visible.
"""

import hashlib
import os
import re
import shlex
from itertools import dropwhile, pairwise
from pathlib import PurePath
from typing import Any

COMMAND_KEYS = ("command", "train", "run")
# Any text in these blocks may be a secret, whatever its key.
PRIVATE_BLOCKS = ("arguments", "headers", "fields")
DIGEST_DIGITS = 12
_ASSIGNMENT = re.compile(r"\w+=[^(`]*")
_PROGRAM = re.compile(r"(?:[^=:(`]*/)?([\w.+-]+)")
_SCRIPT = re.compile(r"(?:[^=:(`]*/)?([\w.+-]+\.(?:py|sh|R|jl|js|pl|rb|m))")
_ADDRESS = re.compile(r"([A-Za-z][\w+.-]*://)([^\s/?#]*)\S*")
# In a bundle, a step's or generator's command is its redacted form plus the required placeholders.
_PLACEHOLDERS = " {manifest} {out}"
_STAND_IN = re.compile(r"((?:[\w.+-]+ ){0,2}\(sha256:[0-9a-f]{12}\))" + re.escape(_PLACEHOLDERS))
_PATH_START = re.compile(r"""(?<![^\s'"(\[=])(?:~[\w.-]*)?/(?=[^\s/])""")


def shown_command(command: str) -> str:
    """Reduce a command to the names of its program and its script, and a digest."""
    if already := _STAND_IN.fullmatch(command):
        return already[1]
    try:
        words = list(dropwhile(_ASSIGNMENT.fullmatch, shlex.split(command, comments=True)))
    except ValueError:
        words = command.split()[:1]
    names = []
    if words and (program := _PROGRAM.fullmatch(words[0])):
        # What follows an option may be its value.
        plain = (word for before, word in pairwise(words) if not before.startswith("-"))
        scripts = [script[1] for script in map(_SCRIPT.fullmatch, plain) if script]
        names = [program[1], *scripts[:1]]
    return " ".join([*names, _digest(command)])


def stand_in(command: str) -> str:
    """A dummy command that passes validation and is shown like the real one. It cannot run."""
    return shown_command(command) + _PLACEHOLDERS


def shown_setting(key: str, value: Any) -> Any:
    """Redact the value of a config key, which may be a whole block."""
    block = key if key in PRIVATE_BLOCKS else ""
    if isinstance(value, dict):
        return {shown_setting("", k): shown_setting(block or k, v) for k, v in value.items()}
    if isinstance(value, list):
        return [shown_setting(block, each) for each in value]
    if not isinstance(value, str):
        return value
    if block:
        return _digest(value)
    if key in COMMAND_KEYS:
        return shown_command(value)
    if address := _ADDRESS.match(value):
        return f"{_host(address)} {_digest(value)}"
    if value.startswith(("/", "~")):
        return f".../{PurePath(value).name} {_digest(value)}"
    return value


def shown_notes(notes: Any) -> Any:
    """Shorten paths to file names and URLs to hosts, in text or in lists and dicts of text."""
    if isinstance(notes, dict):
        return {key: shown_notes(each) for key, each in notes.items()}
    if isinstance(notes, list):
        return list(map(shown_notes, notes))
    if not isinstance(notes, str) or "/" not in notes:
        return notes
    text = _ADDRESS.sub(_host, notes)
    while start := _PATH_START.search(text):
        text = f"{text[: start.start()]}.../{_after_folders(text[start.start() :])}"
    return text


def _after_folders(text: str) -> str:
    """Drop the folders of the path that starts `text`. One with a space must exist on disk."""
    end = 0
    for slash in re.finditer("/", text):
        has_space = re.search(r"\s", text[end : slash.start()])
        if has_space and not os.path.isdir(os.path.expanduser(text[: slash.start()])):  # noqa: PTH111, PTH112
            break
        end = slash.end()
    return text[end:]


def _host(address: re.Match[str]) -> str:
    # A password may contain any character, so the host cannot be found safely after one.
    return f"{address[1]}..." if "@" in address[0] else f"{address[1]}{address[2]}/..."


def _digest(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
    return f"(sha256:{digest[:DIGEST_DIGITS]})"
