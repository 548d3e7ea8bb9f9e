"""Builds an audiomentations transform from its config block."""

import inspect
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from spoofbench.base import seeds
from spoofbench.base.errors import suggest
from spoofbench.degrade import transforms
from spoofbench.degrade.transform_blocks import Block
from spoofbench.shell.python_imports import local_modules
from spoofbench.store.contents import sha256_of


def is_own(block: Block) -> bool:
    return ":" in block["name"]


def class_of(block: Block) -> Any:
    import audiomentations
    from audiomentations.core.transforms_interface import BaseWaveformTransform

    name = block["name"]
    if not is_own(block):
        return getattr(audiomentations, name)
    sys.path.insert(0, folder := str(Path.cwd()))
    try:
        found = resolve_name(name)
    except Exception as error:
        raise ValueError(
            f"{name} cannot be imported ({type(error).__name__}: {error}). Put its module in "
            f"{folder}, or install it."
        ) from error
    finally:
        sys.path.remove(folder)
    if not (isinstance(found, type) and issubclass(found, BaseWaveformTransform)):
        raise ValueError(f"{name} must be a subclass of audiomentations' BaseWaveformTransform.")
    return found


def source_digest(block: Block) -> str:
    """A digest of the module of the user's class, and of the local modules that it imports."""
    source = Path(inspect.getfile(class_of(block)))
    files = {source, *(file.absolute() for file in local_modules([source], [], [Path()]))}
    return seeds.digest(sorted(map(sha256_of, files)))


def build(block: Block) -> Any:
    """Build the transform. Call this for each clip, since transforms keep their last draws."""
    name, transform_type = block["name"], class_of(block)
    arguments = _arguments(name, transform_type, block["parameters"])
    if name in transforms.COMPOSITIONS:
        arguments["transforms"] = [build(inner) for inner in arguments["transforms"]]
        if isinstance(count := arguments.get("num_transforms"), list):
            arguments["num_transforms"] = tuple(count)
    try:
        transform = transform_type(**arguments)
    except (AssertionError, TypeError, ValueError) as error:
        cause = str(error) or "a value is out of range, or a minimum is above its maximum"
        raise ValueError(f"{name} refuses its 'parameters': {cause}") from None
    # The library's default is 0.5, and a user's class need not take `p` as an argument.
    transform.p = block["parameters"].get("p", 1.0)
    transforms.check_parameters(name, transform)
    return transform


def _arguments(name: str, transform_type: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    """`gain_db` stands for `min_gain_db` and `max_gain_db`, so that one list can sweep both."""
    signature = inspect.signature(transform_type).parameters
    known = set(signature) - {"p"}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.values())
    arguments = {"p": 1.0} if "p" in signature else {}
    for key, value in parameters.items():
        ends = {f"min_{key}", f"max_{key}"}
        if key not in known and ends <= known:
            if not ends.isdisjoint(parameters):
                raise ValueError(f"'{key}' of {name} sets both ends of its range. Remove the end.")
            arguments |= dict.fromkeys(ends, value)
        elif key != "p":
            if key not in known and not takes_any:
                raise ValueError(f"{name} has no parameter '{key}'. {suggest(str(key), known)}")
            arguments[key] = value
    return arguments
