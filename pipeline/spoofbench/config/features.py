"""A set of features to store."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from spoofbench.errors import suggest
from spoofbench.features import PRESETS
from spoofbench.settings import Name, Settings


class FeatureSet(Settings):
    name: Name = Field(description="Its folder. Default: the preset.")
    preset: str = Field(description="Default: the name.")
    dtype: Literal["float32", "float16"] = "float32"

    @model_validator(mode="before")
    @classmethod
    def _fill_name_or_preset(cls, block: Any) -> Any:
        block = {"preset": block} if isinstance(block, str) else block
        if isinstance(block, dict) and (given := block.get("preset", block.get("name"))):
            return {"name": given, "preset": given, **block}
        return block

    @field_validator("preset")
    @classmethod
    def _check_known(cls, preset: str) -> str:
        if preset not in PRESETS:
            raise ValueError(f"unknown feature '{preset}'. {suggest(preset, PRESETS)}")
        return preset
