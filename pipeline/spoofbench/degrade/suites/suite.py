"""The types that define a suite of conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

SUITE_RATE = 16_000
SEVERITIES = 5
Chain = list[dict[str, Any]]
"""Steps as a config writes them."""


@dataclass(frozen=True)
class Suite:
    kinds: Mapping[str, Sequence[Chain | None]]
    """Each kind's chains from the mildest up, with None for a severity that it lacks."""
    note: str
    """What a reader of its figures must know."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Labels for a paper's table, for the kinds whose names are not plain words."""
    sample_rate: int = SUITE_RATE

    def conditions(self) -> Iterator[tuple[str, str, int, Chain]]:
        """The name, kind, severity and steps of each condition."""
        for kind, chains in self.kinds.items():
            for severity, chain in zip(range(1, SEVERITIES + 1), chains, strict=True):
                if chain:
                    yield f"{kind}_{severity}", kind, severity, chain


class Probe(NamedTuple):
    label: str
    """Its name in a table."""
    phrase: str
    """The edit in words, for use as the subject of a sentence."""
    step: dict[str, Any]
    band: str = ""
    """The frequencies that it removes, in words. Empty for an edit that a listener ignores."""


@dataclass(frozen=True)
class Probes:
    """A suite that examines a detector. Figures that pool several conditions leave it out."""

    kinds: Mapping[str, Probe]
    sample_rate: int = SUITE_RATE

    @property
    def labels(self) -> dict[str, str]:
        return {kind: probe.label for kind, probe in self.kinds.items()}

    def conditions(self) -> Iterator[tuple[str, str, int, Chain]]:
        return ((f"probe_{kind}", kind, 1, [probe.step]) for kind, probe in self.kinds.items())


def codec(name: str, kbps: float | None = None, **settings: Any) -> dict[str, Any]:
    return {"codec": {"name": name, "kbps": kbps, **settings}}
