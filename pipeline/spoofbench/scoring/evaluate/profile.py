"""A detector's EER over a suite, against intelligibility, and against SNR."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from spoofbench.base.schema import CLEAN
from spoofbench.config.conditions import Condition
from spoofbench.scoring.evaluate.comparisons import by_condition
from spoofbench.scoring.evaluate.evaluation import Evaluation, Figures, Note, Place, with_training
from spoofbench.scoring.evaluate.sweeps import snr_sweeps
from spoofbench.scoring.metrics.bootstrap import Figure, average_of, combine, ratio
from spoofbench.scoring.metrics.detection import Floats
from spoofbench.scoring.metrics.ranks import rises

# Values of `slice`, under the condition `all`.
SUITE, KIND, SEVERITY, SWEEP = "suite", "suite_kind", "suite_severity", "sweep"
# An EER is a ratio of counts, so a rise that equals the limit may fall short by rounding.
ROUNDING = 1e-9


def suite_means(
    place: Place, eers: Mapping[str, Figure], conditions: Sequence[Condition]
) -> dict[Place, Figures]:
    """The mean EER of each suite, and of each of its kinds and severities."""
    groups: dict[tuple[str, str], list[Figure]] = defaultdict(list)
    for condition in conditions:
        if (grade := condition.grade) and not condition.probe and place.split in condition.splits:
            eer = eers.get(condition.name, Figure(np.nan, 0))
            groups[SUITE, grade.suite].append(eer)
            groups[KIND, f"{grade.suite}/{grade.kind}"].append(eer)
            groups[SEVERITY, f"{grade.suite}/{grade.severity}"].append(eer)
    return {
        place._replace(slice=name, slice_value=value): {"suite_eer": average_of(group)}
        for (name, value), group in groups.items()
    }


def breaking_point(eers: Mapping[str, Figure], stoi: Mapping[str, float], rise: float) -> Figures:
    """The highest STOI among the conditions that are shown to add `rise` to the clean EER."""
    names = [name for name in stoi if name != CLEAN and name in eers]
    if not names or CLEAN not in eers:
        return {}
    highest = partial(_highest_broken, np.array([stoi[name] for name in names]), rise)
    found = combine([eers[name] for name in (CLEAN, *names)], highest)
    broken = [name for name in eers if name != CLEAN and rises(eers[name], eers[CLEAN], rise)]
    # A condition that cuts or moves the speech has no STOI, but it can still be the only break.
    mildest = max(broken, key=lambda name: stoi.get(name, -np.inf), default="")
    return {"stoi_at_break": replace(found, value=stoi.get(mildest, np.nan), which=mildest)}


def _highest_broken(stoi: Floats, rise: float, eers: Floats) -> Floats:
    """Per column of `eers` (row 0 is clean), the highest STOI with that EER rise, or -inf."""
    highest = np.where(eers[1:] - eers[0] >= rise - ROUNDING, stoi[:, None], -np.inf).max(axis=0)
    return np.where(np.isnan(eers[0]), np.nan, highest)


def crossing(snrs: Sequence[float], level: float, eers: Floats) -> Floats:
    """For each column of `eers` (one row per SNR), the SNR at which it first rises to `level`.

    `snrs` falls. The answer is -inf if the EER stays below, and +inf if it starts above.
    """
    reached = eers >= level
    after = reached.argmax(axis=0)
    before, columns, at = np.maximum(after - 1, 0), np.arange(eers.shape[1]), np.array(snrs)
    share = ratio(level - eers[before, columns], eers[after, columns] - eers[before, columns])
    return np.select(
        [np.isnan(eers).any(axis=0), ~reached.any(axis=0), eers[0] > level, after == 0],
        [np.nan, -np.inf, np.inf, at[0]],
        at[before] + share * (at[after] - at[before]),
    )


def snr_at(snrs: Sequence[float], level: float, eers: Sequence[Figure]) -> Figure:
    """The `crossing` of the EERs, between those of their intervals' lower and upper ends."""
    curves = np.array([(eer.value, *eer.interval()) for eer in eers])
    value, *ends = crossing(snrs, level, curves).tolist()
    low, high = (end if np.isfinite(end) else np.nan for end in ends)
    return Figure(value, min(eer.n for eer in eers), ends=(low, high))


def robustness(
    figures: Mapping[Place, Figures],
    conditions: Sequence[Condition],
    stoi: Mapping[str, Mapping[str, float]],
    level: float,
    breaking_rise: float,
) -> Evaluation:
    """`stoi` is by split and condition. `level` is the EER whose SNR is sought."""
    results = Evaluation()
    with_eer = {place: named for place, named in figures.items() if "eer" in named}
    for place, named in by_condition(with_eer).items():
        eers = {condition: each["eer"] for condition, each in named.items()}
        if len(eers) < 2:
            continue
        results.add({place: breaking_point(eers, stoi.get(place.split, {}), breaking_rise)})
        results.add(suite_means(place, eers, conditions))
        sweeps = snr_sweeps([c for c in conditions if c.name in eers and not c.grade])
        for title, sweep in sweeps.items():
            snrs, names = zip(*reversed(sweep), strict=True)
            curve = [eers[name] for name in names]
            found = snr_at(snrs, level, curve)
            if np.isinf(found.value):
                results.notes.append(_no_crossing(place, title, snrs, level, curve))
                found = Figure(np.nan, found.n)
            at = place if len(sweeps) == 1 else place._replace(slice=SWEEP, slice_value=title)
            results.add({at: {"snr_at_eer_level": found}})
    return results


def _no_crossing(
    place: Place, title: str, snrs: Sequence[float], level: float, curve: Sequence[Figure]
) -> Note:
    how = f"is above {level * 100:g} % already at {snrs[0]:g} dB"
    if curve[0].value < level:
        how = f"stays below {level * 100:g} % down to {snrs[-1]:g} dB"
        if any(eer.interval()[1] >= level for eer in curve):
            how += " (these clips cannot show that the true EER does)"
    where = with_training(f"{place.split}/{title}", place.trained_on)
    return Note(place.detector, "info", f"The EER {how}, so no SNR marks that level.", where)
