"""Taking over what release 2 built. Its stamps are as today's, but its recipes lack defaults."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from spoofbench.base.errors import SpoofbenchError
from spoofbench.engine.stamps import read_stamp, write_stamp
from spoofbench.jobs.job import Job, Plan
from spoofbench.jobs.stage import settings_of
from spoofbench.stages.index import WHERE_RULES
from spoofbench.store import storage
from spoofbench.store.contents import seal_of
from spoofbench.store.digests import table_digest
from spoofbench.store.lock import described_by
from spoofbench.store.verification import stored_manifests
from spoofbench.upgrade.old_plans import OldPlan
from spoofbench.upgrade.user_files import old_fingerprint

# The stages whose work is taken over, with the version that each had. The others are cheap.
VERSIONS = {
    **dict.fromkeys(("download", "unpack", "fetch_voice", "fetch_model", "generate", "check"), 1),
    **dict.fromkeys(("bank", "donors", "render", "render_command", "features"), 1),
    **dict.fromkeys(("train", "detect"), 1),
    **dict.fromkeys(("index", "ingest", "splice", "measure"), 2),
}
# These stages depend on the labels and speakers, so they are taken over only if the index is.
NEED_SAME_INDEX = ("donors", "splice")
# The settings that come from the user's files and the installed libraries, not from the config.
FOUND_KEYS = ("files", "weights", "libraries", "fingerprints")


def take_over(old: OldPlan, plan: Plan) -> None:
    if old.plugins != plan.plugins:
        return
    taken = set()
    for job in plan.jobs.values():
        then, stamp = old.jobs.get(job.name), read_stamp(job.name)
        if not (then and stamp and stamp.recipe in (then["recipe"], job.recipe)):
            continue
        if job.stage in NEED_SAME_INDEX and f"index/{job.settings['benchmark']}" not in taken:
            continue
        # A damaged file is rebuilt like any other whose stamp is out of date.
        with suppress(SpoofbenchError):
            if _is_same_work(job, then["settings"]):
                write_stamp(job.name, replace(stamp, recipe=job.recipe))
                taken.add(job.name)


def _is_same_work(job: Job, then: dict[str, Any]) -> bool:
    if VERSIONS.get(job.stage) != settings_of(job).version:
        return False
    now = job.settings
    if job.stage == "index" and WHERE_RULES in now["depends_on"]:
        return False
    # The version of a feature or a baseline, or what decides a network's scores.
    versions = now["depends_on"][1] if job.stage in ("train", "detect") else now["depends_on"]
    if job.stage in ("features", "train", "detect") and versions != then["depends_on"]:
        return False
    if job.stage == "generate":
        # More files are watched now. That must not replace spoofs, which may not come out the same.
        now = now | {"files": {name: now["files"].get(name) for name in then["files"]}}
    pairs = [(then, now), (then.get("renderer", {}), now.get("renderer", {}))]
    if any(before.get(key) != after.get(key) for before, after in pairs for key in FOUND_KEYS):
        return False
    return not then.get("fingerprint") or old_fingerprint(job, then) == then["fingerprint"]


def upgrade_manifests() -> None:
    """Rewrite each manifest's metadata, which held commands in full. The rows stay as they are."""
    for path in (path for paths in stored_manifests().values() for path in paths):
        with suppress(SpoofbenchError):
            about, table = described_by(path), storage.read_table(path)
            name = "/".join(["manifest", about["benchmark"], about["split"], about["condition"]])
            stamp = read_stamp(name)
            is_intact = stamp and stamp.is_intact(str(path))
            storage.write_table(path, table, about, table_digest(table))
            if stamp and is_intact:
                write_stamp(name, replace(stamp, seals={str(path): seal_of(path)}))
