"""A set of features to store."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from spoofbench.base.errors import examples
from spoofbench.base.registry import FEATURES
from spoofbench.base.settings import Name, Settings
from spoofbench.features.feature import Feature
from spoofbench.features.kaldi import FilterBank


class FeatureSet(Settings):
    name: Name = Field(description="Its folder. Default: the preset.")
    preset: str = Field(description="Default: the name.")
    dtype: Literal["float32", "float16"] = "float32"
    bins: int = Field(128, ge=1, le=1024, description="Mel bins of `logmel`.")
    window_ms: float = Field(25, ge=2, le=250, description="The frame length of `logmel`.")
    hop_ms: float = Field(10, ge=1, le=250, description="The step between frames of `logmel`.")
    range_hz: tuple[NonNegativeFloat, PositiveFloat] = Field(
        (20, 8000), description="The lowest and highest frequency of `logmel`."
    )
    window_shape: Literal["hamming", "hann", "povey", "blackman", "rectangular"] = Field(
        "hamming", description="The window of `logmel`."
    )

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
        return FEATURES.check(preset)

    @property
    def parameters(self) -> dict[str, Any]:
        """The `logmel` options that differ from their defaults."""
        return self.model_dump(exclude={"name", "preset", "dtype"}, exclude_defaults=True)

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        if self.parameters and self.preset != "logmel":
            raise ValueError(
                f"only 'logmel' takes {examples(self.parameters)}. Set 'preset: logmel', or "
                "remove them."
            )
        if self.range_hz[0] >= self.range_hz[1]:
            raise ValueError("'range_hz' is [lowest, highest].")
        return self

    def feature(self, sample_rate: int) -> Feature:
        if self.preset != "logmel":
            return FEATURES.load(self.preset)
        if self.range_hz[1] > sample_rate / 2:
            raise ValueError(
                f"feature '{self.name}' reaches {self.range_hz[1]:g} Hz, past half the sample "
                f"rate. Set 'range_hz: [20, {sample_rate // 2}]' on it, or raise 'sample_rate'."
            )
        # Round down to whole samples, as Kaldi does.
        frame, hop = (int(ms * sample_rate / 1000) for ms in (self.window_ms, self.hop_ms))
        bank = FilterBank(sample_rate, self.bins, frame, hop, self.range_hz, self.window_shape)
        return bank.as_feature()
