"""Finding the fake stretch inside a clip."""

from collections.abc import Iterator

from spoofbench.report.blocks import Block
from spoofbench.report.curves import against_snr
from spoofbench.report.metric_tables import detector_by_condition, metric_by_condition
from spoofbench.report.results import BenchmarkResults
from spoofbench.scoring.metrics.table import metric_named

CAPTION = (
    "Segment EER pools all frames of one length, and a frame with any spoof in it is spoof. "
    "Range EER, precision, recall and F1 weigh errors by duration, with spoof as positive."
)


def localisation(results: BenchmarkResults) -> Iterator[Block]:
    if systems := results.with_metric("range_eer"):
        yield from against_snr(results, systems, "range_eer")
        caption = "Errors are weighted by duration. Lower is better, and 50 is chance."
        yield detector_by_condition(results, systems, "range_eer", caption)
    for system in (*results.systems, *results.on_other_splits):
        metrics = [name for name in system.metrics() if metric_named(name).source == "localisation"]
        folded = system.split != "test"
        yield metric_by_condition(system, metrics, "localisation", "Localisation", CAPTION, folded)
