"""The user's own files that a command's outputs depend on, known by their content."""

import hashlib
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os.path import expandvars
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.shell.caller import Caller
from spoofbench.store import layout
from spoofbench.store.contents import sha256_of

OUR_FOLDERS = (layout.RESULTS, layout.MANIFESTS, Path("logs"))
# A file of these kinds that changes while the command runs is taken for the command's own log.
LOG_SUFFIXES = ("", ".log", ".txt", ".csv", ".tsv", ".jsonl", ".out", ".err")


def hash_of(name: str) -> str:
    path = Path(name).expanduser()
    return sha256_of(path) if path.exists() else "missing"


def check_files(hashes: Mapping[str, str]) -> None:
    for name, planned in hashes.items():
        if planned != hash_of(name):
            raise SpoofbenchError(f"{name} changed after the run began. Run again.")


def _is_file(name: str) -> bool:
    with suppress(OSError, ValueError, RuntimeError):
        return Path(name).expanduser().is_file()
    return False


def _words(command: str) -> Iterator[str]:
    """What may name a file that the command reads, as in `model.pt` or `--weights=model.pt`."""
    tokens = shlex.shlex(command, posix=True, punctuation_chars=True)
    tokens.whitespace_split = True
    previous = ""
    # A here-document may leave a quote open.
    with suppress(ValueError):
        for token in tokens:
            if not previous.endswith(">"):
                yield from map(expandvars, (token, token.partition("=")[2]))
            previous = token


def _written_marker(caller: Caller, name: str) -> Path:
    return layout.STATE / "written" / caller.name / hashlib.sha256(name.encode()).hexdigest()


def _named(caller: Caller, command: str | None) -> list[str]:
    return [
        word
        for word in (*_words(command or ""), caller.container)
        if word
        and not any(Path(word).is_relative_to(folder) for folder in OUR_FOLDERS)
        and not _written_marker(caller, word).exists()
    ]


def hashes_for(caller: Caller, command: str | None) -> dict[str, str]:
    """Of the caller's `inputs`, and of the existing files that the command names."""
    if missing := [name for name in caller.inputs if not Path(name).expanduser().exists()]:
        raise SpoofbenchError(
            f"{caller.title} lists the input {examples(missing)}, which does not "
            f"exist. Check the path; a relative one starts from {Path.cwd()}."
        )
    names = {*caller.inputs, *filter(_is_file, _named(caller, command))}
    return {name: hash_of(name) for name in sorted(names)}


@contextmanager
def holding(caller: Caller, command: str | None, hashes: Mapping[str, str]) -> Iterator[None]:
    """Stop if the files are not the planned ones while the block runs the command."""
    unlisted = set(_named(caller, command)) - set(caller.inputs)
    check_files({name: hashes[name] for name in caller.inputs})
    before = {name: hash_of(name) for name in unlisted if _is_file(name)}
    yield
    for name in filter(_is_file, unlisted):
        is_log = Path(name).suffix in LOG_SUFFIXES and before.get(name) != hash_of(name)
        if name not in before or is_log:
            notify(
                f"{caller.title} writes {name}, so changes to it rescore nothing. "
                "If they should, list it in 'inputs'."
            )
            marker = _written_marker(caller, name)
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
    watched = {*caller.inputs, *_named(caller, command)}
    check_files({name: planned for name, planned in hashes.items() if name in watched})
