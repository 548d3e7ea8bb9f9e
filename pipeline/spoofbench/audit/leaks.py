"""Findings on cues that reveal the label: a warning and a remedy per leak, and notes on traits."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spoofbench.audit import cures
from spoofbench.audit.chance import FEWEST_VOICES, LEAK_EER
from spoofbench.audit.cues import EVERY_CUE, LOW_BANDS
from spoofbench.audit.shortcuts import ATTACK
from spoofbench.base.errors import examples
from spoofbench.base.schema import BONAFIDE, SPOOF, UNKNOWN
from spoofbench.config.benchmark import Benchmark

Entry = Mapping[str, Any]
Finding = dict[str, Any]
FORMAT_NAMES = {
    "source_sample_rate": "sample rate",
    "source_channels": "number of channels",
    "source_codec": "codec",
}
# Cues that share a cause give one finding.
FAMILIES = {"peak_dbfs": "level_dbfs", "band_last_db": "band_top_db"}
FAMILIES |= dict.fromkeys(LOW_BANDS, LOW_BANDS[0])


def finding(kind: str, topic: str, sentence: str, advice: str = "") -> Finding:
    """`sentence` says what was found, and can stand alone. `text` adds what to do about it."""
    text = f"{sentence} {advice}".strip()
    return {"kind": kind, "topic": topic, "sentence": sentence, "text": text}


def leaks_in(entries: Iterable[Entry], verdict: str = "leak") -> list[Entry]:
    """The entries with this verdict, lowest EER first."""
    return sorted((each for each in entries if each["verdict"] == verdict), key=lambda e: e["eer"])


def joint_leaks(checked: Entry) -> list[Entry]:
    return leaks_in({**each, **each["without_traits"]} for each in checked["baselines"])


def weakest_leak(shortcuts: Iterable[Entry], target: str = SPOOF) -> float | None:
    """The EER below which any cue for the target is reported. None if that is under 1 %."""
    floors = (entry["chance_floor"] for entry in shortcuts if entry["target"] == target)
    weakest: float = min(min(floors, default=0), LEAK_EER)
    return weakest if weakest >= 0.01 else None


def _what(target: str) -> str:
    return "the label" if target in (SPOOF, ATTACK) else f"the class '{target}'"


def _rate(entry: Entry) -> str:
    alone = f" for attack '{entry['attack']}'" if entry["target"] == ATTACK else ""
    return f"{100 * entry['eer']:.1f} % EER{alone}"


def _told(entries: list[Entry]) -> str:
    """What the entries give away, with their EERs. The pooled EER precedes the attacks'."""
    rates: dict[str, list[str]] = {}
    for entry in sorted(entries, key=lambda each: each["target"] == ATTACK):
        rates.setdefault(_what(entry["target"]), []).append(_rate(entry))
    return " and ".join(f"{what} ({examples(each, 3)})" for what, each in rates.items())


def _name(entry: Entry) -> str:
    return EVERY_CUE[entry["cue"]].name


def _listed(entries: list[Entry]) -> str:
    """List each cue once, with the EER of its first entry."""
    first = {entry["cue"]: entry for entry in reversed(entries)}
    return examples(
        f"{_name(each)} ({_rate(each)})" for each in entries if first[each["cue"]] is each
    )


def leak_findings(split: str, found: Entry, benchmark: Benchmark) -> Iterator[Finding]:
    yield from _single_cues(split, leaks_in(found["shortcuts"]), benchmark)
    yield from _joint(split, found, benchmark)
    yield from _few_speakers(split, found, benchmark)
    yield from _degraded(split, found)
    yield from _reach(split, found)
    yield from _traits(split, found)
    for entry in (entry for entry in found["formats"] if entry["differs"]):
        audible, cure = cures.cure_for_format(entry, benchmark)
        real, fake = (values_text(entry["counts"][label]) for label in (BONAFIDE, SPOOF))
        # The audit in an earlier bundle names no attacks.
        if attacks := examples(map(repr, entry.get("attacks", ()))):
            cure = f"No bona fide clip has that of the attack(s) {attacks}. {cure}"
        yield finding(
            "warning" if audible else "info",
            "format",
            f"In {split}, the classes' source files differ in {FORMAT_NAMES[entry['column']]}: "
            f"bona fide {real}; spoof {fake}.",
            cure,
        )


def values_text(counts: Mapping[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return examples((f"{value} ({count:,} clips)" for value, count in ranked), 4)


def _family(entry: Entry) -> str:
    return FAMILIES.get(entry["cue"], str(entry["cue"]))


def _single_cues(split: str, leaks: list[Entry], benchmark: Benchmark) -> Iterator[Finding]:
    """One finding per cue. Its cure is for the class that the cue gives away best."""
    for family in dict.fromkeys(map(_family, leaks)):
        best = next(entry for entry in leaks if _family(entry) == family)
        entries = [entry for entry in leaks if entry["cue"] == best["cue"]]
        text = f"In {split}, a detector could tell {_told(entries)} from {_name(best)} alone."
        yield finding("warning", "shortcut", text, cures.cure_for(best, benchmark))


def _joint(split: str, found: Entry, benchmark: Benchmark) -> Iterator[Finding]:
    if not (leaks := joint_leaks(found)):
        return
    if cures.is_fair(benchmark) or leaks_in(found["shortcuts"]):
        targets = {entry["target"] for entry in leaks}
        weak = (e for e in found["shortcuts"] if e["target"] in targets and not e["is_trait"])
        strongest = min(weak, key=lambda entry: entry["eer"])
        cure = f"The strongest is {_name(strongest)}. {cures.cure_for(strongest, benchmark)}"
    else:
        cure = f"No single cue is to blame; {cures.FAIR} evens most of them out."
    text = f"cues of the recording alone, taken together, tell {_told(leaks)}."
    yield finding("warning", "baseline", f"In {split}, {text}", cure)


def _few_speakers(split: str, found: Entry, benchmark: Benchmark) -> Iterator[Finding]:
    """Report cues that separate these clips, but might not with other speakers."""
    # Too few speakers can never prove a leak, so warn: a gross one might otherwise be missed.
    is_blind = not found["weakest_leak_eer"] and found["bonafide_speakers"] < FEWEST_VOICES
    told: set[str] = set()
    for checked in (found, *found["conditions"]):
        told |= {*map(_family, leaks_in(checked["shortcuts"]))}
        doubtful = leaks_in(checked["shortcuts"], "few_speakers")
        if cues := [e for e in doubtful if not e["is_trait"] and _family(e) not in told]:
            where, cure = "", cures.cure_for(cues[0], benchmark)
            if condition := checked.get("condition"):
                where, cure = f" after {condition}", cures.cure_after_condition(cues[0]["cue"])
            yield finding(
                "warning" if is_blind else "info",
                "few_speakers",
                f"In {split}, a detector could tell these clips apart by {_listed(cues)}{where}.",
                "The classes have different speakers, and too few to tell a leak from a chance "
                f"difference between them. Add speakers. {cure}",
            )
        told |= {*map(_family, doubtful)}


def _reach(split: str, found: Entry) -> Iterator[Finding]:
    """Say how weak a leak the search could find, since an empty result is no proof of none."""
    entries = [entry for entry in found["shortcuts"] if entry["target"] == SPOOF]
    if not entries:
        return
    if weakest := found["weakest_leak_eer"]:
        shown = f"would report any that tells the label with under {int(100 * weakest)} % EER"
    else:
        shown = "may miss even a perfect leak, as the clips or their speakers are too few"
    advice = f"{_reach_by_attack(found)}A weaker leak, one in few of the clips, or a cue of "
    advice += "another kind may remain."
    if suspects := [each for each in leaks_in(entries, "unclear") if not each["is_trait"]]:
        advice += f" More clips would tell whether {_listed(suspects[:1])} is one."
    yield finding(
        "info",
        "reach",
        f"In {split}, the audit tried {len(entries)} cues, and {shown}.",
        advice,
    )


def _reach_by_attack(found: Entry) -> str:
    attacks = (entry for entry in found["shortcuts"] if entry["target"] == ATTACK)
    limits = {
        e["attack"]: int(100 * limit) for e in attacks if (limit := weakest_leak([e], ATTACK))
    }
    named, text = found["balance"].get("attack", {}).keys() - {UNKNOWN}, ""
    if limits:
        span = " to ".join(map(str, sorted({min(limits.values()), max(limits.values())})))
        text = f"In {len(limits):,} attack(s) alone, it would report any leak under {span} % EER. "
    if len(named) > 1 and (blind := sorted(named - limits.keys())):
        text += f"It may miss even a perfect leak that marks only one of {examples(blind)}. "
    return text


def _traits(split: str, found: Entry) -> Iterator[Finding]:
    sentences = []
    if cues := leaks_in(found["shortcuts"], "differs"):
        sentences.append(f"the classes differ in {_listed(cues)}")
    for entry in leaks_in(found["baselines"], "differs")[:1]:
        sentences.append(f"all cues together tell {_what(entry['target'])} ({_rate(entry)})")
    if sentences:
        yield finding(
            "info",
            "trait",
            f"In {split}, {', and '.join(sentences)}.",
            "That may be a real trait of synthesis, or only of these voices and rooms. A detector "
            "that does no better than the shortcut baseline may hear nothing else.",
        )


def _degraded(split: str, found: Entry) -> Iterator[Finding]:
    """Report the leaks that a condition adds. Leaks of the clean clips are already reported."""
    clean = (entry for entry in leaks_in(found["shortcuts"]) if entry["target"] in (SPOOF, ATTACK))
    old = {(_family(entry), entry.get("attack")) for entry in clean}
    new: dict[str, dict[str, Entry]] = {}
    joint = []
    for checked in found["conditions"]:
        leaks = leaks_in(checked["shortcuts"])
        for entry in leaks:
            if old.isdisjoint((_family(entry), attack) for attack in (None, entry.get("attack"))):
                new.setdefault(_family(entry), {}).setdefault(checked["condition"], entry)
        if not (old or leaks or joint_leaks(found)):
            joint += [f"{checked['condition']} ({_rate(e)})" for e in joint_leaks(checked)]
    for cue, entries in new.items():
        name = "energy below the voice" if cue in LOW_BANDS else EVERY_CUE[cue].name
        conditions = examples(f"{where} ({_rate(entry)})" for where, entry in entries.items())
        yield finding(
            "warning",
            "condition_shortcut",
            f"In {split}, {name} gives the label away after {conditions}, though it was not "
            "shown to in the clean clips.",
            cures.cure_after_condition(cue),
        )
    if joint:
        yield finding(
            "warning",
            "condition_shortcut",
            f"In {split}, cues of the recording, taken together, tell the label after "
            f"{examples(joint)}, though they were not shown to in the clean clips.",
            "End the condition's 'chain' with 'remove_rumble', 'band_limit' and 'level'.",
        )
