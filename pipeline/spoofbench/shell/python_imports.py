"""The user's own Python modules that a script imports, found without running it."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from spoofbench.shell.python_source import nodes_of, parts_of, possible_folders, texts_in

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
        nodes = {file: nodes_of(file) for file in unread}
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
                wanted.update(texts_in(parts_of(node, nodes[file])))
            elif _extends_path(node):
                roots.update(possible_folders(parts_of(node, nodes[file]), file, folders))
    return found - set(scripts)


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


def _extends_path(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=name) | ast.AugAssign(target=name) | ast.Assign(targets=[name]):
            return bool(_EXTENDS_PATH.fullmatch(ast.unparse(name)))
    return False
