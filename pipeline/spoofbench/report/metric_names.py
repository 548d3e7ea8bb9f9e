"""How each metric is named and shown. One that is not listed appears under its stored name."""

from spoofbench.report.blocks import Unit

_RATES = {
    "eer": "EER",
    "eer_organisers": "EER, organisers' code",
    "eer_fpr_argmin": "EER, fpr[argmin]",
    "eer_with_clean": "EER with the clean clips",
    "roc_auc": "ROC-AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "fpr": "FPR",
    "fnr": "FNR",
    "miss_at_dev": "Miss rate",
    "false_accept_at_dev": "False accept rate",
    "range_eer": "Range EER",
    "segment_precision": "Segment precision",
    "segment_recall": "Segment recall",
    "segment_f1": "Segment F1",
    "add_score": "ADD score",
    "mean_eer": "Mean EER",
    "worst_eer": "Worst EER",
}
_OTHERS: dict[str, tuple[str, Unit]] = {
    "min_dcf": ("minDCF", "cost"),
    "act_dcf": ("actDCF", "cost"),
    "cllr": ("Cllr", "cost"),
    "min_tdcf_2019": ("min t-DCF 2019", "cost"),
    "min_tdcf_2021": ("min t-DCF 2021", "cost"),
    "n_bonafide": ("Bona fide", "count"),
    "n_spoof": ("Spoof", "count"),
    "snr_at_eer_level": ("SNR (dB)", "decimal"),
}
SEGMENT_EER = "segment_eer_"


def name_of(metric: str) -> str:
    if metric.startswith("f1:"):
        return f"F1 {metric.removeprefix('f1:')}"
    if metric.startswith(SEGMENT_EER):
        return f"Segment EER, {metric.removeprefix(SEGMENT_EER).removesuffix('ms')} ms"
    return _RATES.get(metric) or _OTHERS.get(metric, (metric,))[0]


def unit_of(metric: str) -> Unit:
    if metric in _RATES or metric.startswith(("f1:", SEGMENT_EER)):
        return "percent"
    return _OTHERS.get(metric, (metric, "cost"))[1]


def heading_of(metric: str) -> str:
    return name_of(metric) + (" (%)" if unit_of(metric) == "percent" else "")


def higher_is_better(metric: str) -> bool:
    return any(word in metric for word in ("accuracy", "f1", "auc", "precision", "recall", "score"))


def is_of_classes(metric: str) -> bool:
    of_decisions = ("accuracy", "balanced_accuracy", "macro_f1", "fpr", "fnr")
    return metric in of_decisions or metric.startswith("f1:")


def is_localisation(metric: str) -> bool:
    return metric.startswith("segment_") or metric in ("range_eer", "add_score")
