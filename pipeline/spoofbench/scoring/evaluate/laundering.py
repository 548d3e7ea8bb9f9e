"""An attacker who degrades each fake in whichever intelligible way serves it best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.answers import Answers, Clips, read_answers
from spoofbench.scoring.evaluate.comparisons import over_folds
from spoofbench.scoring.evaluate.condition import folds_of
from spoofbench.scoring.evaluate.evaluation import ALL, Evaluation, Figures, Place
from spoofbench.scoring.evaluate.split_scorer import SplitScorer
from spoofbench.scoring.metrics.bootstrap import mean_of
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.trials import Trials


def open_to_attacker(stoi: Mapping[str, float], least: float) -> list[str]:
    """`clean`, then the intelligible conditions from the mildest down. The first wins a tie."""
    intelligible = (name for name, value in stoi.items() if name != CLEAN and value >= least)
    return [CLEAN, *sorted(intelligible, key=lambda name: -stoi[name])]


@dataclass
class _Attack:
    """One model's best scores so far, by row of the clean manifest. NaN: not a scored spoof."""

    clean: Answers
    best: Floats
    picked: NDArray[np.intp]

    @classmethod
    def on(cls, clean: Answers, clips: Clips) -> "_Attack":
        best = np.full(len(clips.table), np.nan)
        assert clean.trials
        spoofs = ~clean.trials.is_bonafide
        best[clean.rows[spoofs]] = clean.trials.scores[spoofs]
        return cls(clean, best, np.zeros(len(best), np.intp))

    def try_condition(self, number: int, trials: Trials, rows: NDArray[np.intp]) -> None:
        # A cut can leave a partial fake with no fake part, and so bona fide.
        better = ~trials.is_bonafide & (trials.scores > self.best[rows])
        self.best[rows[better]], self.picked[rows[better]] = trials.scores[better], number

    def figures(
        self, place: Place, chosen: NDArray[np.intp], conditions: Sequence[str], weights: Floats
    ) -> Iterator[tuple[Place, Figures]]:
        assert self.clean.trials
        clean, rows = self.clean.trials.take(chosen), self.clean.rows[chosen]
        spoofs = ~clean.is_bonafide
        scores = np.where(spoofs, self.best[rows], clean.scores)
        trials = Trials(scores, clean.is_bonafide, clean.units).take(np.argsort(scores))
        yield place, {"laundered_eer": trials.ranking().eer(weights, len(scores))}
        picked, units = self.picked[rows[spoofs]], clean.units[spoofs]
        for number, condition in enumerate(conditions):
            share = mean_of((picked == number) * 1.0, units, weights)
            yield place._replace(condition=condition), {"laundering_share": share}


def laundering(scorer: SplitScorer, conditions: Sequence[str]) -> Evaluation:
    """`conditions` are those of `open_to_attacker`."""
    clean, attacks = scorer.clips(CLEAN), {}
    for detector in scorer.detectors:
        for answers in read_answers(clean, detector, scorer.scoring):
            if answers.trials:
                attacks[detector.name, answers.trained_on, answers.fold] = _Attack.on(
                    answers, clean
                )
    detectors = {
        each.name: each for each in scorer.detectors if any(each.name == key[0] for key in attacks)
    }
    for number, condition in enumerate(conditions[1:] if attacks else [], start=1):
        clips = scorer.clips(condition)
        for name, detector in detectors.items():
            for answers in read_answers(clips, detector, scorer.scoring):
                attack = attacks.get((name, answers.trained_on, answers.fold))
                if attack and answers.trials:
                    attack.try_condition(number, answers.trials, clips.in_clean[answers.rows])
    figures: dict[Place, Figures] = {}
    for (name, trained_on, _), attack in attacks.items():
        for fold, chosen in folds_of(clean, detectors[name], attack.clean):
            if len(chosen):
                place = Place(name, detectors[name].task, trained_on, fold, scorer.split, ALL)
                figures.update(attack.figures(place, chosen, conditions, scorer.resampling.weights))
    results = Evaluation()
    results.add(figures | over_folds(figures))
    return results
