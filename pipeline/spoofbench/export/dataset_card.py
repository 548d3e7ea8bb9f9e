"""The README that tells Hugging Face `datasets` about an export: one config per condition."""

import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLEAN
from spoofbench.export.folder import MARKER
from spoofbench.store import storage

README = "README.md"
SIGNATURE = "Written by spoofbench, which replaces this file at each export."
Part = dict[str, Any]
_DTYPE_NAMES = {"double": "float64", "float": "float32", "halffloat": "float16"}


def features(schema: pa.Schema, sample_rate: int) -> list[dict[str, Any]]:
    """The columns, in the card's own notation."""
    audio = {"name": "audio", "dtype": {"audio": {"sampling_rate": sample_rate}}}
    return [audio if column.name == "audio" else _feature(column) for column in schema]


def _feature(column: pa.Field) -> dict[str, Any]:
    if pa.types.is_list(column.type):
        item = column.type.value_type
        nested = [_feature(each) for each in item] if pa.types.is_struct(item) else _dtype(item)
        return {"name": column.name, "list": nested}
    return {"name": column.name, "dtype": _dtype(column.type)}


def _dtype(arrow_type: pa.DataType) -> str:
    return _DTYPE_NAMES.get(str(arrow_type), str(arrow_type))


def _all_features(parts: list[Part]) -> list[dict[str, Any]]:
    """Merge the columns of a config's splits. They must agree, even if their corpora differ."""
    merged: dict[str, dict[str, Any]] = {}
    for feature in (feature for part in parts for feature in part["features"]):
        known = merged.setdefault(feature["name"], feature)
        dtypes = (known.get("dtype"), feature.get("dtype"))
        if dtypes[0] == "null" or dtypes == ("int64", "float64"):
            merged[feature["name"]] = feature
    return list(merged.values())


def card(parts: dict[str, Part]) -> str:
    """The card's text. `parts` is keyed by relative path: empty, or ending in a slash."""
    configs, infos = [], []
    filled = {path: part for path, part in parts.items() if part["count"]}
    conditions = {part["condition"] for part in filled.values()}
    for condition in sorted(conditions, key=lambda name: (name != CLEAN, name)):
        parts_here = {path: part for path, part in filled.items() if part["condition"] == condition}
        files = [
            {"split": part["split"], "path": f"{path}data/*.parquet"}
            for path, part in parts_here.items()
        ]
        default = {"default": True} if condition == CLEAN else {}
        # `datasets` keys its cache by the card, not the files. The digest prevents stale audio.
        content = seeds.digest(*(part["content_sha256"] for part in parts_here.values()))
        described = {"config_name": condition, "description": f"content {content}"}
        configs.append({**described, "data_files": files, **default})
        infos.append(
            {"config_name": condition, "features": _all_features(list(parts_here.values()))}
        )
    header = yaml.safe_dump({"configs": configs, "dataset_info": infos}, sort_keys=False)
    lines = [
        f"| {part['benchmark']} | {part['condition']} | {part['split']} | {part['count']:,} |"
        for part in parts.values()
    ]
    table = "\n".join(["| benchmark | config | split | clips |", "|---|---|---|---|", *lines])
    terms = "The audio is under the licences of the corpora that it was made from."
    return f"---\n{header}---\n\n{SIGNATURE}\n{terms}\n\n{table}\n"


def check_root(root: Path) -> None:
    if (root / README).exists() and SIGNATURE.encode() not in (root / README).read_bytes():
        raise SpoofbenchError(
            f"{root / README} was not written by spoofbench, and this export needs that name. "
            "Name a new or empty folder."
        )


def _parts_in(root: Path) -> dict[str, Part]:
    parts = {}
    for marker in sorted(root.glob(f"[!.]*/[!.]*/{MARKER}")):
        # Another job may be replacing that part. It then writes the card again.
        with suppress(FileNotFoundError):
            part = storage.read_json(marker)
            path = f"{marker.parent.relative_to(root).as_posix()}/"
            if "features" in part and path == f"{part['split']}/{part['condition']}/":
                parts[path] = part
    return parts


def index_root(root: Path) -> None:
    """Write the card, and repeat until it is current: other jobs may finish at the same time."""
    partial = root / f".{README}.{uuid.uuid4().hex}.part"
    described = None
    try:
        while (parts := _parts_in(root)) != described:
            partial.write_text(card(parts), encoding="utf-8")
            partial.replace(root / README)
            described = parts
    finally:
        partial.unlink(missing_ok=True)
