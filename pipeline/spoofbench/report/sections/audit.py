"""The audit's findings, and the figures behind them."""

from collections.abc import Iterator

from spoofbench.audit.baseline import FEWEST_CLIPS, FOLDS
from spoofbench.audit.chance import FALSE_ALARM_RATE, LEAK_EER
from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.audit.cues import EVERY_CUE
from spoofbench.audit.findings import SHARED_THINGS
from spoofbench.audit.leaks import FORMAT_NAMES, joint_leaks, leaks_in, values_text
from spoofbench.audit.snr import TOLERANCE_DB
from spoofbench.base.schema import BONAFIDE, CLEAN, SPOOF
from spoofbench.report.blocks import Block, Number, Record, Table, Text, count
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
        yield _baselines(split, found)
        yield _formats(split, found["formats"])
    yield _overlaps(audit)
    for split, found in reversed(audit["splits"].items()):
        yield _snr(split, found["snr"])
    rows = [[clip["id"], clip["split"], clip["reason"]] for clip in audit["excluded"]["clips"]]
    folded = len(rows) > MOST_EXAMPLES
    yield Table(["excluded"], "Excluded clips", ["Id", "Split", "Reason"], rows, folded=folded)
    if not rows:
        yield Text("No clip was excluded.")


def _shortcut(entry: Audit) -> Record:
    cue, verdict = EVERY_CUE[entry["cue"]], VERDICTS[entry["verdict"]]
    if entry["verdict"] in ("leak", "differs"):
        verdict += f": {entry['rule']} in this class"
    return {
        "Class": f"{entry['target']} {entry.get('attack', '')}".strip(),
        "Cue": cue.name + (f" ({cue.unit})" if cue.unit else ""),
        "Comes from": "perhaps synthesis" if cue.is_trait else "the recording",
        "EER (%)": Number(entry["eer"], shade=_shade(entry)),
        "Chance floor (%)": Number(entry["chance_floor"]),
        "Verdict": verdict,
        "Median": Number(entry["median"], "decimal"),
        "Median of the rest": Number(entry["median_others"], "decimal"),
        "Clips": count(entry["n"]),
        "Other clips": count(entry["n_others"]),
    }


def _shortcuts(split: str, entries: list[Audit]) -> Table:
    ordered = sorted(entries, key=lambda e: (e["target"] != SPOOF, e["target"], e["eer"]))
    return Table.of(
        ["shortcuts", split],
        f"EER of one cue alone: {split}",
        list(map(_shortcut, ordered)),
        "Each class against the rest of the clean split; 50 means that the cue says nothing. "
        "An attack is set against the bona fide clips, and only its strongest cues are listed. "
        f"A cue is reported if its EER is under {100 * LEAK_EER:g} % and under the chance floor, "
        f"which useless cues pass in at most {100 * FALSE_ALARM_RATE:g} % of such splits.",
        folded=split != "test" and not leaks_in(entries),
    )


def baseline_eer(entry: Audit, shade: float | None = None) -> Number:
    low, high = entry["interval"] or (None, None)
    return Number(entry["eer"], low=low, high=high, shade=shade)


def _shade(entry: Audit) -> float | None:
    return error_shade(0.5) if entry["verdict"] == "leak" else None


def _baseline(checked: Audit, entry: Audit) -> Record:
    cues = [each for each in checked["shortcuts"] if each["target"] == entry["target"]]
    best, plain = min(cues, key=lambda each: each["eer"]), entry["without_traits"]
    leak = " (LEAK)" if best["verdict"] == "leak" else ""
    return {
        "Condition": checked["condition"],
        "Class": entry["target"],
        "EER (%)": baseline_eer(entry),
        "Without traits (%)": baseline_eer(plain, _shade(plain)),
        "Chance floor (%)": Number(entry["chance_floor"]),
        "Verdict": VERDICTS[(plain if plain["verdict"] == "leak" else entry)["verdict"]],
        "Best single cue": EVERY_CUE[best["cue"]].name + leak,
        "Its EER (%)": Number(best["eer"]),
        "Folds by": entry["folds_by"],
        "Clips": count(entry["n"] + entry["n_others"]),
    }


def _baselines(split: str, found: Audit) -> Block:
    checks = [{**found, "condition": CLEAN}, *found["conditions"]]
    rows = [_baseline(checked, entry) for checked in checks for entry in checked["baselines"]]
    if not rows and found["shortcuts"] and split == "test":
        return Text(f"The shortcut baseline needs {FEWEST_CLIPS} test clips of each class.")
    leaks = any(joint_leaks(each) or leaks_in(each["shortcuts"]) for each in checks)
    return Table.of(
        ["shortcut_baseline", split],
        f"The shortcut baseline, from all cues together: {split}",
        rows,
        f"Boosted trees on the cues alone, in {FOLDS}-fold cross-validation within the split. "
        "Without traits, it has only the cues that come from the recording. "
        "A detector that does no better may hear nothing else. Degraded conditions are "
        "checked on a sample. The interval is of the held-out scores, without refitting.",
        folded=split != "test" and not leaks,
    )


def _formats(split: str, entries: list[Audit]) -> Table:
    rows: list[Record] = [
        {
            "What": FORMAT_NAMES[entry["column"]],
            "Bona fide": values_text(entry["counts"][BONAFIDE]),
            "Spoof": values_text(entry["counts"][SPOOF]),
            "Differs by class": "yes" if entry["differs"] else "not shown",
        }
        for entry in entries
    ]
    return Table.of(
        ["formats", split],
        f"Formats of the source files: {split}",
        rows,
        "As they were decoded; what a file went through earlier does not show.",
        folded=split != "test" or not any(entry["differs"] for entry in entries),
    )


def _overlaps(audit: Audit) -> Block:
    if not audit["overlaps"]:
        return Text("There is one split, so no speakers, recordings or noise were compared.")
    rows: list[Record] = [
        {
            "What": SHARED_THINGS[overlap["kind"]],
            "Splits": " and ".join(overlap["splits"]),
            "Shared": count(overlap["count"]),
            "In the second split": count(overlap["of"]),
            "Examples": ", ".join(overlap["examples"]),
        }
        for overlap in audit["overlaps"]
    ]
    caption = "A copy that was re-encoded, trimmed, resampled or changed in level is not found."
    if unnamed := [split for split, found in audit["splits"].items() if not found["speakers"]]:
        caption += f" Speakers are not known, and so not checked, in {' and '.join(unnamed)}."
    return Table.of(["shared"], "Shared between splits", rows, caption)


def _snr(split: str, checks: list[Audit]) -> Table:
    rows: list[Record] = [
        {
            "Condition": check["condition"],
            "Noisy clips": count(check["n"]),
            "Requested": Number(check["requested_db"], "decimal"),
            "Measured": Number(check["measured_db"], "decimal"),
            "Largest error": Number(check["largest_error_db"], "cost"),
            "Clips off": count(check["missed"]),
            "Active, bona fide": Number(check["active_db"][BONAFIDE], "decimal"),
            "Active, spoof": Number(check["active_db"][SPOOF], "decimal"),
            "Class gap": Number(check["gap_db"], "decimal"),
        }
        for check in checks
    ]
    return Table.of(
        ["snr", split],
        f"Requested and measured SNR (dB): {split}",
        rows,
        f"Means over clips. A clip is off if it misses the request by more than {TOLERANCE_DB} dB. "
        "Active SNR counts the speech without its pauses. The gap is bona fide minus spoof, "
        "at equal requested SNR.",
    )
