"""Merging the audits and the locks of runs that had different conditions or detectors."""

from collections.abc import Iterable, Sequence
from typing import Any

from spoofbench.audit.findings import list_findings
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.detectors import Detector

Content = dict[str, Any]


def _distinct(entries: Iterable[Any]) -> list[Any]:
    kept: list[Any] = []
    for entry in entries:
        if entry not in kept:
            kept.append(entry)
    return kept


def joint_audit(
    audits: Sequence[Content], benchmark: Benchmark, detectors: Sequence[Detector]
) -> Content:
    """Measurements need the audio, so each comes from the first audit that has it."""
    joint = {**audits[0], "splits": {}}
    for split, found in audits[0]["splits"].items():
        joint["splits"][split] = dict(found)
        for key in ("conditions", "snr"):
            checks = (check for audit in reversed(audits) for check in audit["splits"][split][key])
            by_name = {check["condition"]: check for check in checks}
            names = (each.name for each in benchmark.conditions)
            joint["splits"][split][key] = [by_name[name] for name in names if name in by_name]
    banks = {name: bank for audit in reversed(audits) for name, bank in audit["banks"].items()}
    joint["banks"] = {name: banks[name] for name in benchmark.banks_in_use if name in banks}
    joint["overlaps"] = _distinct(entry for audit in audits for entry in audit["overlaps"])
    heard = _distinct(entry for audit in audits for entry in audit["heard"])
    joint["heard"] = [e for each in detectors for e in heard if e["detector"] == each.name]
    return joint | {"findings": list_findings(joint, benchmark)}


def joint_lock(locks: Sequence[Content], built: Sequence[Iterable[tuple[str, str]]]) -> Content:
    """`built` lists the (split, condition) entries to keep of each lock. The rest are stale."""
    joint = {**locks[0], "splits": {}}
    for lock, parts in zip(locks, built, strict=True):
        for key in filter(lock.get, ("sources", "libraries", "parts")):
            joint[key] = lock[key] | joint.get(key, {})
        for split, condition in parts:
            joint["splits"].setdefault(split, {}).setdefault(
                condition, lock["splits"][split][condition]
            )
    return joint
