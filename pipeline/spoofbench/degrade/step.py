"""`Step`, the base of all degradations: settings, and a pure function of samples and an RNG."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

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
    job: str = "clips"
    """Names the clips that are degraded together, in messages and in the path of a log."""
    is_preparing: bool = False
    """`prepare` can leave a recording out. A condition must give every clip a result."""


class Input(NamedTuple):
    samples: Pcm
    rng: np.random.Generator
    context: Context


class Step(Settings):
    key: ClassVar[str]
    """The step's name in a config, and in `registry.STEPS`."""
    sweeps: ClassVar[tuple[str, ...]] = ()
    """Settings for which a list makes one condition per value."""
    sweeps_of_lists: ClassVar[tuple[str, ...]] = ()
    """Settings that take a list, and for which a list of lists makes one condition each."""
    incidental: ClassVar[frozenset[str]] = frozenset()
    """Settings that cannot change the samples, and so stay out of recipes and locks."""
    seeded_by: ClassVar[tuple[str, ...]] = ()
    """Settings hashed into the seed. Frozen: a change here changes released samples."""

    version: Literal[1] = 1
    """A changed algorithm gets a new version beside the old one."""

    @classmethod
    def variants(cls, settings: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Expand sweeps that `sweeps` cannot express, into settings and words for each name."""
        yield settings, []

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
        """Raise ValueError, with the remedy, if the settings cannot work at this rate.

        A config and `TrainingMixer` call it before any clip, so `apply` need not.
        """

    def libraries(self) -> dict[str, str]:
        """For the lock: versions of what it uses beyond the libraries that every lock names."""
        return self.source_digests()

    def source_digests(self) -> dict[str, str]:
        """Digests of the user's code that the step imports. A lock stores them as settings."""
        return {}

    def default_name(self) -> str:
        """Its part of a condition's name. It must hold each setting that a sweep can vary."""
        return self.key

    def label(self) -> str:
        """`default_name` in words, for a paper's table, such as 'low-pass 4 kHz'."""
        return self.default_name().replace("_", " ")

    def label_alone(self) -> str:
        """The label of a condition that is named by this step and nothing else."""
        return self.label()

    def describe(self) -> str:
        """A phrase for a paper's methods section, such as 'a 4 kHz low-pass filter'."""
        return self.label()

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        """Return new samples and their record. On failure, raise; never return the input."""
        raise NotImplementedError

    def apply_to_each(self, clips: Iterable[Input]) -> Iterator[tuple[Pcm, Record]]:
        """One result per clip, in order. A ValueError is reported for the next pending clip."""
        return (self.apply(*clip) for clip in clips)


class BatchStep(Step):
    """A step that defines `apply_to_each`, to share a process. No clip may affect another."""

    def apply(self, samples: Pcm, rng: np.random.Generator, context: Context) -> tuple[Pcm, Record]:
        (result,) = self.apply_to_each([Input(samples, rng, context)])
        return result


def number_name(value: float) -> str:
    """A number as part of a condition's name: -5 gives 'm5' and 2.5 gives '2p5'."""
    return f"{value + 0.0:.10g}".replace("-", "m").replace(".", "p")


def hertz_label(hertz: float) -> str:
    return f"{hertz / 1000:.10g} kHz" if hertz >= 1000 else f"{hertz:.10g} Hz"


def samples_cut(record: Mapping[str, Any], prefix: str = "") -> int:
    """How many samples the steps of a chain cut from the clip's start, by their record."""
    return sum(record[name] or 0 for name in record if name.startswith(f"{prefix}trim_start"))
