"""Checking what is stored against the manifests and locks."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.compute as pc

from spoofbench.audio import flac
from spoofbench.audio.pcm import pcm_sha256
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import MANIFEST_COLUMNS
from spoofbench.store import layout, shards, storage
from spoofbench.store.digests import digest_manifest
from spoofbench.store.lock import (
    ENTRY_KEYS,
    VARIES,
    changed_settings,
    describe_difference,
    described_by,
    is_tolerated,
    read_lock,
)
from spoofbench.store.made_from import with_recordings
from spoofbench.store.pcm_store import read_samples


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)
    """Files that the workflow rebuilds once they are deleted."""
    clips: int = 0

    def add(self, other: "Findings") -> None:
        self.problems += other.problems
        self.notes += other.notes
        self.damaged += other.damaged
        self.clips += other.clips


def _damage(path: Path, error: SpoofbenchError, *companions: Path) -> Findings:
    return Findings([str(error).split(" Run 'spoofbench")[0]], damaged=[path, *companions])


def stored_manifests() -> dict[str, list[Path]]:
    """The manifests of each benchmark. The list is empty if its first run stopped early."""
    begun = sorted(layout.RESULTS.glob("*/work"))
    found: dict[str, list[Path]] = {work.parent.name: [] for work in begun}
    for path in sorted(layout.MANIFESTS.glob("*/*/[!.]*.parquet")):
        found.setdefault(path.parents[1].name, []).append(path)
    return found


def check_manifest(path: Path) -> Findings:
    """Compare the manifest's rows with the lock."""
    benchmark, split, condition = path.parents[1].name, path.parent.name, path.stem
    try:
        with storage.open_parquet(path) as file:
            about, rows = described_by(path), file.read(use_threads=False)
            built = {key: about[key] for key in (*ENTRY_KEYS, "shard_count", "benchmark", "split")}
            built["condition"] = condition
            built |= digest_manifest(rows.select(MANIFEST_COLUMNS))
    except SpoofbenchError as error:
        return _damage(path, error)
    lock = layout.lock(benchmark)
    locked = read_lock(benchmark)["splits"].get(split, {}).get(condition)
    if not locked:
        return Findings([f"{path} has no entry in {lock}. Run the workflow to add it."])
    if keys := changed_settings(locked["settings"], built["settings"]):
        changed = ", ".join(keys)
        return Findings([f"{path} was built with other settings than {lock} has: {changed}."])
    if built["digest"] == locked["digest"]:
        return Findings()
    (built,) = with_recordings([built])
    line = f"{path}: {describe_difference(locked, built)}"
    if is_tolerated(locked, built):
        return Findings(notes=[f"{line}. {VARIES}."])
    return Findings([f"{line}."])


def check_audio(manifest: Path, shard: int, may_be_deleted: bool) -> Findings:
    """Decode one shard, and compare each clip with its manifest row."""
    about = storage.read_about(manifest)
    name = layout.shard_name(shard, about["shard_count"])
    path = layout.audio(manifest.parents[1].name, manifest.parent.name, manifest.stem, name)
    if not path.exists() and may_be_deleted:
        return Findings(notes=[f"{path.parent} is not kept, and was not decoded."])
    table = storage.read_table(manifest, ["id", "pcm_sha256", "shard", "row"])
    rows = table.filter(pc.equal(table["shard"], shard)).to_pylist()
    unchecked = {row["id"]: (row["row"], row["pcm_sha256"]) for row in rows}
    findings = Findings()
    try:
        for row, (clip_id, data) in enumerate(shards.iter_flac(path, check_pages=False)):
            findings.clips += 1
            if cause := _difference(data, row, unchecked.pop(clip_id, None)):
                findings.problems.append(f"{path}: '{clip_id}' {cause}.")
    except SpoofbenchError as error:
        findings.problems += _damage(path, error).problems
    findings.problems += [f"{path}: '{clip_id}' cannot be found." for clip_id in unchecked]
    if not findings.problems:
        # Damage outside the samples still stops every stage that reads the shard.
        findings.problems = check_pages(path).problems
    findings.damaged = [path] if findings.problems else []
    return findings


def _difference(data: bytes, row: int, expected: tuple[int, str] | None) -> str | None:
    if expected is None:
        return "is not in the manifest"
    try:
        samples = flac.decode(data)
    except ValueError as error:
        return f"does not decode ({error})"
    if pcm_sha256(samples) != expected[1]:
        return "has other samples than the manifest records"
    return None if row == expected[0] else f"is in row {row}, not in row {expected[0]}"


def check_pages(path: Path) -> Findings:
    try:
        storage.check_whole(path)
    except SpoofbenchError as error:
        return _damage(path, error)
    return Findings()


def check_store(table: Path) -> Findings:
    try:
        # All columns, since a store without clips has only `id`.
        for row in storage.iter_rows(storage.read_table(table)):
            read_samples(table, row)
    except SpoofbenchError as error:
        return _damage(layout.samples_file(table), error, table)
    return Findings()


def unbuilt_entries(benchmark: str) -> list[str]:
    lock = layout.lock(benchmark)
    return [
        f"{lock} has {split}/{condition}, which is not built here."
        for split, conditions in read_lock(benchmark)["splits"].items()
        for condition in conditions
        if not layout.manifest(benchmark, split, condition).exists()
    ]
