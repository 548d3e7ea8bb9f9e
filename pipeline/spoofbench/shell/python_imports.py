"""The user's own Python modules that a script imports, found without running it."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from spoofbench.base.settings import path_of

_IMPORT = re.compile(rb"^[ \t]*((?:from \S+ )?import (?:\([^)]*\)|.*))", re.MULTILINE)
_EXTENDS_PATH = re.compile(r"sys\.path(\.insert|\.append|\.extend|\[.*\])?|site\.addsitedir")
_IMPORTS_BY_NAME = ("importlib.import_module", "import_module", "__import__")


def is_python(file: Path) -> bool:
    if file.suffix or not os.access(file, os.R_OK):
        return file.suffix == ".py"
    with file.open("rb") as opened:
        return bool(re.match(rb"#!.*python", opened.readline(200)))


def local_modules(scripts: list[Path], modules: list[str], folders: list[Path]) -> set[Path]:
    """The files of `modules`, and all that these and `scripts` import, however indirectly.

    Only `folders` and the scripts' own are searched, so installed packages are left out.
    """
    beside = (script.resolve() if script.is_symlink() else script for script in scripts)
    roots = {*folders, *(root for script in beside for root in _roots_of(script.parent))}
    wanted, read = {f"{module}.__main__" for module in modules}, set[Path]()
    found = set(scripts)
    while unread := (found := found | set(_files_of(wanted, roots))) - read:
        read |= unread
        nodes = {file: _nodes(file) for file in unread}
        for file, node in ((each, part) for each in unread for part in nodes[each]):
            if isinstance(node, ast.Import):
                wanted.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
                if node.level:
                    package = file.parent.joinpath(*[".."] * (node.level - 1))
                    found.update(_files_of([*names, "__init__"], [package]))
                else:
                    wanted.update(names)
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in _IMPORTS_BY_NAME:
                wanted.update(_texts(_parts(node, nodes[file])))
            elif _extends_path(node):
                roots.update(_possible_folders(_parts(node, nodes[file]), file, folders))
    return found - set(scripts)


def _possible_folders(parts: list[ast.AST], file: Path, working: list[Path]) -> set[Path]:
    """The folders that an expression in `file` may mean, judging by its strings and `parent`s."""
    height = max(sum(map(_steps_up, parts)), 2)
    found = {*working, *(file.parent / ("../" * steps) for steps in range(height))}
    # Any string may be no part of the path, as the first is in `getenv("REPO", "repo")`.
    for text in _texts(parts):
        ends = path_of(text), Path(text.lstrip("/"))
        paths = (os.path.normpath(start / end) for start, end in product(found, ends))
        found |= set(map(Path, filter(os.path.isdir, paths)))
    return found


def _steps_up(node: ast.AST) -> int:
    match node:
        case ast.Attribute(attr="parent" | "dirname") | ast.Name(id="dirname"):
            return 1
        case ast.Subscript(ast.Attribute(attr="parents"), ast.Constant(int(index))):
            return index + 1
    return 0


def _roots_of(folder: Path) -> list[Path]:
    """A script's folder, and the one that holds its package, as `src` does for `src/net/a.py`."""
    outside = (each for each in (folder, *folder.parents) if not (each / "__init__.py").exists())
    return [folder, next(outside, folder)]


def _files_of(modules: Iterable[str], roots: Iterable[Path]) -> Iterator[Path]:
    """The files that importing these modules runs. Importing `a.b` also runs `a/__init__.py`."""
    for module, root in product(modules, roots):
        parts = module.split(".")
        for depth in range(1, len(parts) + 1):
            stem = os.path.normpath(root.joinpath(*parts[:depth]))
            files = filter(os.path.isfile, (f"{stem}.py", f"{stem}/__init__.py"))
            yield from (Path(file) for file in files if "site-packages" not in file)


def _nodes(file: Path) -> list[ast.AST]:
    source = file.read_bytes()
    # The script's Python may be newer than ours. Its import lines can still be read.
    return _parsed(source) or [node for line in _IMPORT.findall(source) for node in _parsed(line)]


def _parsed(source: bytes) -> list[ast.AST]:
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return list(ast.walk(ast.parse(source)))
    return []


def _extends_path(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=name) | ast.AugAssign(target=name) | ast.Assign(targets=[name]):
            return bool(_EXTENDS_PATH.fullmatch(ast.unparse(name)))
    return False


def _parts(code: ast.AST, in_file: list[ast.AST]) -> list[ast.AST]:
    """The nodes of `code` from left to right. A variable is followed by its values in the file."""
    seen = set[str]()

    def walk(node: ast.AST) -> Iterator[ast.AST]:
        yield node
        children = ast.iter_child_nodes(node)
        if isinstance(node, ast.Name) and node.id not in seen:
            seen.add(node.id)
            children = _values_of(node.id, in_file)
        for child in children:
            yield from walk(child)

    return list(walk(code))


def _values_of(variable: str, nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        match node:
            case (
                ast.Assign([ast.Name(name)], value)
                | ast.AnnAssign(ast.Name(name), _, ast.expr() as value)
                | ast.For(ast.Name(name), value)
            ) if name == variable:
                yield value


def _texts(nodes: list[ast.AST]) -> list[str]:
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
