"""Metrics of hard decisions, all from confusion counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from spoofbench.base.schema import LABELS
from spoofbench.scoring.metrics.bootstrap import Figure, Units, effective_units, ratio, with_sample
from spoofbench.scoring.metrics.bounds import Evidence, Origins, Tally
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.f1_bounds import ClassErrors

Classes = NDArray[np.intp]


@dataclass(frozen=True)
class Decisions:
    """True and predicted classes, as positions in `classes`."""

    classes: Sequence[str]
    bonafide_classes: Sequence[str]
    truth: Classes
    predicted: Classes
    units: Units
    origins: Origins | None = None

    @classmethod
    def binary(
        cls,
        is_bonafide: NDArray[np.bool_],
        accepted: NDArray[np.bool_],
        units: Units,
        origins: Origins | None = None,
    ) -> "Decisions":
        truth, predicted = np.intp(1) - is_bonafide, np.intp(1) - accepted
        return cls(LABELS, LABELS[:1], truth, predicted, units, origins)

    def take(self, rows: NDArray[np.intp]) -> "Decisions":
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            units=self.units[rows],
            origins=None if self.origins is None else self.origins.take(rows),
        )

    def joined(self, other: "Decisions") -> "Decisions":
        known = [each.origins for each in (self, other) if each.origins is not None]
        return replace(
            self,
            truth=np.append(self.truth, other.truth),
            predicted=np.append(self.predicted, other.predicted),
            units=np.append(self.units, other.units),
            origins=np.concatenate(known) if len(known) == 2 else None,
        )

    @property
    def is_bonafide_class(self) -> NDArray[np.bool_]:
        return np.array([name in self.bonafide_classes for name in self.classes])

    def collapsed_onto(self, share: float) -> tuple[str, float] | None:
        """The class that gets `share` or more of each true class's answers, on average, if any."""
        present = np.unique(self.truth)
        if len(present) < 2:
            return None
        favourite = int(np.bincount(self.predicted).argmax())
        chosen = self.predicted == favourite
        # Averaged over true classes: a good detector also calls 97 % of ASVspoof 2021 DF spoof.
        if np.mean([chosen[self.truth == true].mean() for true in present]) < share:
            return None
        return self.classes[favourite], float(chosen.mean())

    def confusion(self) -> dict[str, Figure]:
        size = len(self.classes)
        counts = np.bincount(self.truth * size + self.predicted, minlength=size * size)
        names = (f"confusion:{true}:{said}" for true in self.classes for said in self.classes)
        return {
            name: Figure(float(count), len(self.truth))
            for name, count in zip(names, counts, strict=True)
        }

    def figures(self, weights: Floats) -> dict[str, Figure]:
        weights, size, n = with_sample(weights), len(self.classes), len(self.truth)

        def by_unit(classes: Classes, counted: NDArray[np.bool_] | None = None) -> np.ndarray:
            cells = self.units.astype(np.intp) * size + classes
            return np.bincount(cells, counted, weights.shape[1] * size).reshape(-1, size)

        true_by_unit = by_unit(self.truth)
        true, said = weights @ true_by_unit, weights @ by_unit(self.predicted)
        right = weights @ by_unit(self.truth, self.truth == self.predicted)
        f1 = ratio(2 * right, true + said)
        # A resample that lacks one of the sample's classes has no balanced accuracy.
        present = true[0] > 0
        values = {
            "accuracy": ratio(right.sum(1), true.sum(1)),
            "balanced_accuracy": ratio(right, true)[:, present].mean(1),
            "macro_f1": ratio(np.nansum(f1, 1), (true + said > 0).sum(1)),
        }
        if present.sum() < 2:
            values |= dict.fromkeys(("balanced_accuracy", "macro_f1"), np.full(1, np.nan))
            # Precision needs clips of another class.
            f1 = np.full((1, size), np.nan)
        units = effective_units(true_by_unit.sum(1))
        figures = {name: Figure.of(value, n, units) for name, value in values.items()}
        for position, name in enumerate(self.classes):
            units = effective_units(true_by_unit[:, position])
            figures[f"f1:{name}"] = Figure.of(f1[:, position], int(true[0, position]), units)
        figures |= self._bounded(figures, np.flatnonzero(present))
        if self.bonafide_classes:
            real = self.is_bonafide_class
            is_wrong = real[self.truth] != real[self.predicted]
            wrong = weights @ by_unit(self.truth, is_wrong)
            for name, side in (("fpr", real), ("fnr", ~real)):
                total = true[:, side].sum(1)
                units = effective_units(true_by_unit[:, side].sum(1))
                figures[name] = Figure.of(ratio(wrong[:, side].sum(1), total), int(total[0]), units)
                if total[0]:
                    figures[name] = figures[name].bounded(self._rate(is_wrong, side[self.truth]))
        return figures

    def _rate(self, counted: NDArray[np.bool_], chosen: NDArray[np.bool_]) -> Evidence:
        """The share of the chosen clips that are counted."""
        rows = np.flatnonzero(chosen)
        tally = Tally.of(counted[rows], None if self.origins is None else self.origins.take(rows))
        return Evidence(tally.errors / tally.n, (tally,))

    def _bounded(self, figures: dict[str, Figure], present: Classes) -> dict[str, Figure]:
        """The accuracies and F1, with intervals that hold for few errors and few speakers."""
        accuracy, balanced = figures["accuracy"], figures["balanced_accuracy"]
        if accuracy.resamples is None or not accuracy.n:
            return {}
        wrong = self.truth != self.predicted
        accuracy = accuracy.bounded(Evidence(1 - accuracy.value, (Tally.of(wrong, self.origins),)))
        accuracy = replace(accuracy, ends=(1 - accuracy.ends[1], 1 - accuracy.ends[0]))
        if len(present) < 2:
            return {"accuracy": accuracy}
        bounded, far = {}, []
        for true in present:
            is_own, name = self.truth == true, f"f1:{self.classes[true]}"
            missed, claimed = self._rate(wrong, is_own), self._rate(self.predicted == true, ~is_own)
            errors = ClassErrors(missed, claimed, 1 / is_own.mean() - 1)
            bounded[name] = figures[name].bounded_like(errors.f1_ends(), accuracy)
            far.append([*np.subtract(missed.ends(), missed.rate), missed.resolution])
        above, below, resolution = (np.linalg.norm(far, axis=0) / len(far)).tolist()
        balanced = balanced.bounded_like([balanced.value - below, balanced.value + above], accuracy)
        balanced = replace(balanced, resolution=resolution)
        # A class that is only ever predicted has an F1 of 0, and counts in the mean.
        count = len(np.union1d(present, self.predicted))
        ends = np.sum([each.ends for each in bounded.values()], axis=0) / count
        macro = figures["macro_f1"].bounded_like(ends, balanced)
        return bounded | {"accuracy": accuracy, "balanced_accuracy": balanced, "macro_f1": macro}
