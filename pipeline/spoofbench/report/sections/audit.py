"""The audit's findings, and the figures behind them."""

from collections.abc import Iterator, Mapping
from typing import Any

from spoofbench.audit.findings import SHARED_THINGS
from spoofbench.audit.shortcuts import CUE_NAMES, FALSE_ALARM_RATE, LEAK_EER
from spoofbench.audit.snr import TOLERANCE_DB
from spoofbench.base.schema import LABELS, SPOOF
from spoofbench.report.blocks import Block, Cell, Number, Table, Text, count
from spoofbench.report.colours import error_shade

Audit = Mapping[str, Any]
VERDICTS = {
    "leak": "LEAK",
    "unclear": "too few clips to tell",
    "none": "no leak",
    "constant": "constant",
}
UNITS = {
    "duration_s": "s",
    "leading_silence_s": "s",
    "trailing_silence_s": "s",
    "level_dbfs": "dBFS",
    "bandwidth_hz": "Hz",
}


def _all_shortcuts(audit: Audit) -> list[Audit]:
    return [entry for found in audit["splits"].values() for entry in found["shortcuts"]]


def passed(audit: Audit) -> bool:
    """No warning, in a benchmark with enough labelled clips that a leak could have shown."""
    could_show = any(entry["chance_floor"] > 0 for entry in _all_shortcuts(audit))
    return could_show and all(finding["kind"] != "warning" for finding in audit["findings"])


def audit_section(audit: Audit) -> Iterator[Block]:
    yield from (Text(finding["text"], finding["kind"]) for finding in audit["findings"])
    if passed(audit):
        text = "The checks below found no leak. They cannot rule out others"
        unclear = any(entry["verdict"] == "unclear" for entry in _all_shortcuts(audit))
        yield Text(f"{text}{', and some cues need more clips' if unclear else ''}.", "good")
    for split in reversed(audit["splits"]):
        if entries := audit["splits"][split]["shortcuts"]:
            leaks = any(entry["verdict"] == "leak" for entry in entries)
            yield _shortcuts(split, entries, folded=split != "test" and not leaks)
    yield _overlaps(audit)
    for split, found in reversed(audit["splits"].items()):
        if found["snr"]:
            yield _snr(split, found["snr"])
    if clips := audit["excluded"]["clips"]:
        rows = [[clip["id"], clip["split"], clip["reason"]] for clip in clips]
        yield Table(["excluded"], "Excluded clips", ["Id", "Split", "Reason"], rows)
    else:
        yield Text("No clip was excluded.")


def _shortcuts(split: str, entries: list[Audit], folded: bool) -> Table:
    rows: list[list[Cell]] = []
    for entry in sorted(entries, key=lambda entry: (entry["target"] != SPOOF, entry["target"])):
        cue, leak = entry["cue"], entry["verdict"] == "leak"
        rows.append(
            [
                entry["target"],
                CUE_NAMES[cue] + (f" ({UNITS[cue]})" if cue in UNITS else ""),
                Number(entry["eer"], shade=error_shade(0.5) if leak else None),
                Number(entry["chance_floor"]),
                VERDICTS[entry["verdict"]] + (f": {entry['rule']} in this class" if leak else ""),
                Number(entry["median"], "decimal"),
                Number(entry["median_others"], "decimal"),
                count(entry["n"]),
                count(entry["n_others"]),
            ]
        )
    columns = ["Class", "Cue", "EER (%)", "Chance floor (%)", "Verdict"]
    return Table(
        ["shortcuts", split],
        f"EER of one cue alone: {split}",
        [*columns, "Median", "Median of the rest", "Clips", "Other clips"],
        rows,
        "Each class against the rest of the clean split; 50 means that the cue says nothing. "
        f"A leak is an EER under {100 * LEAK_EER:g} % and under the chance floor, which useless "
        f"cues pass in about {100 * FALSE_ALARM_RATE:g} % of splits of this size.",
        folded=folded,
    )


def _overlaps(audit: Audit) -> Block:
    if not audit["overlaps"]:
        return Text("There is one split, so no speaker, recording or noise is shared.")
    rows: list[list[Cell]] = [
        [
            SHARED_THINGS[overlap["kind"]],
            " and ".join(overlap["splits"]),
            count(overlap["count"]),
            count(overlap["of"]),
            ", ".join(overlap["examples"]),
        ]
        for overlap in audit["overlaps"]
    ]
    caption = "Recordings are compared by their samples, so a re-encoded copy is not found."
    if unnamed := [split for split, found in audit["splits"].items() if not found["speakers"]]:
        caption += f" Speakers are not known, and so not checked, in {' and '.join(unnamed)}."
    columns = ["What", "Splits", "Shared", "In the second split", "Examples"]
    return Table(["shared"], "Shared between splits", columns, rows, caption)


def _snr(split: str, checks: list[Audit]) -> Table:
    rows: list[list[Cell]] = [
        [
            check["condition"],
            count(check["n"]),
            Number(check["requested_db"], "decimal"),
            Number(check["measured_db"], "decimal"),
            Number(check["largest_error_db"], "cost"),
            count(check["missed"]),
            *(Number(check["active_db"][label], "decimal") for label in LABELS),
            Number(check["gap_db"], "decimal"),
        ]
        for check in checks
    ]
    columns = ["Condition", "Noisy clips", "Requested", "Measured", "Largest error", "Clips off"]
    return Table(
        ["snr", split],
        f"Requested and measured SNR (dB): {split}",
        [*columns, "Active, bona fide", "Active, spoof", "Class gap"],
        rows,
        f"Means over clips. A clip is off if it misses the request by more than {TOLERANCE_DB} dB. "
        "Active SNR counts the speech without its pauses. The gap is bona fide minus spoof, "
        "at equal requested SNR.",
    )
