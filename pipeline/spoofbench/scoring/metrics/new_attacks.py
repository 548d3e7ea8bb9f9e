"""Intervals that hold for other attacks of the same kind, not only for those that were tested."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from spoofbench.scoring.metrics.bootstrap import Figure, effective_units
from spoofbench.scoring.metrics.bounds import Evidence, t_over_z
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.tandem import Cost
from spoofbench.scoring.metrics.trials import Trials, bounded_by_eer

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
    """Bound `new_attacks`. A few attacks cause most errors, and resamples may lack them all."""
    if figure.new_attacks is None or figure.evidence is None:
        return figure
    tally = trials.of_class(False).tally_at(threshold, by="attack")
    evidence = Evidence(figure.value, (*figure.evidence.tallies[:-1], tally))
    low, high = evidence.ends()
    if len(evidence.tallies) == 1:
        # However alike the tested attacks are, the next one may always pass.
        high = max(high, figure.value + (1 - figure.value) / (evidence.clusters + 1))
    return replace(figure, new_attacks=replace(figure.new_attacks, ends=(low, high)))


def eer_of(trials: Trials, weights: Floats, attack_weights: Floats | None) -> Figure:
    """The EER, with one interval for these attacks and one for new attacks."""

    def compute(clips: Trials, drawn: Floats) -> Figures:
        return {"eer": clips.ranking().eer(drawn, len(clips.scores))}

    eer = with_new_attacks({"eer": trials.eer(weights)}, trials, attack_weights, compute)["eer"]
    return bounded_by_attack(eer, trials, trials.ranking().eer_point[1]) if eer.new_attacks else eer


def curves_of(
    trials: Trials,
    costs: Mapping[str, Cost],
    weights: Floats,
    attack_weights: Floats | None,
    eer: Figure,
) -> Figures:
    """ROC-AUC and the minimum costs, with both intervals. `eer` is the result of `eer_of`."""

    def compute(clips: Trials, drawn: Floats) -> Figures:
        return clips.curve_figures(costs, drawn, eer)

    figures = bounded_by_eer(compute(trials, weights), costs, eer)
    figures = with_new_attacks(figures, trials, attack_weights, compute)
    new = {name: each.new_attacks for name, each in figures.items() if each.new_attacks}
    if new and eer.new_attacks:
        new = bounded_by_eer(new, costs, eer.new_attacks)
    return {name: replace(each, new_attacks=new.get(name)) for name, each in figures.items()}
