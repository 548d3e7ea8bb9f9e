"""Waveform transforms of audiomentations, alone or composed, and seeded for each clip."""

import json
import random
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from spoofbench.audio import pcm
from spoofbench.audio.pcm import Pcm
from spoofbench.base.errors import SpoofbenchError
from spoofbench.degrade import transform_blocks, transforms
from spoofbench.degrade.step import Context, Record, Step
from spoofbench.degrade.transform_blocks import Block
from spoofbench.degrade.transform_classes import build, class_of, is_own, source_digest

_GLOBAL_GENERATORS = threading.Lock()


class Audiomentations(Step):
    key = "audiomentations"
    seeded_by = ("name",)

    name: str = Field(
        description="A transform such as `PitchShift`; `OneOf`, `SomeOf` or `Compose`; or your "
        "own `module:Class`."
    )
    parameters: dict[str, Any] = Field(
        {}, description="Its arguments, without `p`. A list sweeps one."
    )

    @field_validator("name")
    @classmethod
    def _usable_name(cls, written: str) -> str:
        return transform_blocks.usable_name(written)

    @field_validator("parameters")
    @classmethod
    def _always_applied(cls, parameters: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if parameters.get("p", 1) != 1:
            raise ValueError("a condition degrades every clip, so 'p' is always 1. Remove it.")
        parameters = {key: value for key, value in parameters.items() if key != "p"}
        # An unknown name has been reported already.
        if "name" not in info.data:
            return parameters
        return transform_blocks.checked_parameters(info.data["name"], parameters)

    @classmethod
    def variants(cls, settings: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
        return transform_blocks.swept(settings)

    @property
    def _block(self) -> Block:
        return {"name": self.name, "parameters": self.parameters}

    @property
    def _blocks(self) -> list[Block]:
        return list(transform_blocks.walk(self._block))

    @property
    def portable(self) -> bool:
        return False

    @property
    def keeps_timing(self) -> bool:
        return all(transforms.keeps_timing(**block) for block in self._blocks)

    def check(self, sample_rate: int) -> None:
        for block in self._blocks:
            package = transforms.extra_package(**block)
            if package and not find_spec(package.replace("-", "_")):
                raise ValueError(
                    f"{block['name']} needs another package. Run 'pip install {package}'."
                )
        # Reading a config, which may be someone else's, must not run the user's code.
        if not any(map(is_own, self._blocks)):
            build(self._block)

    def source_digests(self) -> dict[str, str]:
        if not (own := list(filter(is_own, self._blocks))):
            return {}
        try:
            build(self._block)
            return {block["name"]: source_digest(block) for block in own}
        except ValueError as error:
            raise SpoofbenchError(f"audiomentations: {error}") from None

    def default_name(self) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.name.split(":")[-1]).lower().strip("_")

    def describe(self) -> str:
        arguments = transform_blocks.described(self._block) or "default parameters"
        whose = "the custom" if is_own(self._block) else "audiomentations'"
        return f"{whose} {self.name} transform ({arguments})"

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        signal = pcm.to_float(samples).astype(np.float32)
        with _seeded_globals(rng):
            transform = build(self._block)
            try:
                output = transform(signal.copy(), context.sample_rate)
            except Exception as error:
                raise ValueError(
                    f"{self.name} failed ({type(error).__name__}: {error}). Check its 'parameters'."
                ) from error
        if not isinstance(output, np.ndarray) or output.ndim != 1 or output.dtype.kind != "f":
            raise ValueError(f"{self.name} must return one dimension of floats, as a numpy array.")
        untouched = np.array_equal(output, signal)
        if not output.any() or (untouched and not self._may_change_nothing):
            raise ValueError(
                f"{self.name} returned {'its input' if untouched else 'no sound'} for this clip of "
                f"{len(samples) / context.sample_rate:.3g} s. Choose 'parameters' that suit it."
            )
        result, gain = pcm.quantise(output)
        return result, {
            "audiomentations_name": self.name,
            "audiomentations_drawn": json.dumps(_drawn(transform), sort_keys=True, default=_plain),
            "audiomentations_changed": not np.array_equal(result, samples),
            "output_gain": gain,
        }

    @property
    def _may_change_nothing(self) -> bool:
        return any(
            transforms.may_change_nothing(**block)
            or getattr(class_of(block), "may_change_nothing", False)
            for block in self._blocks
        )


@contextmanager
def _seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators for audiomentations. Restore them: training may use them."""
    with _GLOBAL_GENERATORS:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(rng.bytes(16))
        np.random.seed(rng.integers(2**32, size=4, dtype=np.uint32))
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _drawn(transform: Any) -> dict[str, Any]:
    """What a transform drew, with the draws of any transforms that it is made of."""
    if not hasattr(transform, "parameters"):
        return {"applied": list(_applied(transform))}
    drawn = {key: value for key, value in transform.parameters.items() if key != "should_apply"}
    for key, value in vars(transform).items():
        parts = value if isinstance(value, list) else [value]
        if inner := [_drawn(part) for part in parts if hasattr(part, "randomize_parameters")]:
            drawn[key] = inner
    return drawn


def _applied(composition: Any) -> Iterator[dict[str, Any]]:
    """The name and the draws of each transform that was chosen for this clip."""
    for inner in composition.transforms:
        if not hasattr(inner, "parameters"):
            yield from _applied(inner)
        elif inner.parameters["should_apply"]:
            yield {**_drawn(inner), "name": type(inner).__name__}


def _plain(value: Any) -> Any:
    """A JSON value for a draw. An unknown object gives its type name, as its address varies."""
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__
