"""Resolve the paths in a table to files on this machine."""

import re
from os.path import exists
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import path_of
from spoofbench.store.table_names import common_folder, unicode_forms

# Paths stay text here, because pathlib would take seconds for 600,000 rows.
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
FILES_TRIED = 20


def locate_all(typed_paths: list[str], table: Path, root: str | None) -> list[str]:
    if root is None:
        return [_locate(str(table.parent), typed) for typed in typed_paths]
    folder = _root_folder(root, table)
    absolute = [typed.replace("\\", "/") for typed in typed_paths if _ABSOLUTE.match(typed)]
    start = _replaced_length(absolute, folder)
    return [
        _locate(folder, typed[start:] if _ABSOLUTE.match(typed) else typed) for typed in typed_paths
    ]


def locate_from_above(typed: list[str], manifest: Path, root: str | None) -> list[str]:
    """Resolve paths that start from where another tool ran, usually above the manifest."""
    relative = [path for path in typed if not path.startswith(("/", "~"))]
    if root or not relative:
        return locate_all(typed, manifest, root)
    tried = relative[:: max(len(relative) // FILES_TRIED, 1)]
    beside = manifest if manifest.is_dir() else manifest.parent
    fitting = {
        folder.resolve(): folder
        for folder in (*beside.parents, beside, Path())
        if any((folder / path).is_file() for path in tried)
    }
    if len({(folder / tried[0]).resolve() for folder in fitting}) > 1:
        raise SpoofbenchError(
            f"{manifest}: its paths lead to files from each of {examples(fitting)}. Name the "
            "right folder as the corpus's 'root'."
        )
    return locate_all(typed, next(iter(fitting.values()), beside) / manifest.name, None)


def _root_folder(root: str, table: Path) -> str:
    for folder in (path_of(root), table.parent / root):
        if folder.is_dir():
            return str(folder)
    raise SpoofbenchError(
        f"The 'root' {root} is not a folder, in {Path.cwd()} or beside {table}. Name the folder "
        "that the table's paths start from."
    )


def _replaced_length(paths: list[str], folder: str) -> int:
    """How many leading characters of another machine's absolute paths `folder` replaces."""
    common, tried = common_folder(paths), paths[:: max(len(paths) // FILES_TRIED, 1)]
    starts = [slash.end() for slash in re.finditer("/", common)]
    found = (at for at in starts if any(exists(f"{folder}/{path[at:]}") for path in tried))  # noqa: PTH110
    return next(found, len(common))


def _locate(folder: str, typed: str) -> str:
    typed = str(path_of(typed)) if typed.startswith("~/") else typed
    path = typed if typed.startswith("/") else f"{folder}/{typed}"
    if not typed.isascii():
        forms = (path.removesuffix(typed) + form for form in unicode_forms(typed))
        path = next((form for form in forms if Path(form.replace("\\", "/")).exists()), path)
    written_on_windows = "\\" in typed and not Path(path).exists()
    return path.replace("\\", "/") if written_on_windows else path
