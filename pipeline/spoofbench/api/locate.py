"""Finds the manifests and shards in a run's folder, without its config."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.settings import SPLITS
from spoofbench.store import layout, storage


def benchmarks_in(root: Path) -> list[str]:
    names = {path.parts[-3] for path in (root / layout.MANIFESTS).glob("*/*/[!.]*.parquet")}
    if not names:
        raise SpoofbenchError(
            f"{root / layout.MANIFESTS} holds no manifests. Run 'spoofbench run splits' in "
            f"{root}, or name the folder in which the workflow ran."
        )
    return sorted(names)


def built_parts(root: Path, benchmark: str) -> list[tuple[str, str]]:
    """The (split, condition) pairs that have a manifest."""
    require(benchmark, benchmarks_in(root), f"{root} has no benchmark")
    return [
        (split, path.stem)
        for split in SPLITS
        for path in sorted((root / layout.MANIFESTS / benchmark / split).glob("[!.]*.parquet"))
    ]


def newest_first(root: Path, pattern: Path) -> list[Path]:
    """Matching files. For current settings, match `clean`: another condition may be dropped."""
    return sorted(root.glob(str(pattern)), key=lambda path: path.stat().st_mtime, reverse=True)


def require(name: str, known: Iterable[str], lack: str) -> None:
    known = set(known)
    if name not in known:
        raise SpoofbenchError(f"{lack} '{name}'. {suggest(str(name), known)}")


def find_manifest(root: Path, benchmark: str, split: str, condition: str) -> Path:
    parts = built_parts(root, benchmark)
    require(split, (part[0] for part in parts), f"Benchmark '{benchmark}' has no built split")
    conditions = (part[1] for part in parts if part[0] == split)
    require(condition, conditions, f"The {split} split of '{benchmark}' has no built condition")
    return root / layout.manifest(benchmark, split, condition)


def read_columns(manifests: Sequence[Path], columns: Sequence[str]) -> list[pa.Table]:
    """Read the columns that each manifest has. Stop if a column is in none of them."""
    names = list(map(storage.column_names, manifests))
    for column in columns:
        require(column, (name for each in names for name in each), f"{manifests[0]} has no column")
    return [
        storage.read_table(manifest, [name for name in dict.fromkeys(columns) if name in present])
        for manifest, present in zip(manifests, names, strict=True)
    ]


def find_shards(folder: Path, needed: Iterable[int], remedy: str) -> dict[int, Path]:
    """Map shard numbers to files. Numbers come from file names, as a shard may be missing."""
    found = {layout.shard_number(path.stem): path for path in folder.glob("[0-9]*-of-*.parquet")}
    if missing := sorted(set(needed) - set(found)):
        raise SpoofbenchError(f"{folder} lacks shard {examples(missing)}. {remedy}")
    return found


def out_of_step(shard: Path, clip_id: str) -> SpoofbenchError:
    return SpoofbenchError(
        f"{shard} does not hold '{clip_id}' as the manifest describes it. Finish the workflow; "
        "if it has nothing to do, run 'spoofbench verify --clear' and then the workflow."
    )
