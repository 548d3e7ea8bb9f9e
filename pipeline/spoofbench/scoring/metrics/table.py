"""Every metric: its name, label, unit and direction.

To add one, write its function in a file of its own and give it an entry with `compute`. It is then
reported wherever `scoring.metrics` or `--metric` names it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from spoofbench.base.errors import SpoofbenchError, suggest
from spoofbench.base.registry import PLUGIN_METRICS
from spoofbench.scoring.metrics.detection import Floats, eer_fpr_argmin, eer_organisers


@dataclass(frozen=True)
class Metric:
    name: str
    """The name in `metrics.csv` and JSON."""
    label: str
    """The name in the report."""
    unit: Literal["percent", "cost", "decimal", "index", "count"]
    """`percent` is stored as a fraction. Decimals shown: `cost` 4, `index` 3, `decimal` 2."""
    better: Literal["lower", "higher"] | None
    compute: Callable[[Floats, Floats], float] | None = None
    """Maps bona fide and spoof scores (higher is bona fide) to a value. None if it needs more."""
    paired: bool = True
    """Whether it is compared with clean speech and other detectors. With `compute`, that also gives
    it an interval, at the cost of one call per resample."""
    source: Literal["scores", "workflow", "decisions", "localisation", "tandem"] = "scores"
    """What it is computed from. `workflow` means more than one set of scores."""

    @property
    def heading(self) -> str:
        return self.label + (" (%)" if self.unit == "percent" else "")


_across = partial(Metric, source="workflow", paired=False)
_in_time = partial(Metric, source="localisation", paired=False)
_decided = partial(Metric, source="decisions", paired=False)
_TABLE = [
    Metric("eer", "EER", "percent", "lower"),
    Metric("eer_organisers", "EER, organisers' code", "percent", "lower", eer_organisers, False),
    Metric("eer_fpr_argmin", "EER, fpr[argmin]", "percent", "lower", eer_fpr_argmin, False),
    Metric("roc_auc", "ROC-AUC", "percent", "higher"),
    Metric("min_dcf", "minDCF", "cost", "lower"),
    Metric("act_dcf", "actDCF", "cost", "lower", paired=False),
    Metric("cllr", "Cllr", "cost", "lower", paired=False),
    Metric("min_cllr", "min Cllr", "cost", "lower", paired=False),
    Metric("act_dcf_calibrated", "actDCF, calibrated", "cost", "lower", paired=False),
    Metric("cllr_calibrated", "Cllr, calibrated", "cost", "lower", paired=False),
    Metric("bpcer_at_apcer_10", "BPCER at APCER 10 %", "percent", "lower"),
    Metric("bpcer_at_apcer_5", "BPCER at APCER 5 %", "percent", "lower"),
    Metric("real_flagged", "Real flagged", "percent", "lower"),
    Metric("fakes_passed", "Fakes passed", "percent", "lower"),
    Metric("min_tdcf_2019", "min t-DCF 2019", "cost", "lower"),
    Metric("min_tdcf_2021", "min t-DCF 2021", "cost", "lower"),
    Metric("min_a_dcf", "min a-DCF", "cost", "lower", source="tandem"),
    Metric("t_eer", "t-EER", "percent", "lower", source="tandem"),
    Metric("n_bonafide", "Bona fide", "count", None, paired=False),
    Metric("n_spoof", "Spoof", "count", None, paired=False),
    Metric("n_declined_bonafide", "Bona fide declined", "count", None, paired=False),
    Metric("n_declined_spoof", "Spoof declined", "count", None, paired=False),
    _across("worst_real_flagged", "Worst real flagged", "percent", "lower"),
    _across("worst_fakes_passed", "Worst fakes passed", "percent", "lower"),
    _across("real_flagged_gap", "Largest gap in real flagged", "percent", "lower"),
    _across("worst_attack_passed", "Fakes passed, worst attack", "percent", "lower"),
    _across("too_small", "Too small to tell", "count", None),
    _across("laundered_fakes_passed", "Fakes passed, laundered", "percent", "lower", paired=True),
    _across("mean_seconds", "Seconds per clip", "decimal", None),
    _across("miss_at_dev", "Real flagged at the dev EER", "percent", "lower", paired=True),
    _across("false_accept_at_dev", "Fakes passed at the dev EER", "percent", "lower", paired=True),
    _across("eer_with_clean", "EER with the clean clips", "percent", "lower"),
    _across("mean_eer", "Mean EER", "percent", "lower", paired=True),
    _across("worst_eer", "Worst EER", "percent", "lower"),
    _across("average_eer", "Average EER", "percent", "lower", paired=True),
    _across("pooled_eer", "Pooled EER", "percent", "lower", paired=True),
    _across("suite_eer", "Suite mean EER", "percent", "lower", paired=True),
    _across("laundered_eer", "Laundered EER", "percent", "lower", paired=True),
    _across("laundering_share", "Share of the spoofs", "percent", None),
    _across("clips_changed", "Clips altered", "percent", None),
    _across("flipped", "Decisions flipped", "percent", "lower"),
    _across("flipped_bonafide", "Real flipped", "percent", "lower"),
    _across("flipped_spoof", "Fakes flipped", "percent", "lower"),
    _across("more_real_flagged", "More real flagged", "percent", "lower"),
    _across("more_fakes_passed", "More fakes passed", "percent", "lower"),
    _across("shift_bonafide", "Shift of real clips' scores", "index", None),
    _across("shift_spoof", "Shift of fakes' scores", "index", None),
    _across("clean_score_sd", "Standard deviation of clean scores", "index", None),
    _across("stoi_at_break", "STOI at the break", "index", "lower"),
    _across("snr_at_eer_level", "SNR (dB)", "decimal", "lower"),
    _in_time("range_eer", "Range EER", "percent", "lower", paired=True),
    _in_time("segment_precision", "Segment precision", "percent", "higher"),
    _in_time("segment_recall", "Segment recall", "percent", "higher"),
    _in_time("segment_f1", "Segment F1", "percent", "higher", paired=True),
    _in_time("add_score", "ADD score", "percent", "higher"),
    _decided("accuracy", "Accuracy", "percent", "higher", paired=True),
    _decided("balanced_accuracy", "Balanced accuracy", "percent", "higher", paired=True),
    _decided("macro_f1", "Macro F1", "percent", "higher", paired=True),
    _decided("fpr", "Real flagged by its decisions", "percent", "lower"),
    _decided("fnr", "Fakes passed by its decisions", "percent", "lower"),
]
BUILT_IN = {metric.name: metric for metric in _TABLE}
# Other people's EERs, for comparison with published tables.
EER_VARIANTS = ("eer_organisers", "eer_fpr_argmin")


@cache
def metric_named(name: str) -> Metric:
    """The metric, also for `f1:<class>` and `segment_eer_<n>ms`. Unknown names get a default."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name in PLUGIN_METRICS:
        return PLUGIN_METRICS.load(name)
    if name.startswith("f1:"):
        return _decided(name, f"F1 {name.removeprefix('f1:')}", "percent", "higher")
    if name.startswith("segment_eer_"):
        milliseconds = name.removeprefix("segment_eer_").removesuffix("ms")
        return _in_time(name, f"Segment EER, {milliseconds} ms", "percent", "lower")
    return Metric(name, name, "cost", None, paired=False)


def requested(names: Iterable[str]) -> list[Metric]:
    """The metrics that a user asks for beside the standard ones."""
    for name, entry in PLUGIN_METRICS.from_plugins.items():
        if name in BUILT_IN:
            raise PLUGIN_METRICS.clash(entry, "spoofbench")
    known = [*(metric.name for metric in _TABLE if metric.compute), *PLUGIN_METRICS]
    metrics = [metric_named(name) for name in dict.fromkeys(names)]
    if unknown := [metric.name for metric in metrics if not metric.compute]:
        raise SpoofbenchError(
            f"There is no optional metric '{unknown[0]}'. {suggest(unknown[0], known)} "
            "The standard ones are always given."
        )
    return metrics
