"""Turning the arguments of `evaluate` into the blocks of a config."""

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from pydantic import TypeAdapter, ValidationError

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import Name, path_of
from spoofbench.config import own_clips
from spoofbench.config.messages import explain

LONE_NAME = "model"
# Keys that hold paths. These are made absolute, since the run works in another folder.
PATH_KEYS = frozenset(
    {"path", "root", "mailabs", "voices", "asv_scores", "inputs"}
    | {"python", "onnx", "file", "scores", "frames"}
)
PATH_OR_NAME_KEYS = frozenset({"hf", "piper", "conda", "container", "interpreter"})
# The user chooses the keys inside these blocks, so none of them marks a path.
FREE_BLOCKS = frozenset({"columns", "where", "labels", "arguments", "http"})


def detectors(model: Any, shared: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The detectors' blocks, and the callables by name."""
    named = model if isinstance(model, Mapping) else {shared.get("name") or LONE_NAME: model}
    if not named:
        raise SpoofbenchError("There is no model to evaluate. Give a callable, or a dict of them.")
    blocks, callables = [], {}
    for name, given in named.items():
        block = dict(given) if isinstance(given, Mapping) else {"callable": given}
        if "callable" in block:
            if not callable(function := block["callable"]):
                raise SpoofbenchError(
                    f"'{name}' is {function!r:.80}, which cannot be called. Give a function of "
                    "(samples, sample_rate) as the first argument, and the clips as the second."
                )
            callables[str(name)] = function
            block = {key: value for key, value in (shared | block).items() if value is not None}
            block["callable"] = getattr(function, "__qualname__", type(function).__qualname__)
            if "version" not in block:
                # No later call can use these scores.
                block |= {"version": f"unknown-{secrets.token_hex(8)}", "keep_scores": False}
        blocks.append({**block, "name": str(name)})
    if not callables and (unused := [key for key in shared if shared[key] is not None]):
        raise SpoofbenchError(
            f"The keywords {examples(unused)} apply only to callables, and there is none. Put "
            "them in each detector's block."
        )
    return blocks, callables


def benchmark(clips: Any, conditions: Any) -> dict[str, Any]:
    """The benchmark's block. If `corpus` has no `kind`, the child process completes it."""
    if isinstance(clips, pd.DataFrame):
        # A lock ties a benchmark's name to its clips, so each frame gets its own name.
        name = f"clips_{seeds.digest(table_text(clips))[:8]}"
        corpus = {"kind": "table", "root": str(Path.cwd())}
        block: dict[str, Any] = {"name": name, "corpus": corpus}
    elif isinstance(clips, Mapping):
        block = {"name": "clips", **clips}
        try:
            block["name"] = TypeAdapter(Name).validate_python(str(block["name"]))
        except ValidationError as error:
            raise SpoofbenchError(" ".join(explain(error))) from None
    elif isinstance(clips, str | os.PathLike):
        path = path_of(clips).absolute()
        if not (clips and path.exists()):
            raise SpoofbenchError(f"The clips '{clips}' do not exist. Name a folder or a table.")
        block = {"name": own_clips.benchmark_name(path), "corpus": {"path": str(path)}}
    else:
        raise SpoofbenchError(
            f"The clips are a {type(clips).__name__}. Give a folder, a table, a data frame with "
            "the columns path and label, or a benchmark's block as a dict."
        )
    if conditions is None:
        return {"conditions": yaml.safe_load(own_clips.CONDITIONS)} | block
    if "conditions" in block:
        raise SpoofbenchError("Give 'conditions' as an argument or in the benchmark, not in both.")
    return block | {"conditions": conditions}


def table_text(clips: pd.DataFrame) -> str:
    """The frame as CSV. A named level of its index is a column, unless one has that name."""
    levels = [name for name in clips.index.names if name and name not in clips.columns]
    return clips.reset_index(levels).to_csv(index=False, lineterminator="\n")


def as_plain(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config as plain JSON values, with absolute paths."""
    return _with_absolute_paths(json.loads(json.dumps(config, default=_plain)), "")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping | range):
        return list(value) if isinstance(value, range) else dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise SpoofbenchError(
        f"A config cannot hold {value!r:.80}. Give numbers, text, paths, lists and dicts."
    )


def _with_absolute_paths(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return [_with_absolute_paths(each, key) for each in value]
    if isinstance(value, dict) and key not in FREE_BLOCKS:
        # A `path` may be given by split.
        return {k: _with_absolute_paths(v, key if key == "path" else k) for k, v in value.items()}
    if not (isinstance(value, str) and value) or value.startswith(("~", "${")):
        return value
    is_path = key in PATH_KEYS or (key in PATH_OR_NAME_KEYS and Path(value).exists())
    return str(Path.cwd() / value) if is_path else value
