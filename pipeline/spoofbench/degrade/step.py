"""What every degradation is: its settings, and a pure function of samples and a generator."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import numpy as np

from spoofbench.audio.pcm import Pcm
from spoofbench.base.settings import Settings

if TYPE_CHECKING:
    from spoofbench.store.bank import Bank

# Manifest columns: what a step drew and measured. `output_gain` is multiplied along a chain.
Record = dict[str, float | int | str | bool | None]
Resource = Literal["noise", "impulse_responses", "talkers"]


class Talkers(Protocol):
    def others(self, clip_id: str, count: int, rng: np.random.Generator) -> list[tuple[str, Pcm]]:
        """Ids and samples of clips of the same split, each by another speaker than `clip_id`'s."""
        ...


@dataclass(frozen=True)
class Context:
    """All that a step may know besides the samples. It holds no label."""

    clip_id: str
    sample_rate: int
    banks: "dict[str, Bank]" = field(default_factory=dict)
    talkers: Talkers | None = None


class Step(Settings):
    key: ClassVar[str]
    """The step's name in a config, and in `registry.STEPS`."""
    sweeps: ClassVar[tuple[str, ...]] = ()
    """Settings for which a list makes one condition a value."""
    seeded_by: ClassVar[tuple[str, ...]] = ()
    """Settings hashed into the seed. Frozen: a change here changes released samples."""

    version: Literal[1] = 1
    """A changed algorithm gets a new version beside the old one."""

    @property
    def portable(self) -> bool:
        """Whether every CPU gives the same samples."""
        return True

    @property
    def keeps_timing(self) -> bool:
        """Whether output sample t is input sample t, plus `trim_start` if that is recorded."""
        return True

    @property
    def needs(self) -> frozenset[Resource]:
        return frozenset()

    def check(self, sample_rate: int) -> None:
        """Raise ValueError, with the remedy, if the settings cannot work at this rate."""

    def default_name(self) -> str:
        raise NotImplementedError

    def describe(self) -> str:
        """A phrase for a paper's methods section, such as 'a 4 kHz low-pass filter'."""
        raise NotImplementedError

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        """Return new samples and their record. Failure raises; it never returns the input."""
        raise NotImplementedError

    def seed_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.seeded_by}


def number_name(value: float) -> str:
    """A number as part of a condition's name: -5 gives 'm5' and 2.5 gives '2p5'."""
    return f"{value + 0.0:.10g}".replace("-", "m").replace(".", "p")
