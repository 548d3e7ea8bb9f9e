"""The audit's findings, and the figures behind them."""

from collections.abc import Iterator

from spoofbench.audit.baseline import FEWEST_CLIPS, FOLDS
from spoofbench.audit.chance import FALSE_ALARM_RATE, LEAK_EER
from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.audit.cues import EVERY_CUE
from spoofbench.audit.findings import SHARED_THINGS
from spoofbench.audit.leaks import FORMAT_NAMES, joint_leaks, leaks_in, values_text
from spoofbench.audit.snr import TOLERANCE_DB
from spoofbench.base.schema import CLEAN, LABELS, SPOOF
from spoofbench.report.blocks import Block, Cell, Number, Table, Text, count
from spoofbench.report.colours import error_shade
from spoofbench.report.results import Audit

VERDICTS = {
    "leak": "LEAK",
    "differs": "differs, perhaps a trait",
    "few_speakers": "too few speakers to tell",
    "unclear": "too few clips to tell",
    "none": f"not under {100 * LEAK_EER:g} %",
    "constant": "constant",
}


def audit_section(audit: Audit) -> Iterator[Block]:
    yield from (Text(finding["text"], finding["kind"]) for finding in audit["findings"])
    for split, found in reversed(audit["splits"].items()):
        yield _shortcuts(split, found["shortcuts"])
        yield from _baselines(split, found)
        yield _formats(split, found["formats"])
    yield _overlaps(audit)
    for split, found in reversed(audit["splits"].items()):
        yield _snr(split, found["snr"])
    if clips := audit["excluded"]["clips"]:
        rows = [[clip["id"], clip["split"], clip["reason"]] for clip in clips]
        yield Table(
            ["excluded"],
            "Excluded clips",
            ["Id", "Split", "Reason"],
            rows,
            folded=len(rows) > MOST_EXAMPLES,
        )
    else:
        yield Text("No clip was excluded.")


def _shortcuts(split: str, entries: list[Audit]) -> Table:
    rows: list[list[Cell]] = []
    for entry in sorted(entries, key=lambda e: (e["target"] != SPOOF, e["target"], e["eer"])):
        cue, leak = EVERY_CUE[entry["cue"]], entry["verdict"] in ("leak", "differs")
        rows.append(
            [
                entry["target"],
                cue.name + (f" ({cue.unit})" if cue.unit else ""),
                "perhaps synthesis" if cue.is_trait else "the recording",
                Number(entry["eer"], shade=_shade(entry)),
                Number(entry["chance_floor"]),
                VERDICTS[entry["verdict"]] + (f": {entry['rule']} in this class" if leak else ""),
                Number(entry["median"], "decimal"),
                Number(entry["median_others"], "decimal"),
                count(entry["n"]),
                count(entry["n_others"]),
            ]
        )
    columns = ["Class", "Cue", "Comes from", "EER (%)", "Chance floor (%)", "Verdict"]
    return Table(
        ["shortcuts", split],
        f"EER of one cue alone: {split}",
        [*columns, "Median", "Median of the rest", "Clips", "Other clips"],
        rows,
        "Each class against the rest of the clean split; 50 means that the cue says nothing. "
        f"A cue is reported if its EER is under {100 * LEAK_EER:g} % and under the chance floor, "
        f"which useless cues pass in at most {100 * FALSE_ALARM_RATE:g} % of such splits.",
        folded=split != "test" and not leaks_in(entries),
    )


def baseline_eer(entry: Audit, shade: float | None = None) -> Number:
    low, high = entry["interval"] or (None, None)
    return Number(entry["eer"], low=low, high=high, shade=shade)


def _shade(entry: Audit) -> float | None:
    return error_shade(0.5) if entry["verdict"] == "leak" else None


def _baselines(split: str, found: Audit) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    checks = [{**found, "condition": CLEAN}, *found["conditions"]]
    for checked in checks:
        for entry in checked["baselines"]:
            cues = [each for each in checked["shortcuts"] if each["target"] == entry["target"]]
            best, plain = min(cues, key=lambda each: each["eer"]), entry["without_traits"]
            rows.append(
                [
                    checked["condition"],
                    entry["target"],
                    baseline_eer(entry),
                    baseline_eer(plain, _shade(plain)),
                    Number(entry["chance_floor"]),
                    VERDICTS[(plain if plain["verdict"] == "leak" else entry)["verdict"]],
                    EVERY_CUE[best["cue"]].name + (" (LEAK)" if best["verdict"] == "leak" else ""),
                    Number(best["eer"]),
                    entry["folds_by"],
                    count(entry["n"] + entry["n_others"]),
                ]
            )
    if rows:
        columns = ["Condition", "Class", "EER (%)", "Without traits (%)", "Chance floor (%)"]
        leaks = any(joint_leaks(each) or leaks_in(each["shortcuts"]) for each in checks)
        yield Table(
            ["shortcut_baseline", split],
            f"The shortcut baseline, from all cues together: {split}",
            [*columns, "Verdict", "Best single cue", "Its EER (%)", "Folds by", "Clips"],
            rows,
            f"Boosted trees on the cues alone, in {FOLDS}-fold cross-validation within the split. "
            "Without traits, it has only the cues that come from the recording. "
            "A detector that does no better may hear nothing else. Degraded conditions are "
            "checked on a sample. The interval is of the held-out scores, without refitting.",
            folded=split != "test" and not leaks,
        )
    elif found["shortcuts"] and split == "test":
        yield Text(f"The shortcut baseline needs {FEWEST_CLIPS} test clips of each class.")


def _formats(split: str, entries: list[Audit]) -> Table:
    rows: list[list[Cell]] = [
        [
            FORMAT_NAMES[entry["column"]],
            *(values_text(entry["counts"][label]) for label in LABELS),
            "yes" if entry["differs"] else "no",
        ]
        for entry in entries
    ]
    return Table(
        ["formats", split],
        f"Formats of the source files: {split}",
        ["What", "Bona fide", "Spoof", "Differs by class"],
        rows,
        "As they were decoded; what a file went through earlier does not show.",
        folded=split != "test" or not any(entry["differs"] for entry in entries),
    )


def _overlaps(audit: Audit) -> Block:
    if not audit["overlaps"]:
        return Text("There is one split, so no speakers, recordings or noise were compared.")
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
