"""What the first page's sentences share."""

from spoofbench.base.schema import CLEAN
from spoofbench.report.blocks import rounded_percent
from spoofbench.report.results import Lookup
from spoofbench.scoring.metrics.table import metric_named

AT_CLEAN = Lookup(CLEAN)


def percent(rate: float | None) -> str:
    return f"{rounded_percent(rate or 0)} %"


def with_brackets(name: str) -> str:
    """'d, trained on b' as 'd (trained on b)', for where more words follow the name."""
    return f"{name.replace(', ', ' (', 1)})" if ", " in name else name


def metric_words(metric: str) -> str:
    return metric_named(metric).label.lower().replace("eer", "EER").replace("f1", "F1")
