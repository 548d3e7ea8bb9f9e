"""From a corpus's listing to a benchmark's clips: filters, splits, samples and vocoded copies."""

from collections.abc import Mapping
from itertools import accumulate

import pandas as pd

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import (
    BONAFIDE,
    CLIP_COLUMNS,
    CLONED,
    GENERATED,
    HUMAN,
    HYBRID,
    RESERVED_COLUMNS,
    SPOOF,
    UNKNOWN,
)
from spoofbench.base.settings import SPLITS, Split
from spoofbench.clips.membership import describes_spoofs_only, in_group, text_column
from spoofbench.clips.sampling import apportion, sample
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import ClassMap
from spoofbench.corpora.corpus import Corpus, Listing
from spoofbench.store import layout


def list_corpus(corpus: Corpus) -> Listing:
    """The corpus's clips that pass its `where`."""
    listing = corpus.list_clips([layout.members(corpus.resource(s)) for s in corpus.sources()])
    everything = clips = listing.clips
    for column, values in corpus.where.items():
        present = set(text_column(everything, column).unique())
        for value in (value for value in values if value not in present):
            raise SpoofbenchError(
                f"'where' of the {corpus.kind} corpus: no clip has {column} '{value}'. "
                f"{suggest(value, present)}"
            )
        clips = clips[in_group(everything, column, values).loc[clips.index]]
    return Listing(clips.reset_index(drop=True), list(listing.notes))


def select_clips(benchmark: Benchmark, corpus: Corpus, seed: int) -> Listing:
    """The clips that `benchmark` takes from `corpus`, which is one of `benchmark.corpora`."""
    listing = list_corpus(corpus)
    clips = _standard_columns(listing.clips, listing.notes)
    if corpus is benchmark.train_corpus:
        clips = clips[clips["split"] == "train"]
    else:
        if benchmark.split_by_speaker:
            clips = clips.assign(split=split_by_speaker(clips, benchmark.split_by_speaker, seed))
        if benchmark.train_corpus:
            if replaced := int((clips["split"] == "train").sum()):
                listing.notes.append(f"'train_corpus' replaces {replaced:,} training clips.")
            clips = clips[clips["split"] != "train"]
    if clips.empty:
        raise SpoofbenchError(
            f"Benchmark '{benchmark.name}' gets no clip from its {corpus.kind} corpus. Loosen "
            "'where'; a 'train_corpus' must have a train split."
        )
    clips = pd.concat(
        sample(clips[clips["split"] == split], benchmark.sample_of(split), seed) for split in SPLITS
    )
    clips = _add_vocoded_copies(clips, benchmark.vocoders)
    if benchmark.classes:
        clips = clips.assign(class_id=_class_ids(clips, benchmark.classes))
    return Listing(clips.sort_values(["split", "id"], ignore_index=True), listing.notes)


def _standard_columns(clips: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    renamed = {name: f"corpus_{name}" for name in clips.columns if name in RESERVED_COLUMNS}
    notes.extend(f"The column '{old}' is carried as '{new}'." for old, new in renamed.items())
    clips = clips.rename(columns=renamed)
    if "label" not in clips:
        clips["label"] = pd.Series(None, index=clips.index, dtype="str")
    for column in ("speaker", "attack", "language"):
        clips[column] = (
            clips[column].fillna("").replace("", UNKNOWN) if column in clips else UNKNOWN
        )
    return clips[[*CLIP_COLUMNS, *(name for name in clips.columns if name not in CLIP_COLUMNS)]]


def split_by_speaker(clips: pd.DataFrame, shares: Mapping[Split, float], seed: int) -> pd.Series:
    if unknown := clips["id"][clips["speaker"] == UNKNOWN].tolist():
        raise SpoofbenchError(
            f"'split_by_speaker' needs every clip's speaker, and {examples(unknown)} have none. "
            "Add a 'speaker' column, or give the splits yourself."
        )
    if clips["split"].nunique() > 1:
        raise SpoofbenchError(
            "'split_by_speaker' is for a corpus with no splits, and this one has them. "
            "Remove it, or keep one split with 'where: {split: ...}'."
        )
    speakers = sorted(clips["speaker"].unique(), key=lambda name: seeds.digest(seed, "split", name))
    if len(speakers) < len(shares):
        raise SpoofbenchError(
            f"'split_by_speaker' names {len(shares)} splits for {len(speakers)} speakers. "
            "Name fewer."
        )
    counts = apportion({split: shares[split] for split in SPLITS if split in shares}, len(speakers))
    split_of = {
        speaker: split
        for (split, count), end in zip(counts.items(), accumulate(counts.values()), strict=True)
        for speaker in speakers[end - count : end]
    }
    return clips["speaker"].map(split_of)


def _add_vocoded_copies(clips: pd.DataFrame, vocoders: list[str]) -> pd.DataFrame:
    clips = clips.assign(_vocoder="", _original=clips["id"])
    if not vocoders:
        return clips
    real = clips[clips["label"] == BONAFIDE]
    if real.empty or "spans" in clips:
        raise SpoofbenchError(
            "'vocoders' copies bona fide clips, and this corpus has none, or has segment labels. "
            "Label the real speech 'bonafide', or remove 'vocoders'."
        )
    copies = [
        real.assign(id=real["id"] + f"_{name}", label=SPOOF, attack=name, _vocoder=name)
        for name in vocoders
    ]
    clips = pd.concat([clips, *copies], ignore_index=True)
    if clashes := clips["id"][clips.duplicated(["split", "id"])].tolist():
        raise SpoofbenchError(f"A vocoded copy would take the id {examples(clashes)}. Rename it.")
    return clips


def _class_ids(clips: pd.DataFrame, classes: ClassMap) -> pd.Series:
    listed = {CLONED: classes.cloned, GENERATED: classes.generated, HYBRID: classes.hybrid}
    values = text_column(clips, classes.column)
    class_ids = values.map({value: number for number, group in listed.items() for value in group})
    class_ids = class_ids.mask(clips["label"] == BONAFIDE, HUMAN)
    if class_ids.isna().any():
        hint = "" if describes_spoofs_only(clips, classes.column) else " Check the labels too."
        raise SpoofbenchError(
            f"'classes' does not list the {classes.column} "
            f"{examples(sorted(values[class_ids.isna()].unique()), 30)}. "
            f"Add each to 'cloned', 'generated' or 'hybrid'.{hint}"
        )
    return class_ids.astype("int8")
