"""Who and what a detector fails on: the worst slice, gaps between groups, and crossed EERs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import UNKNOWN
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.slices import Rows, Slicing
from spoofbench.scoring.metrics.bootstrap import Figure, average_of
from spoofbench.scoring.metrics.bounds import Evidence
from spoofbench.scoring.metrics.extremes import largest_gap, worst_of
from spoofbench.scoring.metrics.operating import RATES, REAL_FLAGGED
from spoofbench.scoring.metrics.trials import Trials

# Values of `slice`, whose `slice_value` is a column. A crossed cell's slice is `cross:<source>`.
WORST, GAP, CROSS = "worst", "gap", "cross"
MOST_CELLS = 20_000
# With no error in this many independent clips, the true rate may still be 17 %.
FEWEST_CLIPS_IN_GROUP = 20


def worst_rates(parts: Mapping[str, Figures]) -> Figures:
    """The highest of each error rate among the slices of one column."""
    found = {rate: {at: each[rate] for at, each in parts.items() if rate in each} for rate in RATES}
    return {f"worst_{rate}": worst_of(each) for rate, each in found.items() if each}


def compare_groups(slices: Mapping[str, Figures]) -> Figures:
    """Marks the groups that are too small in `slices`, and gives the largest gap between the rest.

    With fewer than two others, the gap is between all groups.
    """
    rates = {
        name: rate
        for name, figures in slices.items()
        if name != UNKNOWN and (rate := figures.get(REAL_FLAGGED)) and rate.evidence
    }
    large = {}
    for name, rate in rates.items():
        assert rate.evidence
        is_small = rate.evidence.effective_clips < FEWEST_CLIPS_IN_GROUP
        slices[name]["too_small"] = Figure(float(is_small), rate.n)
        if not is_small:
            large[name] = rate
    if len(rates) < 2:
        return {}
    gap = largest_gap(rates)
    # Keep the gap over all groups if its lower end is higher: even a small group can show a gap.
    if len(large) > 1 and not gap.interval()[0] > (among_large := largest_gap(large)).interval()[0]:
        gap = among_large
    return {"real_flagged_gap": gap}


def check_cells(rows: str, columns: str, count: int) -> None:
    if count > MOST_CELLS:
        raise SpoofbenchError(
            f"'{rows}' by '{columns}' has {count:,} cells, and a table may have {MOST_CELLS:,}. "
            "Take a coarser column, or slice by one at a time."
        )


def members_of(slicing: Slicing, side: np.ndarray) -> dict[str, Rows]:
    """The clips of one class that have each value."""
    codes = np.unique(slicing.codes[side])
    return {slicing.values[at]: np.flatnonzero(side & (slicing.codes == at)) for at in codes}


def crossed_eers(
    trials: Trials, sources: Slicing, attacks: Slicing, with_intervals: bool
) -> tuple[dict[tuple[str, str], Figure], Figures]:
    """The EER of each kind of real speech against each kind of fake, and their mean and worst.

    Cells are many, so their intervals are the bounds alone, without resamples.
    """
    real, fake = members_of(sources, trials.is_bonafide), members_of(attacks, ~trials.is_bonafide)
    check_cells(sources.column, attacks.column, len(real) * len(fake))
    cells, of_attacks = {}, {name: trials.take(rows) for name, rows in fake.items()}
    for source, rows in real.items():
        ours = trials.take(rows)
        for attack, theirs in of_attacks.items():
            bare = Trials.merged(replace(ours, origins=None), replace(theirs, origins=None))
            eer, threshold = bare.ranking().eer_point
            evidence = Evidence(eer, (ours.tally_at(threshold), theirs.tally_at(threshold)))
            ends = evidence.ends() if with_intervals else (np.nan, np.nan)
            cells[source, attack] = Figure(eer, len(bare.scores), ends=ends, evidence=evidence)
    return cells, over_cells(cells, len(trials.scores))


def over_cells(cells: Mapping[tuple[str, str], Figure], clips: int) -> Figures:
    if not cells:
        return {}
    worst = worst_of({f"{source} against {attack}": eer for (source, attack), eer in cells.items()})
    return {"mean_eer": replace(average_of(list(cells.values())), n=clips), "worst_eer": worst}
