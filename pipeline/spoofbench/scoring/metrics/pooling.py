"""Resamples and EERs over several test sets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.base.schema import NO_VALUE, UNKNOWN
from spoofbench.scoring.metrics import bootstrap
from spoofbench.scoring.metrics.bootstrap import Figure, Resampling, Units, average_of
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.new_attacks import eer_of
from spoofbench.scoring.metrics.trials import Trials


class Pool:
    """One set of resamples for several test sets.

    Sets that share speakers or clips are resampled together, since their errors go together.
    All others are resampled apart, so that each keeps its share of the pool.
    """

    def __init__(self, sets: Sequence[pd.DataFrame], resamples: int, seed: int) -> None:
        """Each set has the columns that `draw_for` needs, and `id`."""
        own = [draw_for(each, resamples, seed) for each in sets]
        self._own = own
        members = [_members(clips, drawn) for clips, drawn in zip(sets, own, strict=True)]
        self._units: dict[int, Units] = {}
        self._columns: dict[int, slice] = {}
        weights: list[Floats] = []
        for group in _overlapping(members):
            # The first set, if alone in its group, keeps the seed and intervals of `metrics.csv`.
            drawn = own[0]
            if group != [0]:
                names = pd.concat([members[at] for at in group], ignore_index=True)
                is_bonafide = np.concatenate([_is_bonafide(sets[at]) for at in group])
                drawn = bootstrap.draw(names, is_bonafide, resamples, seed, group)
            start = sum(each.shape[1] for each in weights)
            parts = np.split(drawn.units, np.cumsum([len(sets[at]) for at in group])[:-1])
            for at, units in zip(group, parts, strict=True):
                self._units[at] = units
                self._columns[at] = slice(start, start + drawn.weights.shape[1])
            weights.append(drawn.weights)
        self._weights = np.hstack(weights)
        self._attack_weights = list(_attack_weights(sets, own))

    def resampling(self, position: int) -> Resampling:
        weights = np.ascontiguousarray(self._weights[:, self._columns[position]])
        own = self._own[position]
        attacks = None if own.attack_weights is None else self._attack_weights[position]
        return Resampling(self._units[position], weights, own.by_speaker, own.origins, attacks)

    def joined(self, trials: dict[int, Trials]) -> Trials:
        """The trials of several sets, keyed by position, merged without rescaling the scores."""
        parts, speakers, attacks = [], 0, 0
        for at, each in trials.items():
            origins = None if each.origins is None else each.origins.copy()
            if origins is not None:
                origins["speaker"][origins["speaker"] > 0] += speakers
                origins["attack"][origins["attack"] > 0] += attacks
                speakers = max(speakers, int(origins["speaker"].max(initial=0)))
            attacks += self._attack_weights[at].shape[1]
            units = each.units.astype(np.int32) + self._columns[at].start
            parts.append(replace(each, units=units, origins=origins))
        return Trials.merged(*parts)

    def eers(self, trials: dict[int, Trials]) -> dict[str, Figure]:
        """The unweighted mean of the sets' EERs, and the EER of all trials together."""
        drawn = {at: self.resampling(at) for at in trials}
        each = [
            eer_of(part, drawn[at].weights, drawn[at].attack_weights) for at, part in trials.items()
        ]
        pooled = average = replace(average_of(each), n=sum(figure.n for figure in each))
        if len(each) > 1:
            attacks = None
            if average.new_attacks:
                attacks = np.hstack([self._attack_weights[at] for at in trials])
            pooled = eer_of(self.joined(trials), self._weights, attacks)
        return {"average_eer": average, "pooled_eer": pooled}


def draw_for(clips: pd.DataFrame, resamples: int, *seed: object) -> Resampling:
    """`clips` has `speaker` and `is_bonafide`, and may have `attack` and `original`."""
    originals = clips["original"].to_numpy() if "original" in clips else None
    return bootstrap.draw(
        clips["speaker"],
        _is_bonafide(clips),
        resamples,
        *seed,
        attacks=clips.get("attack"),
        originals=originals,
    )


def _attack_weights(sets: Sequence[pd.DataFrame], own: list[Resampling]) -> Iterator[Floats]:
    """The weights of each set's attacks. An attack that several sets name is drawn once for all."""
    by_name: dict[str, Floats] = {}
    for position, (clips, drawn) in enumerate(zip(sets, own, strict=True)):
        if drawn.attack_weights is None:
            yield np.ones((len(drawn.weights), 2))
            continue
        # All sets draw from one seed, so offset each set's draws.
        apart = np.roll(drawn.attack_weights, position, axis=0)
        shared = apart.copy()
        for code, row in zip(*np.unique(drawn.origins["attack"], return_index=True), strict=True):
            if code:
                shared[:, code] = by_name.setdefault(clips["attack"].iloc[row], apart[:, code])
        # A resample that would leave this set no attack keeps the set's own draw.
        yield np.where(shared[:, 1:].any(axis=1, keepdims=True), shared, apart)


def _is_bonafide(clips: pd.DataFrame) -> NDArray[np.bool_]:
    return clips["is_bonafide"].to_numpy(dtype=bool)


def _members(clips: pd.DataFrame, drawn: Resampling) -> pd.Series:
    """The name of what each clip is resampled with: its speaker, or else itself."""
    speakers = clips["speaker"].fillna(UNKNOWN).astype("str")
    by_speaker = ~speakers.isin(NO_VALUE) & np.where(_is_bonafide(clips), *drawn.by_speaker)
    names = ("speaker " + speakers).where(by_speaker, "clip " + clips["id"].astype("str"))
    return names.iloc[clips["original"]] if "original" in clips else names


def _overlapping(members: Sequence[pd.Series]) -> list[list[int]]:
    """The positions of the sets, grouped so that sets with a shared member are together."""
    groups: list[tuple[list[int], set[str]]] = []
    for position, names in enumerate(set(each.unique().tolist()) for each in members):
        linked = [group for group in groups if not group[1].isdisjoint(names)]
        groups = [group for group in groups if group[1].isdisjoint(names)]
        positions = sorted([position, *(at for group in linked for at in group[0])])
        groups.append((positions, names.union(*(group[1] for group in linked))))
    return sorted(positions for positions, _ in groups)
