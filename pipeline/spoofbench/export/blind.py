"""A test set for a challenge: clips under opaque ids, and the private key that explains them."""

import hmac
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.api.split import SplitReader
from spoofbench.audio.pcm import Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import FORMATS
from spoofbench.config.exports import Export
from spoofbench.export import folder
from spoofbench.export.columns import withheld_columns
from spoofbench.export.dealing import one_per_recording
from spoofbench.export.format import ExportJob
from spoofbench.scoring.read.blind_key import SECRET, SOURCE, is_blind
from spoofbench.scoring.read.keys import read_key
from spoofbench.store import spreadsheet, storage
from spoofbench.store.handed_out import BLIND_PREFIX, DIGITS, record_blind

PUBLIC_COLUMNS = ["id", "sample_rate", "num_samples"]
KEY_COLUMNS = ["id", "label", "benchmark", "split", "condition", SOURCE]
AUDIO_DIGESTS = ("source_sha256", "pcm_sha256")


@dataclass
class _Mixed:
    """The clips of several splits and conditions as one set, in the order of their opaque ids."""

    parts: Sequence[SplitReader]
    places: np.ndarray
    """For each clip, its part and its position there."""
    manifest_path: Path
    sample_rate: int
    benchmark: str = "blind"
    split: str = "test"
    condition: str = "all"
    has_labels: bool = False

    def __len__(self) -> int:
        return len(self.places)

    def stored_audio(self, position: int, /) -> tuple[bytes, Pcm]:
        part, at = self.places[position]
        return self.parts[part].stored_audio(at)


def write_blind(
    parts: Sequence[SplitReader], export: Export, destination: Path, key: Path, all_copies: bool
) -> int:
    """Write the export and return its clip count. An existing key gives the same ids again."""
    _check(parts, destination, key)
    earlier = _earlier_key(key) if key.exists() else None
    secret = BLIND_PREFIX + secrets.token_hex(16) if earlier is None else earlier[SECRET].iloc[0]
    rows = (_rows(part, export, secret).assign(_part=at) for at, part in enumerate(parts))
    copies = pd.concat(rows, ignore_index=True)
    clips = copies if all_copies else one_per_recording(copies, seeds.generator(secret))
    if earlier is not None and _extent(earlier) == _extent(clips):
        # The key decides which copies go out, since another release may have drawn others.
        clips = copies[copies["id"].isin(earlier["id"])]
    clips = clips.sort_values("id", ignore_index=True)
    if earlier is None:
        described = (name for name in clips if name not in PUBLIC_COLUMNS and name[0] != "_")
        columns = list(dict.fromkeys([*KEY_COLUMNS, *described]))
        # Write the key before the audio, so that no test set exists without its key.
        spreadsheet.write_csv(key, clips[columns].assign(**{SECRET: secret}), private=True)
    elif any(earlier[name].tolist() != clips[name].tolist() for name in ("id", "label")):
        raise SpoofbenchError(
            f"{key} is the key of other clips, samples or labels, and submissions may still need "
            "it. Name a new key, or export the same splits and conditions, with --all-copies if "
            "the key lists a recording more than once."
        )
    recorded = {"name": "id", "split": "split", "condition": "condition", "id": SOURCE}
    record = {name: clips[column] for name, column in recorded.items()}
    record_blind(
        parts[0].root, parts[0].benchmark, pa.table(record | {"pcm_sha256": clips["_pcm"]})
    )
    destination = destination.resolve()
    with tempfile.TemporaryDirectory() as scratch, folder.replacing(destination, None) as partial:
        # The format gets only the public columns, so it cannot leak any other.
        public = Path(scratch) / "manifest.parquet"
        storage.write_table(public, pa.Table.from_pandas(clips[PUBLIC_COLUMNS]))
        mixed = _Mixed(
            parts, clips[["_part", "_position"]].to_numpy(), public, parts[0].sample_rate
        )
        # Use relative paths: the export goes to other machines, and must not reveal our folders.
        job = ExportJob(mixed, export.audio_type, partial, destination, paths_start=Path())
        FORMATS.load(export.format).write(job)
    return len(clips)


def _extent(clips: pd.DataFrame) -> tuple[int, set[str]]:
    return len(clips), set(clips["condition"])


def _check(parts: Sequence[SplitReader], destination: Path, key: Path) -> None:
    if unlabelled := [part.manifest_path for part in parts if not part.has_labels]:
        raise SpoofbenchError(
            f"{unlabelled[0]} has no labels to make a key of. Export it without --blind."
        )
    if key.resolve().is_relative_to(destination.resolve()):
        raise SpoofbenchError(
            f"The key {key} would be handed out with {destination}. Name a file outside it."
        )
    folder.check_replaceable(destination.resolve())


def _earlier_key(path: Path) -> pd.DataFrame:
    try:
        clips = read_key(path).clips
    except SpoofbenchError:
        clips = pd.DataFrame()
    if not is_blind(clips) or SECRET not in clips:
        raise SpoofbenchError(
            f"{path} exists and is no key of a blind export, so it was left alone. Name a new file."
        )
    return clips


def _rows(part: SplitReader, export: Export, secret: str) -> pd.DataFrame:
    """The part's rows for the key: opaque ids, and text columns to break results down by."""
    table = storage.read_table(part.manifest_path)
    table = table.drop_columns(withheld_columns(part.manifest_path, export))
    place = part.benchmark, part.split, part.condition
    # An id depends on the samples too, so scores of audio that has since changed match no clip.
    named = zip(table["id"].to_pylist(), table["pcm_sha256"].to_pylist(), strict=True)
    ids = [
        BLIND_PREFIX + hmac.digest(secret.encode(), name, "sha256").hex()[:DIGITS]
        for name in (seeds.canonical([*place, *clip]).encode() for clip in named)
    ]
    text = [
        column.name
        for column in table.schema
        if column.type in (pa.string(), pa.large_string()) and not column.name.endswith("_sha256")
    ]
    rows = table.select([*text, *PUBLIC_COLUMNS[1:]]).to_pandas(use_threads=False)
    # The key's reader takes a line break before a comma for a quote that was left open.
    for name in set(text) & set(export.columns):
        rows[name] = rows[name].str.replace(r"[\r\n]+", " ", regex=True)
    # A spliced clip has no single source.
    digests = table.select([name for name in AUDIO_DIGESTS if name in table.column_names])
    rows["_audio"] = pc.coalesce(*digests.columns).to_pylist()
    rows["_pcm"] = table["pcm_sha256"].to_pylist()
    ours = ("benchmark", "split", SOURCE, SECRET)
    rows = rows.rename(columns={name: f"corpus_{name}" for name in ours} | {"id": SOURCE})
    return rows.assign(id=ids, benchmark=place[0], split=place[1], _position=np.arange(len(rows)))
