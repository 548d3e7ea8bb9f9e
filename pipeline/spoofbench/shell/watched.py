"""The user's own files that a command's outputs depend on, identified by their content."""

# Any word is tried as a path. os.path answers "no" to one that is too long, where pathlib raises.
# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH118

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.settings import path_of
from spoofbench.shell.caller import Caller
from spoofbench.shell.mentions import Mentions, holds_the_run
from spoofbench.shell.python_imports import is_python, local_modules
from spoofbench.shell.python_source import weights_named_in
from spoofbench.store import layout
from spoofbench.store.contents import sha256_of

# Limits for a folder that a command names. A larger one is likelier a corpus than a model.
MOST_FILES, MOST_BYTES = 500, 50_000_000_000
# One of these marks its folder as a venv, a conda environment or a cache.
UNWATCHED_SIGNS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
SYSTEM_FOLDERS = ("/", "/tmp", "/dev", "/dev/shm")


def hash_of(name: str) -> str:
    path = path_of(name)
    return sha256_of(path) if path.exists() else "missing"


def check_files(hashes: Mapping[str, str]) -> None:
    for name, planned in hashes.items():
        if planned != hash_of(name):
            raise SpoofbenchError(f"{name} changed after the run began. Run again.")


def hashes_for(caller: Caller, command: str | None, with_weights: bool = False) -> dict[str, str]:
    """The hashes of `inputs`, the files that the command names, and their modules.

    Weights are a guess, so they must not enter a lock or make stored spoofs be generated again.
    """
    if missing := [name for name in caller.inputs if not path_of(name).exists()]:
        raise SpoofbenchError(
            f"{caller.title} lists the input {examples(missing)}, which does not "
            f"exist. Check the path; a relative one starts from {Path.cwd()}."
        )
    mentions = Mentions(command)
    named = [name for name in _watchable(mentions.paths) if not _is_command_output(caller, name)]
    files = [name for name in (*named, caller.container or "") if os.path.isfile(path_of(name))]
    implied = [
        file
        for folder in named
        if os.path.isdir(path_of(folder))
        for file in _checked_files(caller, folder)
        if os.path.abspath(path_of(file)) not in mentions.redirected
    ]
    scripts = list(filter(is_python, map(path_of, files)))
    folders = mentions.working_folders + mentions.python_path + _own_python_path()
    implied += map(str, local_modules(scripts, mentions.modules, folders))
    if with_weights:
        implied += filter(os.path.isfile, _weights(mentions, [*caller.inputs, *files, *implied]))
    names = {*caller.inputs, *files}
    covered = {path_of(name).resolve() for name in names}
    for name in sorted(implied):
        real = path_of(name).resolve()
        if covered.isdisjoint((real, *real.parents)) and not _is_command_output(caller, name):
            names.add(name)
            covered.add(real)
    return {name: hash_of(name) for name in sorted(names)}


@contextmanager
def stop_if_files_change(
    caller: Caller, command: str | None, hashes: Mapping[str, str]
) -> Iterator[None]:
    """Stop if the files are not the planned ones while the block runs the command.

    A planned file that changes is never treated as the command's output: the user may have edited
    it. Only a file that appeared after planning counts as output.
    """
    check_files(hashes)
    mentions = Mentions(command)
    named = [*_watchable(mentions.paths), *_weights(mentions, hashes)]
    before = _unplanned(named, hashes)
    try:
        yield
    finally:
        for name, state in _unplanned(named, hashes).items():
            if state != before.get(name):
                _remember_written(caller, name, "" if name in before else state)
    try:
        check_files(hashes)
    except SpoofbenchError as error:
        raise SpoofbenchError(
            f"{caller.title}: {error} If the command writes that file itself, move it away "
            "first: what a command creates is not watched."
        ) from None


def _own_python_path() -> list[Path]:
    """The `PYTHONPATH` entries inside the run's folder. The others hold installed packages."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [path for path in map(Path, map(os.path.relpath, entries)) if ".." not in path.parts]


def _weights(mentions: Mentions, watched: Iterable[str]) -> list[str]:
    """The weights that the Python files among the watched ones may load."""
    modules = (file for file in map(path_of, watched) if file.is_file() and is_python(file))
    found = weights_named_in(modules, mentions.working_folders)
    return _watchable(sorted(name for name in found if not _is_in_cache(name)))


def _is_in_cache(name: str) -> bool:
    path = Path(os.path.relpath(name))
    marked = map(str, filter(_has_unwatched_sign, path.parents))
    return "cache" in str(path).lower() or not all(map(holds_the_run, marked))


def _has_unwatched_sign(folder: Path) -> bool:
    return any(os.path.exists(folder / sign) for sign in UNWATCHED_SIGNS)


def _watchable(names: list[str]) -> list[str]:
    return [name for name in names if not _is_never_watched(name)]


def _is_never_watched(name: str) -> bool:
    """Logs, environments, caches, and what the run itself writes, other than trained models."""
    path = Path(os.path.relpath(path_of(name)))
    if path.suffix == ".log" or path in (layout.RESULTS, layout.MANIFESTS, Path("logs")):
        return True
    if path.is_relative_to(layout.MANIFESTS):
        return path.name.endswith((".parquet", ".lock.json"))
    if path.is_relative_to(layout.RESULTS) and os.path.isdir(layout.work(path.parts[1])):
        return path.parts[2:3] != ("models",)
    is_system = os.path.abspath(path) in (*SYSTEM_FOLDERS, tempfile.gettempdir())
    return is_system or _has_unwatched_sign(path)


def _files_in(folder: str) -> list[str]:
    """The list stops one file past the limit, so that a whole corpus is never walked."""

    def is_watched(parent: str, name: str) -> bool:
        is_hidden = name.startswith(".") or name == "__pycache__"
        return not (is_hidden or _is_never_watched(os.path.join(parent, name)))

    def walk() -> Iterator[str]:
        seen = set()
        for parent, folders, files in os.walk(path_of(folder), followlinks=True):
            # Links may lead in a circle.
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if is_watched(parent, name))
            inside = os.path.join(folder, os.path.relpath(parent, path_of(folder)))
            names = (name for name in sorted(files) if is_watched(parent, name))
            yield from (os.path.normpath(os.path.join(inside, name)) for name in names)

    return list(islice((name for name in walk() if path_of(name).is_file()), MOST_FILES + 1))


def _checked_files(caller: Caller, folder: str) -> list[str]:
    """The folder's files. A folder too large to watch gives none, and must be in `inputs`."""
    if holds_the_run(folder):
        cause = "holds the run's own results. List in 'inputs' the files that it reads there"
    else:
        files = _files_in(folder)
        size = sum(path_of(file).stat().st_size for file in files)
        if len(files) <= MOST_FILES and size <= MOST_BYTES:
            return files
        cause = (
            f"holds over {MOST_FILES} files or {MOST_BYTES // 10**9} GB. List in 'inputs' the "
            "folder, or the files in it that decide the output. If none does, as in a cache, put "
            "an empty file named CACHEDIR.TAG in it"
        )
    real, listed = path_of(folder).resolve(), (path_of(name).resolve() for name in caller.inputs)
    if any(path.is_relative_to(real) or real.is_relative_to(path) for path in listed):
        return []
    raise SpoofbenchError(
        f"{caller.title} names the folder '{folder}', which cannot be watched for changes: it "
        f"{cause}."
    )


def _unplanned(named: list[str], hashes: Mapping[str, str]) -> dict[str, str]:
    """The state of each named file or folder that exists and that the plan does not watch."""
    planned = {path_of(name).resolve() for name in hashes}
    names = []
    for name in named:
        if os.path.exists(path_of(name)) and not holds_the_run(name):
            files = _files_in(name)
            is_partly_planned = any(path_of(file).resolve() in planned for file in files)
            names += files if is_partly_planned else [name]
    states = {name: _state(name) for name in names if path_of(name).resolve() not in planned}
    return {name: state for name, state in states.items() if state}


def _state(name: str) -> str:
    """A cheap digest of names, sizes and times. It is empty where there is no file."""
    files = [name] if os.path.isfile(path_of(name)) else _files_in(name)
    try:
        found = [(file, path_of(file).stat()) for file in files]
    except FileNotFoundError:
        return "changing"
    seen = [(file, status.st_size, status.st_mtime_ns) for file, status in found]
    return seeds.digest(seen) if seen else ""


def _written_marker(caller: Caller, name: str) -> Path:
    return layout.STATE / "written" / caller.name / hashlib.sha256(os.fsencode(name)).hexdigest()


def _remember_written(caller: Caller, name: str, state: str) -> None:
    """`state` is the `_state` that the command left, or empty if it keeps changing the file."""
    marker = _written_marker(caller, name)
    if not marker.exists():
        notify(f"{caller.title} wrote {name}, which is therefore not watched as its input.")
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_text(state)


def _is_command_output(caller: Caller, name: str) -> bool:
    """Whether the command wrote it. A file written once is watched again if it changes."""
    marker = _written_marker(caller, name)
    return marker.exists() and (not (state := marker.read_text()) or state == _state(name))
