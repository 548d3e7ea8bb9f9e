"""The audit's figures as sentences: what is wrong, and what to do about it."""

from collections.abc import Iterator

from spoofbench.audit.leaks import Entry, Finding, finding, leak_findings
from spoofbench.audit.snr import TOLERANCE_DB
from spoofbench.base.errors import examples
from spoofbench.base.schema import LABELS, UNKNOWN
from spoofbench.config.benchmark import Benchmark
from spoofbench.scoring.evaluate.notes import unnamed_warning
from spoofbench.store.bank import SHARED_POOL

# Past this share of one class, accuracy says more about the split than about the detector.
IMBALANCED_SHARE = 0.8
# Band-limited noise in a smaller share of the recordings hardly changes an error rate.
NARROW_SHARE = 0.1
BANK_NAMES = {"noise": "noise", "impulse_responses": "impulse response"}
HYBRID_UNITS = (
    "A splice can have several speakers. Intervals resample the speaker of its first human "
    "segment, or of its first segment if none is human. Where a class has under five voices, they "
    "are no sample of voices, and the source recording is resampled: the interval then holds for "
    "those voices only."
)
KEEP_APART = {
    "speakers": "'split_by_speaker' keeps them apart, where every class has enough speakers.",
    "recordings": "Remove them from one split.",
}
KEEP_BANK_APART = "'divide: hash' on the bank keeps them apart, given two of each category."
SHARED_THINGS = {
    "speakers": "speakers",
    "recordings": "recordings",
    **{bank: f"{name} recordings" for bank, name in BANK_NAMES.items()},
}


def list_findings(audit: Entry, benchmark: Benchmark) -> list[Finding]:
    """All findings: warnings first, and then notes, whose `kind` is `info`.

    Each has a `topic`, a `sentence` and a `text`. A finding about a split also has `split` and that
    split's `weakest_leak_eer`.
    """
    findings: list[Finding] = []
    for split, found in audit["splits"].items():
        own = [*leak_findings(split, found, benchmark), *_snr(split, found)]
        own += [*_contents(split, found), *_narrow_noise(split, found), *_uncut(split, found)]
        place = {"split": split, "weakest_leak_eer": found["weakest_leak_eer"]}
        findings += (each | place for each in own)
    findings += [*_overlaps(audit), *_banks(audit), *_excluded(audit["excluded"])]
    findings += [finding("warning", "heard", heard_text(each)) for each in audit["heard"]]
    if benchmark.hybrids:
        findings.append(finding("info", "resampling", HYBRID_UNITS))
    return sorted(findings, key=lambda each: each["kind"] != "warning")


def heard_text(entry: Entry) -> str:
    return (
        f"Detector '{entry['detector']}' has heard {entry['count']:,} of the {entry['of']:,} "
        f"recordings in {entry['split']}, as they are in {entry['learns_from']} too: "
        f"{entry['examples']}. The splits are kept as published, so its figures include them."
    )


def _excluded(excluded: Entry) -> Iterator[Finding]:
    short = excluded["too_short"]
    if count := excluded["count"] - sum(short.values()):
        text = f"{count:,} clip(s) were excluded, and no figure includes them."
        yield finding("warning", "excluded", text)
    if short:
        counts = examples((f"{count:,} {name}" for name, count in short.items()), 20)
        yield finding(
            "info",
            "too_short",
            f"'prepare' left out the clips that are too short for its excerpt: {counts}.",
            "Padding them would mark the class that has more. Lower 'seconds' there to keep more.",
        )


def _some(ids: list[str], count: int) -> str:
    return ", ".join(ids[:3]) + (f" and {count - 3:,} more" if count > 3 else "")


def _snr(split: str, found: Entry) -> Iterator[Finding]:
    checks = found["snr"]
    if missing := [check for check in checks if check["missed"]]:
        worst = max(missing, key=lambda check: check["missed"])
        yield finding(
            "warning",
            "snr",
            f"In {split}, clips miss the requested SNR by more than {TOLERANCE_DB} dB in "
            f"{examples(check['condition'] for check in missing)}. Most do in "
            f"{worst['condition']}: {_some(worst['missed_examples'], worst['missed'])}.",
            "The manifest holds the SNR that each really has.",
        )
    if gaps := [check["gap_db"] for check in checks if check["confounded"]]:
        gap = max(gaps, key=abs)
        yield finding(
            "warning",
            "active_snr",
            f"In {split}, at the same requested SNR, active speech stands up to {abs(gap):.1f} dB "
            f"{'higher' if gap > 0 else 'lower'} above the noise in bona fide clips than in "
            "spoofs.",
            "'level: active' on the noise step removes the gap.",
        )


def _contents(split: str, found: Entry) -> Iterator[Finding]:
    counts = found["balance"].get("label", {})
    labels = {label: counts[label] for label in LABELS if label in counts}
    if not found["clips"]:
        yield finding("warning", "balance", f"The {split} split has no clips.")
    elif set(counts) <= {UNKNOWN}:
        text = f"The {split} split has no labels, so it has no EER and no cue can give one away."
        yield finding("info", "balance", text)
    elif len(labels) == 1:
        text = f"The {split} split has one class only ({examples(labels)}), so it has no EER."
        yield finding("warning" if split == "test" else "info", "balance", text)
    elif (share := max(labels.values()) / sum(labels.values())) > IMBALANCED_SHARE:
        yield finding(
            "info",
            "balance",
            f"In {split}, always answering '{max(labels, key=labels.__getitem__)}' is "
            f"{100 * share:.1f} % accurate. Read balanced accuracy, not accuracy.",
        )
    # The audit in a bundle of an earlier release has no such count.
    if count := found.get("mostly_unnamed"):
        yield finding("warning", "unnamed", f"In {split}, {unnamed_warning(count)}")
    repeats = found["repeats"]
    if repeats["conflicts"]:
        clips = _some(repeats["conflict_examples"], repeats["conflicts"])
        text = f"In {split}, the same recording has both labels: {clips}."
        yield finding("warning", "repeats", text)
    if repeats["count"] > repeats["conflicts"]:
        clips = _some(repeats["examples"], repeats["count"])
        yield finding(
            "warning" if split == "test" else "info",
            "copies",
            f"In {split}, {repeats['count']:,} of the {found['clips']:,} clips are copies of one "
            f"another: {clips}.",
            "Each copy counts in the error rates, which a few recordings can then decide. Keep "
            "one clip of each recording.",
        )


def _narrow_noise(split: str, found: Entry) -> Iterator[Finding]:
    if (narrow := found["narrow_noise"]) and narrow["count"]:
        is_common = narrow["count"] >= NARROW_SHARE * narrow["of"]
        yield finding(
            "warning" if split == "test" and is_common else "info",
            "narrow_noise",
            f"In {split}, {narrow['count']:,} of the {narrow['of']:,} noise recordings leave the "
            f"band above about {narrow['median_edge_hz'] / 1000:.1f} kHz clean: "
            f"{_some(narrow['examples'], narrow['count'])}.",
            "A detector hears the speech there at any SNR, and so looks more robust than it is. "
            "Use recordings of the full band, or put 'lowpass' before the noise in a 'chain'.",
        )


def _uncut(split: str, found: Entry) -> Iterator[Finding]:
    if short := found["shorter_than_cut"]:
        counts = examples(f"{count:,} in {condition}" for condition, count in short.items())
        yield finding(
            "info",
            "shorter_than_cut",
            f"In {split}, some of the {found['clips']:,} clips are shorter than their condition "
            f"asks for: {counts}.",
            "They are scored as they are, so those figures are for at most that length.",
        )


def _overlaps(audit: Entry) -> Iterator[Finding]:
    for overlap in audit["overlaps"]:
        kind, splits = overlap["kind"], overlap["splits"]
        # Training and development draw from one pool by design.
        if not overlap["count"] or (kind in BANK_NAMES and "test" not in splits):
            continue
        harmless = (kind == "speakers" and "train" not in splits) or (
            kind in BANK_NAMES and "train" not in audit["splits"]
        )
        yield finding(
            "info" if harmless else "warning",
            f"shared_{kind}",
            f"{overlap['count']:,} of the {overlap['of']:,} {SHARED_THINGS[kind]} in {splits[1]} "
            f"are in {splits[0]} too: {_some(overlap['examples'], overlap['count'])}.",
            "" if harmless else KEEP_APART.get(kind, KEEP_BANK_APART),
        )


def _banks(audit: Entry) -> Iterator[Finding]:
    for name, bank in audit["banks"].items():
        if bank["pools"][SHARED_POOL]:
            trains = "train" in audit["splits"]
            state = "is shared between training and test" if trains else "serves whole for testing"
            yield finding(
                "warning" if trains else "info",
                f"shared_{name}",
                f"The {BANK_NAMES[name]} bank {state}: a detector that was trained with it "
                "outside this run has heard the test recordings.",
            )
        if twins := bank["in_both_pools"]:
            yield finding(
                "warning",
                f"shared_{name}",
                f"The {BANK_NAMES[name]} bank has the same samples in its test and training "
                f"pools: {_some(twins, len(twins))}.",
                "Set 'divide: hash' on the bank.",
            )
