"""Several systems on one key: their ranks and their paired differences."""

from collections.abc import Mapping
from itertools import combinations
from math import isfinite, nan
from typing import Any

from spoofbench.base.schema import CLEAN
from spoofbench.scoring.evaluate.evaluation import Figures
from spoofbench.scoring.evaluate.summary import Summary, as_values
from spoofbench.scoring.metrics.bootstrap import Figure, difference
from spoofbench.scoring.metrics.ranks import ranks
from spoofbench.scoring.metrics.table import metric_named
from spoofbench.store import storage


def compare_systems(systems: Mapping[str, Summary], ranked_by: str) -> dict[str, Any]:
    """Each pair once, as the later system minus the earlier. All must share their resamples."""
    leading = [each.figures[()].get(ranked_by, Figure(nan, 0)) for each in systems.values()]
    return {
        "format_version": storage.FORMAT_VERSION,
        "systems": {name: summary.result for name, summary in systems.items()},
        "ranked_by": ranked_by,
        "ranks": {
            name: dict(zip(("rank", "rank_low", "rank_high"), rank, strict=True))
            for name, rank in zip(systems, ranks(leading), strict=True)
        },
        "differences": [
            {"system": later, "versus": earlier, **_pair(systems[later], systems[earlier])}
            for earlier, later in combinations(systems, 2)
        ],
    }


def versus_clean(summary: Summary) -> dict[str, Any]:
    """Where the clips were broken down by condition: each one's figures minus the clean ones."""
    figures = {at[1]: named for at, named in summary.figures.items() if at[:1] == ("condition",)}
    clean = figures.pop(CLEAN, None)
    return {name: _differences(named, clean) for name, named in figures.items()} if clean else {}


def _pair(this: Summary, that: Summary) -> dict[str, Any]:
    found = _differences(this.figures[()], that.figures[()])
    for place in filter(None, this.figures):
        column, value = place
        gaps = _differences(this.figures[place], that.figures[place])
        found.setdefault("by", {}).setdefault(column, {})[value] = gaps
    return found


def _differences(this: Figures, that: Figures) -> dict[str, Any]:
    both = (name for name in this if name in that and metric_named(name).paired)
    gaps = {name: difference(this[name], that[name]) for name in both}
    return as_values({name: gap for name, gap in gaps.items() if isfinite(gap.value)})
