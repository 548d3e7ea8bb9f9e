"""What `spoofbench score` and `score_arrays` hand to the evaluator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import NamedTuple

import numpy as np
import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, CLEAN, LABELS, UNKNOWN, label_of
from spoofbench.config.scoring import check_resamples, threshold_problem
from spoofbench.scoring.evaluate.evaluator import Scale
from spoofbench.scoring.evaluate.operating_point import Target
from spoofbench.scoring.evaluate.slices import Rows, Slicing
from spoofbench.scoring.metrics.bootstrap import Resampling, draw
from spoofbench.scoring.metrics.detection import Floats, are_not_probabilities
from spoofbench.scoring.metrics.operating import RATES
from spoofbench.scoring.metrics.trials import Trials
from spoofbench.scoring.read.asv import AsvScores, Asvspoof5Rates
from spoofbench.scoring.read.members import attacks_of


def target_of(real_flagged: float | None, fakes_passed: float | None) -> Target | None:
    rates = zip(RATES, (real_flagged, fakes_passed), strict=True)
    given = [(name, rate) for name, rate in rates if rate is not None]
    if len(given) > 1:
        raise SpoofbenchError("A threshold is set for real flagged or for fakes passed. Give one.")
    if given and not 0 < given[0][1] < 1:
        raise SpoofbenchError(
            f"{given[0][0]} is {given[0][1]:g}. Give a fraction between 0 and 1: 1 % is 0.01."
        )
    return given[0] if given else None


@dataclass(frozen=True)
class Options(Scale):
    """The options of `score_arrays`, which describes them."""

    asv: AsvScores | Asvspoof5Rates | None = None
    bootstrap: int = 1000
    seed: int = 2025
    metrics: Sequence[str] = ()
    target: Target | None = None

    def check(self, values: Floats) -> None:
        if self.higher_is not in LABELS:
            raise SpoofbenchError(
                f"higher_is must be 'bonafide' or 'spoof', not {self.higher_is!r}."
            )
        if self.output not in ("score", "probability", "logit", "llr"):
            raise SpoofbenchError(
                f"output must be score, probability, logit or llr, not {self.output!r}."
            )
        if self.threshold is not None and not isfinite(self.threshold):
            raise SpoofbenchError(f"The threshold is {self.threshold}. Give a finite number.")
        if problem := threshold_problem(self.threshold, self.output):
            raise SpoofbenchError(problem)
        if self.threshold is not None and self.target:
            raise SpoofbenchError(
                f"A threshold is given, so none can be set for {self.target[0]}. Leave one out."
            )
        if self.output == "probability" and are_not_probabilities(values).any():
            raise SpoofbenchError(
                f"The scores run from {values.min():g} to {values.max():g}, so they are not "
                "probabilities. Declare their output as score, logit or llr."
            )
        try:
            check_resamples(self.bootstrap)
        except ValueError as error:
            raise SpoofbenchError(f"bootstrap: {error}") from None


@dataclass(frozen=True)
class Labelled:
    """Scored clips, in any order."""

    labels: pd.Series
    scores: Floats
    speakers: pd.Series | None = None
    attacks: pd.Series | None = None
    originals: Rows | None = None
    """For each clip, the row of the first clip that has the same samples."""
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)

    def ranked(self, options: Options) -> "Ranked":
        options.check(self.scores)
        is_bonafide, speakers = _is_bonafide(self.labels), self.speakers
        attacks = attacks_of(self.attacks, is_bonafide)
        drawn = draw(
            pd.Series(UNKNOWN, range(len(is_bonafide))) if speakers is None else speakers,
            is_bonafide,
            options.bootstrap,
            int(options.seed),
            attacks=attacks,
            originals=self.originals,
        )
        order = np.argsort(scores := options.sign * self.scores, kind="stable")
        trials = Trials(scores, is_bonafide, drawn.units, drawn.origins).take(order)
        return Ranked(trials, drawn, order, is_bonafide, self.columns, attacks)


class Ranked(NamedTuple):
    trials: Trials
    drawn: Resampling
    order: Rows
    """Each trial's position in the input. The fields below are in input order."""
    is_bonafide: np.ndarray
    columns: pd.DataFrame
    attacks: pd.Series | None

    def slicing(self, column: str) -> Slicing:
        return Slicing.of(self.columns, column, self.is_bonafide).take(self.order)

    @property
    def clean(self) -> Trials:
        """The trials that may set a threshold: only the clean ones, if the key has conditions."""
        if "condition" in self.columns and (rows := self.columns["condition"] == CLEAN).any():
            return self.trials.take(np.flatnonzero(rows.to_numpy(bool)[self.order]))
        return self.trials


def _is_bonafide(labels: pd.Series) -> np.ndarray:
    codes, words = pd.factorize(labels, use_na_sentinel=False)
    meanings = [label_of(str(word)) for word in words]
    if unknown := [word for word, label in zip(words, meanings, strict=True) if label is None]:
        raise SpoofbenchError(
            f"Unknown labels {examples(unknown)}. Give 'bonafide' and 'spoof'; "
            "0 and 1 are used both ways round, so map them first."
        )
    return (np.array(meanings) == BONAFIDE)[codes]
