"""The EER that one cue reaches alone, and whether chance could explain it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.audit.chance import Floors, floors_of, units_of, verdict_of
from spoofbench.audit.cues import EVERY_CUE, KNOWN, SPLICE_CUES, Cue
from spoofbench.base import seeds
from spoofbench.base.schema import BONAFIDE, RESAMPLING_UNIT, SPEECH_CLASSES, SPOOF
from spoofbench.clips.membership import text_column
from spoofbench.scoring.metrics.detection import eer

RULES = ("higher", "lower", "more extreme", "more typical")
# The `target` of an entry that compares one attack with the bona fide clips.
ATTACK = "attack"
# A smaller attack could show no leak. A larger one is sampled, as more clips would change little.
FEWEST_OF_ATTACK, MOST_OF_ATTACK = 6, 2500
# If the quartiles of the level are closer than this, the clips were brought to one level.
ONE_LEVEL_DB = 1


def cue_values(clips: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """Each cue's values. A clip that lacks one gets the median, which says nothing of its label."""
    columns = {
        cue: clips[cue].to_numpy(float, na_value=np.nan) for cue in EVERY_CUE if cue in clips
    }
    # At one level, the peak measures only the waveform's shape, which may be a trait of synthesis.
    if (
        "peak_dbfs" in clips
        and clips["level_dbfs"].quantile([0.25, 0.75]).diff().max() < ONE_LEVEL_DB
    ):
        del columns["peak_dbfs"]
    return {
        cue: np.where(lacking, np.median(values[~lacking]), values)
        for cue, values in columns.items()
        if not (lacking := np.isnan(values)).all()
    }


def find_shortcuts(clips: pd.DataFrame, further_trials: int = 1) -> list[dict[str, Any]]:
    """One entry per cue and class. Each class is compared with the rest of the split.

    Several attacks are also searched one by one, and together get one class's false alarm rate.
    `further_trials` is the number of such searches that share the false alarm rate.
    """
    cues, contrasts = cue_values(clips), contrasts_of(clips)
    attacks = attacks_of(clips) if SPOOF in contrasts else {}
    searches = (len(contrasts) + bool(attacks)) * len(RULES) * further_trials
    varying = sum(EVERY_CUE[cue].weight for cue, values in cues.items() if np.ptp(values))
    trials = max(varying, KNOWN) * searches
    entries = []
    for target, (inside, outside) in contrasts.items():
        units = units_of(clips, inside, outside)
        floors = {each: floors_of(units, inside, outside, trials / each) for each in (1, KNOWN)}
        entries += [
            {"target": target, "cue": cue}
            | _try_cue(
                EVERY_CUE[cue], values[inside], values[outside], floors[EVERY_CUE[cue].weight]
            )
            for cue, values in cues.items()
        ]
    return [*entries, *_search_attacks(clips, cues, attacks, searches)]


def attacks_of(clips: pd.DataFrame) -> dict[str, NDArray[np.intp]]:
    """The rows of each attack that is large enough to search. A single attack is the label."""
    if "attack" not in clips:
        return {}
    names = text_column(clips, "attack").where(clips["label"] == SPOOF)
    groups = names.groupby(names).indices if names.nunique() > 1 else {}
    return {str(name): rows for name, rows in groups.items() if len(rows) >= FEWEST_OF_ATTACK}


def _search_attacks(
    clips: pd.DataFrame,
    cues: dict[str, NDArray[np.float64]],
    attacks: dict[str, NDArray[np.intp]],
    searches: int,
) -> Iterator[dict[str, Any]]:
    """Each attack's best cue of the recording, and any other that is under the floor by clip."""
    # A splice's segments decide its attack, such as "A01+A02", so joins differ between attacks.
    tried = [cue for cue in cues if not (EVERY_CUE[cue].is_trait or cue in SPLICE_CUES)]
    people = clips.filter(["label", "speaker", RESAMPLING_UNIT])
    real = _sample(np.flatnonzero(clips["label"] == BONAFIDE))
    for attack in sorted(attacks):
        own = _sample(attacks[attack])
        inside = np.repeat([True, False], [len(own), len(real)])
        units = units_of(people.iloc[np.append(own, real)], inside, ~inside)
        floors = floors_of(units, inside, ~inside, searches * len(attacks) * len(tried))
        entries = (
            {"target": ATTACK, "attack": attack, "cue": cue}
            | _try_cue(EVERY_CUE[cue], cues[cue][own], cues[cue][real], floors)
            for cue in tried
        )
        best, *others = sorted(entries, key=lambda entry: entry["eer"])
        yield from (best, *(each for each in others if each["verdict"] in ("leak", "few_speakers")))


def _sample(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return seeds.generator("audit of attacks").permutation(rows)[:MOST_OF_ATTACK]


def contrasts_of(clips: pd.DataFrame) -> dict[str, tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    sides = {SPOOF: (clips["label"] == SPOOF, clips["label"] == BONAFIDE)}
    if "class_name" in clips:
        # Skip the human class: comparing it with the rest repeats spoof against bona fide.
        for name in SPEECH_CLASSES[1:]:
            inside = clips["class_name"] == name
            sides[name] = (inside, ~inside & clips["class_name"].notna())
    return {
        target: (inside.to_numpy(bool), outside.to_numpy(bool))
        for target, (inside, outside) in sides.items()
        if inside.any() and outside.any()
    }


def _try_cue(
    cue: Cue, inside: NDArray[np.float64], outside: NDArray[np.float64], floors: Floors
) -> dict[str, Any]:
    pooled = np.concatenate([inside, outside])
    forward = [eer(inside, outside)]
    if not cue.is_signed:
        # One threshold cannot separate a class that lies in the middle, as fixed-length clips do.
        # So distance from a centre is tried too. The centre ignores the labels: nothing is fitted.
        centre = np.median(pooled)
        forward.append(eer(np.abs(inside - centre), np.abs(outside - centre)))
    # The opposite rule errs on exactly the other clips.
    rates = [round(each, 12) for rate in forward for each in (rate, 1 - rate)]
    best = int(np.argmin(rates))
    return {
        "is_trait": cue.is_trait,
        "eer": float(rates[best]),
        "rule": RULES[best],
        "chance_floor": floors.of_speakers,
        "verdict": verdict_of(rates[best], floors, cue.is_trait) if np.ptp(pooled) else "constant",
        "n": len(inside),
        "n_others": len(outside),
        "median": float(np.median(inside)),
        "median_others": float(np.median(outside)),
    }
