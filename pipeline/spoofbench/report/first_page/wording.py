"""What the first page's sentences share."""

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import rounded_percent
from spoofbench.report.results import Lookup
from spoofbench.scoring.metrics.table import metric_named

AT_CLEAN = Lookup(CLEAN)


def percent(rate: float | None) -> str:
    return f"{rounded_percent(rate or 0)} %"


def metric_words(metric: str) -> str:
    return metric_named(metric).label.lower().replace("eer", "EER").replace("f1", "F1")
