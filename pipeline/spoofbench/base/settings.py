"""The strict base of every config block, and the field types that blocks share."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from spoofbench.base.errors import suggest

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")
# When a step is serialised with this context, it omits settings that cannot change its samples.
FOR_RECIPE = {"for": "recipe"}


class Settings(BaseModel):
    """A config block. An unknown key is an error that suggests the nearest known one."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=False,
        # Validators are built on first use: a job needs few, and building all is slow.
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, block: Any) -> Any:
        if isinstance(block, dict):
            for key in block:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return block

    @model_validator(mode="before")
    @classmethod
    def _refuse_booleans_for_numbers(cls, block: Any) -> Any:
        """Pydantic would read `limit: true` as 1."""
        for key in _numeric_keys(cls) if isinstance(block, dict) else ():
            if _has_boolean(block.get(key)):
                raise ValueError(f"'{key}' takes a number, not true or false.")
        return block

    def as_json(self) -> dict[str, Any]:
        """Every setting, defaults included, in a form that validates to an equal block."""
        return self.model_dump(mode="json")


def _types_in(annotation: Any) -> set[type]:
    """The plain types inside unions, lists and mappings. A literal value counts by its type."""
    own = annotation if isinstance(annotation, type) else type(annotation)
    return {own}.union(*map(_types_in, get_args(annotation)))


@cache
def _numeric_keys(block: type[Settings]) -> list[str]:
    types = {key: _types_in(field.annotation) for key, field in block.model_fields.items()}
    return [key for key in types if types[key] & {int, float} and bool not in types[key]]


def _has_boolean(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_boolean, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}", name):
        raise ValueError(
            f"'{name}' cannot name a folder. Use up to 100 letters, digits and _ . + -, "
            "starting with a letter or digit."
        )
    return name


def _expand_variables(path: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise ValueError(f"'{path}' uses {variable[0]}, which is not set. Export it first.")
        return os.environ[variable[1]]

    return re.sub(r"\$\{(\w+)\}", value, path)


def path_of(typed: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and `~name` stays if no user has that name."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib raises an error for that name


def as_list(value: Any) -> Any:
    # Python callers may give an array, such as a column's `unique()`.
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple) or value is None else [value]


Name = Annotated[str, AfterValidator(_check_name)]
Words = Annotated[list[str], BeforeValidator(as_list)]
PathText = Annotated[str, AfterValidator(_expand_variables)]
Paths = Annotated[list[PathText], BeforeValidator(as_list)]
Splits = Annotated[list[Split], BeforeValidator(as_list)]
