"""Several systems on one key: their ranks and their paired differences."""

from collections.abc import Mapping
from itertools import combinations
from math import isfinite, nan
from typing import Any

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.plain_values import as_values
from spoofbench.scoring.evaluate.summary import Summary, nested
from spoofbench.scoring.metrics.bootstrap import Figure, difference
from spoofbench.scoring.metrics.ranks import Rank, ranks_with_new_attacks
from spoofbench.scoring.metrics.table import metric_named
from spoofbench.store import storage


def compare_systems(systems: Mapping[str, Summary], ranked_by: str) -> dict[str, Any]:
    """The ranks, and each later system minus each earlier one. All must share their resamples."""
    leading = [each.figures[()].get(ranked_by, Figure(nan, 0)) for each in systems.values()]
    ranks = dict(zip(systems, ranks_with_new_attacks(leading), strict=True))
    new = {
        name: [rank["new_attacks_rank_low"], rank["new_attacks_rank_high"]]
        for name, rank in ranks.items()
        if rank["new_attacks_rank_low"]
    }
    return {
        "format_version": storage.FORMAT_VERSION,
        "systems": {name: summary.result() for name, summary in systems.items()},
        "ranked_by": ranked_by,
        "ranks": {name: {key: rank[key] for key in Rank._fields} for name, rank in ranks.items()},
        "ranks_new_attacks": new,
        "differences": [
            {"system": later, "versus": earlier, **_pair(systems[later], systems[earlier])}
            for earlier, later in combinations(systems, 2)
        ],
    }


def versus_clean(summary: Summary) -> dict[str, Any]:
    """Each condition's figures minus the clean ones. Empty unless sliced by condition."""
    figures = {at[1]: named for at, named in summary.figures.items() if at[:1] == ("condition",)}
    clean = figures.pop(CLEAN, None)
    return {at: as_values(_differences(each, clean)) for at, each in figures.items() if clean}


def _pair(this: Summary, that: Summary) -> dict[str, Any]:
    return nested({at: _differences(each, that.figures[at]) for at, each in this.figures.items()})


def _differences(this: Figures, that: Figures) -> Figures:
    both = (name for name in this if name in that and metric_named(name).paired)
    gaps = {name: difference(this[name], that[name]) for name in both}
    return {name: gap for name, gap in gaps.items() if isfinite(gap.value)}
