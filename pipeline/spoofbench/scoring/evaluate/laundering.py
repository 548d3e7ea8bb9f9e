"""Laundering: an attacker picks for each fake the intelligible condition that passes best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.answers import Answers
from spoofbench.scoring.evaluate.evaluation import ALL, Figures, Place
from spoofbench.scoring.evaluate.folds import over_folds
from spoofbench.scoring.evaluate.slices import Rows
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import mean_of
from spoofbench.scoring.metrics.new_attacks import eer_of
from spoofbench.scoring.metrics.operating import FAKES_PASSED, rates_at
from spoofbench.scoring.metrics.trials import Trials


def open_to_attacker(stoi: Mapping[str, float], least: float) -> list[str]:
    """`clean`, then the intelligible conditions from the mildest down. The first wins a tie."""
    intelligible = (name for name, value in stoi.items() if name != CLEAN and value >= least)
    return [CLEAN, *sorted(intelligible, key=lambda name: -stoi[name])]


class _Attack:
    """One model's most bona fide score of each spoof so far, by row of the clean manifest."""

    def __init__(self, clean: Answers, trials: Trials) -> None:
        self.clean, self.trials = clean, trials
        self.best = np.full(len(clean.clips.table), np.nan)
        self.best[clean.rows] = np.where(trials.is_bonafide, np.nan, trials.scores)
        self.picked = np.zeros(len(self.best), np.intp)
        self.tried = {0: CLEAN}

    def try_condition(self, number: int, name: str, trials: Trials, rows: Rows) -> None:
        # A cut can leave a partial fake with no fake part, and so bona fide.
        better = ~trials.is_bonafide & (trials.scores > self.best[rows])
        self.best[rows[better]], self.picked[rows[better]] = trials.scores[better], number
        self.tried[number] = name

    def figures(self) -> Iterator[tuple[Place, Figures]]:
        weights = self.clean.drawn.weights, self.clean.drawn.attack_weights
        for place, chosen in self.clean.folds():
            clean, rows = self.trials.take(chosen), self.clean.rows[chosen]
            spoofs = ~clean.is_bonafide
            scores = np.where(spoofs, self.best[rows], clean.scores)
            attacked = Trials.merged(replace(clean, scores=scores))
            figures = {"laundered_eer": eer_of(attacked, *weights)}
            if (point := self.clean.tuning.point) and spoofs.any():
                rates = rates_at(attacked, point.threshold, *weights)
                figures["laundered_fakes_passed"] = rates[FAKES_PASSED]
            yield place._replace(condition=ALL), figures
            for number, condition in self.tried.items():
                is_picked = self.picked[rows[spoofs]] == number
                share = mean_of(is_picked * 1.0, clean.units[spoofs], weights[0])
                yield place._replace(condition=condition), {"laundering_share": share}


def laundering(scorer: SplitScorer, conditions: Sequence[str]) -> dict[Place, Figures]:
    """Each model's laundered figures. `conditions` must come from `open_to_attacker`."""
    attacks = {
        each.model: _Attack(each, each.trials)
        for each in scorer.answers(CLEAN)
        if each.trials and not each.partial
    }
    scorer = scorer.only({detector for detector, _, _ in attacks})
    for number, condition in enumerate(conditions[1:], start=1):
        for answers in scorer.answers(condition):
            if (attack := attacks.get(answers.model)) and answers.trials:
                attack.try_condition(number, condition, answers.trials, answers.in_clean)
    # With no condition to try, a model would seem to withstand an attack that never took place.
    tried = (attack for attack in attacks.values() if len(attack.tried) > 1)
    figures = dict(found for attack in tried for found in attack.figures())
    return figures | over_folds(figures)
