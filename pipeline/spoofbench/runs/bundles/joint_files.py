"""The manifests, scores, locks and audits of several bundles, checked and moved into one folder."""

from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.progress import with_progress
from spoofbench.base.schema import RESAMPLING_UNIT
from spoofbench.config.benchmark import Benchmark
from spoofbench.runs.bundles.archive import ASK_AGAIN, blaming
from spoofbench.runs.bundles.audits import joint_audit, joint_lock
from spoofbench.runs.bundles.description import Description, Part, score_files
from spoofbench.runs.bundles.joint_config import RENAME, Opened
from spoofbench.runs.bundles.public import asv_trials
from spoofbench.runs.bundles.write import deciding_columns
from spoofbench.store import layout, storage
from spoofbench.store.digests import digest_manifest
from spoofbench.store.lock import read_lock, write_lock
from spoofbench.store.manifest_differences import differences

SAMPLE_COLUMNS = ["id", "label", "pcm_sha256"]


def gather(bundles: Sequence[Opened], joint: Description) -> None:
    """Move the bundles' files into the current folder. Stops where two bundles disagree."""
    for benchmark in joint.config.benchmarks:
        name = benchmark.name
        having = [each for each in bundles if name in each.description.splits]
        _gather_records(having, benchmark, joint)
        parts = list(joint.parts(benchmark))
        for part in with_progress(parts, len(parts), f"{name} samples"):
            manifest = layout.manifest(*part)
            first, *others = _with_file(having, manifest)
            _check_digest(first, part)
            for other in others:
                _check_same_clips(first, other, manifest, benchmark)
            _take(first, manifest)
            for bundle in _with_file(having, quality := layout.sample(*part, "quality"))[:1]:
                _take(bundle, quality)
        _gather_asv_trials(having, name)
    for detector, part in joint.scored():
        _gather_scores(bundles, detector.name, part)


def _with_file(bundles: Sequence[Opened], path: Path) -> list[Opened]:
    return [each for each in bundles if path.as_posix() in each.description.files]


def _take(bundle: Opened, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    (bundle.root / path).rename(path)


def _gather_records(bundles: Sequence[Opened], benchmark: Benchmark, joint: Description) -> None:
    name, locks, built, audits, warnings = benchmark.name, [], [], [], []
    for bundle in bundles:
        own = bundle.description
        with blaming(bundle), chdir(bundle.root):
            locks.append(read_lock(name))
            built.append([part[1:] for part in own.parts(own.config.benchmark(name))])
            audits.append(storage.read_json(layout.audit(name)))
            warnings += storage.read_json(layout.lock_checked(name))["warnings"]
    write_lock(name, joint_lock(locks, built))
    detectors = joint.config.detectors_of(benchmark)
    storage.write_json(layout.audit(name), joint_audit(audits, benchmark, detectors))
    storage.write_json(layout.lock_checked(name), {"warnings": list(dict.fromkeys(warnings))})


def _check_digest(bundle: Opened, part: Part) -> None:
    """The report prints the digest, and a reviewer compares it with the one in a paper."""
    path = bundle.root / layout.manifest(*part)
    with blaming(bundle, bundle.root):
        about = storage.read_about(path)
        digest = digest_manifest(storage.read_table(path, SAMPLE_COLUMNS))["digest"]
        if digest != about["digest"]:
            raise SpoofbenchError(f"{path} has other clips than its digest stands for. {ASK_AGAIN}")
        # A run goes on, with a warning, where a step that varies between CPUs gave other samples.
        if about["portable"] and digest != read_lock(part[0])["splits"][part[1]][part[2]]["digest"]:
            raise SpoofbenchError(f"{path} has other clips than the lock describes. {ASK_AGAIN}")


def _check_same_clips(first: Opened, other: Opened, manifest: Path, benchmark: Benchmark) -> None:
    paths = [each.root / manifest for each in (first, other)]
    where = "/".join(manifest.with_suffix("").parts[1:])
    if len({each.description.files[manifest.as_posix()] for each in (first, other)}) == 1:
        return
    ours, theirs = (storage.read_table(path, SAMPLE_COLUMNS) for path in paths)
    if not ours.equals(theirs):
        causes = differences(paths[0], paths[1], (f"in {first}", f"in {other}"))
        remedy = "Run both with one lock, using 'spoofbench run --locked'."
        if not storage.read_about(paths[0])["portable"]:
            remedy = (
                "A step of it varies between CPUs: score one machine's audio, or leave the "
                "condition out with 'spoofbench bundle --condition'."
            )
        raise SpoofbenchError(
            f"{first} and {other} have other samples in {where}: {'; '.join(causes)}. {remedy}"
        )
    for column in (*deciding_columns(benchmark), RESAMPLING_UNIT, "source_sha256", "segments"):
        if not (found := _differing(paths, column)):
            continue
        remedy = "Run both with one table of clips."
        is_spliced = column == "attack" and benchmark.hybrids
        for side, bundle in enumerate((first, other)):
            if is_spliced and all(_names_more(at[side], at[1 - side]) for at in found.values()):
                remedy = (
                    f"{bundle} is from an earlier spoofbench, which also named the attacks that a "
                    "crop had removed from a hybrid. Run its workflow again with this one, and "
                    "make a new bundle."
                )
        raise SpoofbenchError(
            f"{first} and {other} have the same samples in {where}, but {len(found):,} clips "
            f"have another '{column}': {examples(list(found))}. {remedy}"
        )


def _names_more(attack: str, other: str) -> bool:
    return set(str(attack).split("+")) > set(str(other).split("+"))


def _differing(paths: Sequence[Path], column: str) -> dict[str, tuple[Any, Any]]:
    """The values that differ by id, in two tables of the same ids. A missing column is empty."""
    tables = [
        storage.read_table(p, [column]) if column in storage.column_names(p) else None
        for p in paths
    ]
    if tables[0] == tables[1]:
        return {}
    ids = storage.read_table(paths[0], ["id"])["id"].to_pylist()
    cells = (each[column].to_pylist() if each else [None] * len(ids) for each in tables)
    return {clip: (a, b) for clip, a, b in zip(ids, *cells, strict=True) if a != b}


def _gather_asv_trials(bundles: Sequence[Opened], benchmark: str) -> None:
    if having := _with_file(bundles, path := asv_trials(benchmark)):
        _take(having[0], path)
    for other in having[1:]:
        if not storage.read_table(path).equals(storage.read_table(other.root / path)):
            raise SpoofbenchError(
                f"{having[0]} and {other} have other 'asv_scores' for '{benchmark}'. Run both "
                "with the same file."
            )


def _gather_scores(bundles: Sequence[Opened], detector: str, part: Part) -> None:
    scored, imported = score_files(detector, part)
    found = [(each, path) for path in (scored, imported) for each in _with_file(bundles, path)]
    given = [(b, path) for b, path in found if not storage.read_about(b.root / path).get("absent")]
    if not (found := given or found[:1]):
        # A detector's `conditions` apply to all its benchmarks, but bundles may differ in one.
        about = {"detector": detector, "absent": "Its bundle has no scores of this condition."}
        storage.write_table(imported, pa.table({"id": pa.array([], pa.string())}), about)
        return
    (first, path), *others = found
    _take(first, path)
    for other, other_path in others:
        ours, theirs = storage.read_table(path), storage.read_table(other.root / other_path)
        if not ours.equals(theirs):
            raise SpoofbenchError(
                f"{first} and {other} have other scores under the name '{detector}', in "
                f"{'/'.join(part)}: {_score_difference(ours, theirs)}. {RENAME}"
            )


def _score_difference(ours: pa.Table, theirs: pa.Table) -> str:
    if ours.schema != theirs.schema or ours["id"] != theirs["id"]:
        return f"they have other columns or clips ({len(ours):,} and {len(theirs):,} rows)"
    first, second = (each.to_pandas().select_dtypes("number") for each in (ours, theirs))
    gaps: pd.Series = (first - second).abs().max(axis=1)
    if not (ids := ours["id"].filter((gaps > 0).to_numpy()).to_pylist()):
        return "they give other labels, frames or reasons for declining"
    return f"{len(ids):,} clips differ, by up to {gaps.max():.3g} ({examples(ids)})"
