"""List a benchmark's clips: labels, split, shard and where the audio is."""

import pandas as pd
import pyarrow as pa

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import UNKNOWN
from spoofbench.clips.fingerprints import check_unchanged, labels_fingerprint, places_fingerprint
from spoofbench.clips.ingestion import announce
from spoofbench.clips.selection import select_clips
from spoofbench.corpora.corpus import Listing
from spoofbench.stages.settings.sources import IndexSettings
from spoofbench.store import layout, storage


def run(settings: IndexSettings) -> None:
    table, notes = build(settings)
    announce(settings.benchmark.name, notes)
    storage.write_table(layout.index(settings.benchmark.name), table, {"notes": notes})


def _check_as_planned(settings: IndexSettings, listings: list[Listing]) -> None:
    found = {
        split: (labels_fingerprint(clips), places_fingerprint(clips))
        for corpus, listing in zip(settings.benchmark.corpora, listings, strict=True)
        if corpus.user_owned
        for split, clips in listing.clips.groupby("split")
    }
    check_unchanged(f"The corpus of '{settings.benchmark.name}'", settings.fingerprints, found)


def build(settings: IndexSettings) -> tuple[pa.Table, list[str]]:
    benchmark, shard_counts = settings.benchmark, settings.shard_counts
    listings = [select_clips(benchmark, corpus, settings.seed) for corpus in benchmark.corpora]
    _check_as_planned(settings, listings)
    columns = [set(listing.clips.columns) for listing in listings]
    clips = pd.concat([listing.clips for listing in listings], ignore_index=True)
    for column in set.union(*columns) - set.intersection(*columns):
        if not column.startswith("_") and column != "spans":
            clips[column] = clips[column].astype("str").fillna(UNKNOWN)
    notes = [note for listing in listings for note in listing.notes]
    splits = set(clips["split"].unique())
    if unplanned := splits - set(shard_counts):
        raise SpoofbenchError(
            f"Benchmark '{benchmark.name}' gained the split {', '.join(sorted(unplanned))} after "
            "the run began. Run again."
        )
    notes += [f"The {split} split has no clips." for split in shard_counts if split not in splits]
    clips["_shard"] = [
        seeds.shard_of(clip_id, shard_counts[split])
        for clip_id, split in zip(clips["id"].tolist(), clips["split"].tolist(), strict=True)
    ]
    table = pa.Table.from_pandas(clips, preserve_index=False)
    plain = [
        field.with_type(pa.string()) if pa.types.is_large_string(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(plain)), notes
