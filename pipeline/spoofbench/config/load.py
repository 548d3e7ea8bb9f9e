"""Finding and reading a config file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from spoofbench.base.bundle import preset_path
from spoofbench.base.errors import SpoofbenchError
from spoofbench.config.messages import explain
from spoofbench.config.root import SHARED_KEYS, Config
from spoofbench.store.text_files import read_text

DEFAULT_CONFIG = Path("config/config.yaml")
# YAML 1.1 reads speaker 007 as 7, speaker 010 as 8 and the language `no` as false.
_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+][0-9]+)?",
    "merge": r"<<",
}


class _AsTyped:
    """A number that keeps its spelling for a setting that takes text: version 1.10 is not 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class _Int(_AsTyped, int): ...


class _Float(_AsTyped, float): ...


class _Loader(yaml.SafeLoader):
    """Keeps words as typed, and refuses a repeated key, which would silently replace the first."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"))
            for tag, pattern in _PLAIN_SCALARS.items()
        ]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # At this stage `<<` has not yet added the keys that a block may replace.
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1}: the key '{key.value}' is given twice. Keep "
                    "one, or start a new entry of a list with '- '."
                )
            seen.add(str(key.value))
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            # A deep construction refuses a block whose anchor is used inside it.
            return super().construct_object(node, deep=True)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise yaml.YAMLError(
                f"line {node.start_mark.line + 1}: '{str(node.value)[:80]}' does not fit its tag "
                f"!!{node.tag.rpartition(':')[2]}. Remove the tag, or correct the value."
            ) from None


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: _Int(node.value))
_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: _Float(node.value))


class _Unquoted(yaml.SafeDumper):
    yaml_implicit_resolvers = {}  # noqa: RUF012


def _as_in_a_file(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Snakemake's `--config` gives `null`, and every value inside a block, as text."""
    return yaml.load(yaml.dump(dict(overrides), Dumper=_Unquoted, sort_keys=False), _Loader)


def choose_config(given: Sequence[Path] = ()) -> Path:
    """The file given, else `config/config.yaml` if there is one, else the demo."""
    if len(set(given)) > 1:
        raise SpoofbenchError(
            f"{len(given)} config files were given, and configs are never merged. "
            "Give one, and list several benchmarks in it."
        )
    if given:
        return Path(given[0])
    return DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else preset_path("demo")


def parse_config(
    content: Any, name: object = "The config", overrides: Mapping[str, Any] | None = None
) -> Config:
    """`overrides` are the top-level keys that `--config seed=1` replaces."""
    if not isinstance(content, dict):
        raise SpoofbenchError(
            f"{name} holds no settings. 'spoofbench init' writes a config to start from."
        )
    overrides = _as_in_a_file(overrides) if overrides else {}
    content = content | overrides
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        raise SpoofbenchError("\n  ".join([f"{name} is not valid:", *explain(error)])) from None
    for key in SHARED_KEYS:
        if key in overrides and all(key in each for each in content["benchmarks"]):
            raise SpoofbenchError(
                f"--config {key}=... would change nothing, as every benchmark has its own '{key}'. "
                "Change that in the config, or move it to the top level."
            )
    return config


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise SpoofbenchError(
            f"{path}, line {line}: {cause}. Indent with spaces, not tabs, and put single quotes "
            "round a value that holds ': ', '{' or a backslash."
        ) from None
    except yaml.YAMLError as error:
        raise SpoofbenchError(f"{path}, {error}") from None


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    return parse_config(read_yaml(path), path, overrides)
