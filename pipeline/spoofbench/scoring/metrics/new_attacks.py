"""Intervals that hold for other attacks of the same kind, not only for those that were tested."""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure, effective_units
from spoofbench.scoring.metrics.bounds import Evidence, t_over_z
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.trials import Trials

Figures = dict[str, Figure]


def with_new_attacks(
    figures: Figures,
    trials: Trials,
    attack_weights: Floats | None,
    compute: Callable[[Trials, Floats], Figures],
) -> Figures:
    """Add `new_attacks` to the figures that `compute` returns, which must lie between 0 and 1.

    Each resample adds the deviation that a draw of attacks causes to that of a draw of speakers.
    Drawing both at once would need a weight for each pair of a speaker and an attack.
    """
    if attack_weights is None or trials.origins is None:
        return figures
    attacks = trials.origins["attack"]
    if np.count_nonzero(sizes := np.bincount(attacks)[1:]) < 2:
        return figures
    # A bootstrap of few attacks is too narrow, so widen it by the ratio of a t to a z interval.
    count = max(effective_units(sizes), 2)
    widening = t_over_z(count - 1) * sqrt(count / (count - 1))
    by_attack, figures = Trials(trials.scores, trials.is_bonafide, attacks), dict(figures)
    for name, other in compute(by_attack, attack_weights).items():
        figure = figures[name]
        if figure.resamples is not None and other.resamples is not None:
            both = np.clip(figure.resamples + widening * (other.resamples - other.value), 0, 1)
            figures[name] = replace(figure, new_attacks=replace(figure, resamples=both))
    return figures


def bounded_by_attack(figure: Figure, trials: Trials, threshold: float) -> Figure:
    """Bound `new_attacks` where errors are few, since resamples then understate the risk."""
    if figure.new_attacks is None or figure.evidence is None:
        return figure
    spoofs = trials.of_class(False)
    tally = spoofs.tally_at(threshold, by="attack")
    if tally.errors > 2 * np.count_nonzero(np.bincount(spoofs.origins["attack"])):  # type: ignore[index]
        return figure
    evidence = Evidence(figure.value, (*figure.evidence.tallies[:-1], tally))
    return replace(figure, new_attacks=replace(figure.new_attacks, ends=evidence.ends()))


def eer_of(trials: Trials, weights: Floats, attack_weights: Floats | None) -> Figure:
    """The EER, with one interval for these attacks and one for new attacks."""

    def compute(clips: Trials, drawn: Floats) -> Figures:
        return {"eer": clips.ranking().eer(drawn, len(clips.scores))}

    eer = with_new_attacks({"eer": trials.eer(weights)}, trials, attack_weights, compute)["eer"]
    return bounded_by_attack(eer, trials, trials.ranking().eer_point[1]) if eer.new_attacks else eer
