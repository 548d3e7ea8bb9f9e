"""A transform of audiomentations as a config writes it: `name`, and its `parameters`.

A composition has further such blocks in its parameter `transforms`.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any

from spoofbench.base.errors import suggest
from spoofbench.base.limits import MAX_CONDITIONS
from spoofbench.degrade import transforms
from spoofbench.degrade.step import number_name

Block = dict[str, Any]
OWN_CLASS = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")
# A composition's parameters whose value is a list. Any other list is a sweep.
LISTS = ("transforms", "weights", "num_transforms")


def usable_name(written: str) -> str:
    if OWN_CLASS.fullmatch(written):
        return written.replace(".py:", ":")
    names = {name.lower(): name for name in transforms.NAMES | transforms.COMPOSITIONS}
    name = names.get(re.sub(r"[\W_]", "", written.lower()))
    if name is None:
        raise ValueError(
            f"unknown transform '{written}'. {suggest(written, transforms.ACCEPTED)} "
            "Write a class of your own as module:Class."
        )
    if name in transforms.REFUSED:
        raise ValueError(f"{name} is unfit for a benchmark: {transforms.REFUSED[name]}")
    return name


def _is_list(name: str, key: str) -> bool:
    return key in LISTS and name in transforms.COMPOSITIONS


def checked_parameters(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the parameters, and expand each inner transform to a full block."""
    for key, value in parameters.items():
        if not (_is_list(name, key) or isinstance(value, bool | int | float | str | None)):
            raise ValueError(
                f"'{key}' of {name} takes one number, word or truth value. A list sweeps it, but "
                "only among a benchmark's 'conditions'."
            )
    if name not in transforms.COMPOSITIONS:
        return dict(parameters)
    inner = parameters.get("transforms")
    if not inner or not isinstance(inner, list):
        raise ValueError(
            f"{name} needs a list, as in 'parameters: {{transforms: [Gain, PitchShift]}}'."
        )
    blocks = [_inner_block(each) for each in inner]
    for block in blocks:
        block["parameters"] = checked_parameters(block["name"], block["parameters"])
    return {**parameters, "transforms": blocks}


def _inner_block(written: Any) -> Block:
    block = {"name": written} if isinstance(written, str) else written
    is_block = isinstance(block, dict) and block.keys() - {"parameters"} == {"name"}
    if not is_block or not isinstance(parameters := block.get("parameters") or {}, dict):
        raise ValueError(
            f"{written} is no transform. Write its name, or a block such as "
            "'{name: Gain, parameters: {max_gain_db: 0}}'."
        )
    return {"name": usable_name(str(block["name"])), "parameters": parameters}


def walk(block: Block) -> Iterator[Block]:
    yield block
    if block["name"] in transforms.COMPOSITIONS:
        for inner in block["parameters"]["transforms"]:
            yield from walk(inner)


def swept(written: Any) -> Iterator[tuple[Any, list[str]]]:
    """Yield the block for each combination of swept values, with words that name the values."""
    parameters = written.get("parameters") if isinstance(written, dict) else None
    if not isinstance(parameters, dict) or "name" not in written:
        yield written, []
        return
    name = usable_name(str(written["name"]))
    choices = [_choices(name, key, value) for key, value in parameters.items()]
    for chosen in product(*choices):
        values = dict(zip(parameters, (value for value, _ in chosen), strict=True))
        yield {**written, "parameters": values}, [word for _, words in chosen for word in words]


def _choices(name: str, key: str, value: Any) -> list[tuple[Any, list[str]]]:
    if not isinstance(value, list):
        return [(value, [])]
    if not _is_list(name, key):
        if not value:
            raise ValueError(f"audiomentations: the list for '{key}' is empty. Give it a value.")
        return [(each, [f"{key}_{_word(each)}"]) for each in value]
    combinations = product(*(_up_to_limit(swept(inner)) for inner in value))
    return [
        ([inner for inner, _ in chosen], [word for _, words in chosen for word in words])
        for chosen in _up_to_limit(combinations)
    ]


def _up_to_limit(values: Iterator[Any]) -> list[Any]:
    """Take at most `MAX_CONDITIONS` + 1 values, so that a huge sweep is refused at once."""
    return list(islice(values, MAX_CONDITIONS + 1))


def _word(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number_name(value)
    return re.sub("[^a-z0-9]+", "-", str(value).lower())


def described(block: Block) -> str:
    """Its arguments, as a call in Python would list them."""
    parameters = dict(block["parameters"])
    if block["name"] in transforms.COMPOSITIONS:
        inner = (f"{each['name']}({described(each)})" for each in parameters["transforms"])
        parameters["transforms"] = f"[{', '.join(inner)}]"
    return ", ".join(f"{key}={value}" for key, value in parameters.items())
