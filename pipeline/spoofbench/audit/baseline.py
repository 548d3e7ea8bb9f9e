"""The shortcut baseline: the EER of a classifier that uses only the audit's cues."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spoofbench.audit.boosting import Mask, boosted_log_odds
from spoofbench.audit.chance import Floors, floors_of, units_of, verdict_of
from spoofbench.audit.cues import EVERY_CUE
from spoofbench.audit.shortcuts import contrasts_of, cue_values
from spoofbench.base import seeds
from spoofbench.base.schema import BONAFIDE, SPOOF
from spoofbench.scoring.evaluate.labelled import Labelled, Options
from spoofbench.scoring.evaluate.plain_values import as_values

FOLDS = 5
FEWEST_CLIPS, MOST_CLIPS = 20, 2500
RESAMPLES = 500
# With useless cues, a cross-validated EER varies this many times as much as one cue's EER.
WIDENING = 1.25


def shortcut_baselines(clips: pd.DataFrame, further_trials: int = 1) -> list[dict[str, Any]]:
    """One entry for each class that has enough clips both inside and outside it.

    The main figures use all cues. The figures under `without_traits` decide if there is a leak.
    """
    contrasts = contrasts_of(clips)
    trials = 2 * len(contrasts) * further_trials
    return [
        {"target": target, **_baseline(clips, inside, outside, trials)}
        for target, (inside, outside) in contrasts.items()
        if min(inside.sum(), outside.sum()) >= FEWEST_CLIPS
    ]


def _baseline(clips: pd.DataFrame, inside: Mask, outside: Mask, trials: int) -> dict[str, Any]:
    rng = seeds.generator("shortcut baseline")
    chosen = [rng.permutation(np.flatnonzero(side))[:MOST_CLIPS] for side in (inside, outside)]
    rows = np.sort(np.concatenate(chosen))
    sample, truth = clips.iloc[rows], inside[rows]
    units = units_of(sample, truth, ~truth)
    floors = floors_of(units, truth, ~truth, trials, WIDENING)
    # A class with fewer speakers than folds is divided by clip, so every fold has both classes.
    for side in (truth, ~truth):
        if len(np.unique(units[side])) < FOLDS:
            units = np.where(side, -1 - np.arange(len(rows)), units)
    groups = np.unique(units, return_inverse=True)[1]
    cues = cue_values(sample)
    not_traits = {cue: values for cue, values in cues.items() if not EVERY_CUE[cue].is_trait}
    return {
        **_figures(cues, truth, groups, floors),
        "without_traits": _figures(not_traits, truth, groups, floors),
        "chance_floor": floors.of_speakers,
        "folds_by": "speaker" if (units >= 0).any() else "clip",
        "n": len(chosen[0]),
        "n_others": len(chosen[1]),
    }


def _figures(
    cues: dict[str, NDArray[np.float64]], truth: Mask, groups: NDArray[np.intp], floors: Floors
) -> dict[str, Any]:
    rng = seeds.generator("shortcut baseline", "folds")
    scores = held_out_scores(np.column_stack([*cues.values()]), truth, groups, rng)
    labels, speakers = pd.Series(np.where(truth, SPOOF, BONAFIDE)), pd.Series(groups.astype(str))
    ranked = Labelled(labels, scores, speakers).ranked(Options(SPOOF, bootstrap=RESAMPLES))
    figures = as_values({"eer": ranked.trials.eer(ranked.drawn.weights)})
    has_traits = any(EVERY_CUE[cue].is_trait for cue in cues)
    return {
        "eer": figures["eer"],
        "interval": figures["intervals"].get("eer"),
        "verdict": verdict_of(figures["eer"], floors, has_traits),
        "cues": list(cues),
    }


def held_out_scores(
    cues: NDArray[np.float64], truth: Mask, groups: NDArray[np.intp], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Each clip's log odds, from boosted trees that were fitted without its group."""
    shares = np.bincount(groups, truth) / np.bincount(groups)
    # Assign groups to folds in order of their class share, so that every fold has both classes.
    fold_of = np.argsort(np.lexsort((rng.random(len(shares)), shares))) % FOLDS
    scores = np.zeros(len(truth))
    for held in (fold_of[groups] == fold for fold in range(FOLDS)):
        scores[held] = boosted_log_odds(cues, truth, ~held)[held]
    # With constant cues, rounding noise between folds would otherwise decide the ranking.
    return scores.round(6)
