"""The paths that a Python file's expressions may name, found without running it."""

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
WEIGHT_SUFFIXES = (
    *(".pt", ".pth", ".pth.tar", ".ckpt", ".safetensors", ".bin", ".model", ".onnx", ".nemo"),
    *(".h5", ".keras", ".tflite", ".pkl", ".pickle", ".joblib", ".npz", ".npy"),
)
_SAVES = ("save", "savez", "savez_compressed", "dump", "to_pickle", "tofile")
_MAKES_PATH = ("Path", "join", "dirname", "str")


def weights_named_in(modules: Iterable[Path], working: list[Path]) -> set[str]:
    """The files of weights that these modules may open by themselves. Most do not exist."""
    found = set[str]()
    for file in modules:
        nodes = nodes_of(file)
        texts = ((node, text) for node in nodes for text in texts_in([node]))
        names = {node: text for node, text in texts if text.endswith(WEIGHT_SUFFIXES)}
        if not names:
            continue
        for output in (part for node in nodes for part in _saved_to(node)):
            names.pop(output, None)
        for node in nodes:
            is_path = isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp | ast.Call)
            if is_path and not names.keys().isdisjoint(ast.walk(node)):
                parts = parts_of(node, nodes)
                starts = possible_folders(parts, file, working)
                found.update(*(_joined(starts, names[part]) for part in parts if part in names))
    return found


def _saved_to(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of the path that a call writes to, as in `np.save("scores.npy", scores)`."""
    if isinstance(node, ast.Call) and (_called(node) in _SAVES or "wb" in texts_in(node.args)):
        for parts in (list(ast.walk(argument)) for argument in node.args):
            # Any other call may load the weights that it names.
            if all(_called(each) in _MAKES_PATH for each in parts if isinstance(each, ast.Call)):
                yield from parts


def _called(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _joined(starts: set[Path], text: str) -> set[str]:
    """The text as a path from each folder. A leading slash may follow one, as in f"{HERE}/a"."""
    ends = path_of(text), Path(text.lstrip("/"))
    return {os.path.normpath(start / end) for start, end in product(starts, ends)}


def possible_folders(parts: list[ast.AST], file: Path, working: list[Path]) -> set[Path]:
    """The folders that an expression in `file` may mean, judging by its strings and `parent`s."""
    height = max(sum(map(_steps_up, parts)), 2)
    found = {*working, *(file.parent / ("../" * steps) for steps in range(height))}
    # Any string may be no part of the path, as the first is in `getenv("REPO", "repo")`.
    for text in texts_in(parts):
        found |= set(map(Path, filter(os.path.isdir, _joined(found, text))))
    return found


def _steps_up(node: ast.AST) -> int:
    match node:
        case ast.Attribute(attr="parent" | "dirname") | ast.Name(id="dirname"):
            return 1
        case ast.Subscript(ast.Attribute(attr="parents"), ast.Constant(int(index))):
            return index + 1
    return 0


def nodes_of(file: Path) -> list[ast.AST]:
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


def parts_of(code: ast.AST, in_file: list[ast.AST]) -> list[ast.AST]:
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


def texts_in(nodes: Iterable[ast.AST]) -> list[str]:
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
