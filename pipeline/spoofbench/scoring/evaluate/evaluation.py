"""Figures by their place in `metrics.csv`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple, TypedDict

import pandas as pd

from spoofbench.base.schema import METRICS_COLUMNS
from spoofbench.scoring.metrics.bootstrap import Figure
from spoofbench.scoring.metrics.bounds import FEWEST_SPEAKERS
from spoofbench.scoring.read.stored import FURTHER_COLUMNS
from spoofbench.store import storage

ALL = "all"
HELD_OUT = "held_out"
# The `slice` of a summary over a detector's own conditions, where another detector lacks some.
OWN_CONDITIONS = "own_conditions"
# The topic of the note that intervals resample clips, and not speakers.
CLIPS_RESAMPLED = "clips_resampled"
FEW_SPEAKERS = (
    f"A class has under {FEWEST_SPEAKERS} known speakers, so its clips are resampled. Differences "
    "and ranks hold only for the speakers of these clips."
)
MEAN, STD = "mean", "std"
DECLINED_COUNTS = ("n_declined_bonafide", "n_declined_spoof")
Figures = dict[str, Figure]


class Place(NamedTuple):
    detector: str
    task: str
    trained_on: str
    fold: str
    split: str
    condition: str
    slice: str = ALL
    slice_value: str = ALL
    versus: str = ""

    @property
    def is_compared(self) -> bool:
        """Whether differences are taken here. Other figures need not keep their resamples."""
        is_whole = self.slice in (ALL, HELD_OUT) or self.condition == ALL
        return is_whole and self.fold in ("", MEAN)


def with_training(text: str, trained_on: str) -> str:
    return f"{text}, trained on {trained_on}" if trained_on else text


class Note(NamedTuple):
    detector: str
    kind: str
    text: str
    where: str = ""
    """The split and condition. Notes that differ only here and in `detail` are merged into one."""
    topic: str = ""
    """The subject of a warning. The report orders warnings by it."""
    detail: str = ""
    """What was found in this place, such as a count of clips."""


class MergedNote(TypedDict):
    detector: str
    kind: str
    topic: str
    text: str
    """Ends in the places, each with its detail."""
    places: list[str]


@dataclass
class Evaluation:
    figures: dict[Place, Figures] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    copies: dict[str, list[list[str]]] = field(default_factory=dict)
    """By split, the ids of each set of clips that have the same samples."""
    resampled: dict[str, str | None] = field(default_factory=dict)
    """By split, what its intervals draw: `speakers` or `clips`."""

    def add(self, figures: Mapping[Place, Figures]) -> None:
        for place, named in figures.items():
            self.figures.setdefault(place, {}).update(
                named
                if place.is_compared
                else {name: f.without_resamples() for name, f in named.items()}
            )

    def _declined(self) -> dict[tuple[str, ...], list[float]]:
        """The declined counts by model, split and condition. The condition `all` has their sum."""
        counts: dict[tuple[str, ...], list[float]] = {}
        for place, named in self.figures.items():
            if DECLINED_COUNTS[0] in named:
                for condition in (place.condition, ALL):
                    sums = counts.setdefault((*place[:5], condition), [0, 0])
                    for side, name in enumerate(DECLINED_COUNTS):
                        sums[side] += named[name].value
        return counts

    def _rows(self) -> Iterator[tuple[object, ...]]:
        declined = self._declined()
        for place, named in self.figures.items():
            for metric, figure in named.items():
                counts = (nan, nan)
                if evidence := figure.evidence:
                    counts = evidence.errors, round(evidence.effective_clips, 1)
                yield (
                    *(*place, metric, figure.value, *figure.interval(), figure.n),
                    *(storage.FORMAT_VERSION, *figure.new_attacks_interval(), *counts),
                    *(*declined.get(place[:6], (nan, nan)), figure.which),
                    self.resampled.get(place.split),
                )

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self._rows(), columns=[*METRICS_COLUMNS, *FURTHER_COLUMNS])
        return table.astype(
            dict.fromkeys(("errors", "declined_bonafide", "declined_spoof"), "Int64")
        )

    def merged_notes(self) -> list[MergedNote]:
        places: dict[Note, dict[str, str]] = {}
        for note in self.notes:
            detailed = f"{note.where} ({note.detail})" if note.detail else note.where
            places.setdefault(note._replace(where="", detail=""), {})[detailed] = note.where
        return [
            {
                "detector": note.detector,
                "kind": note.kind,
                "topic": note.topic,
                "text": note.text + (f" In: {'; '.join(where)}." if any(where) else ""),
                "places": list(dict.fromkeys(filter(None, where.values()))),
            }
            for note, where in places.items()
        ]
