"""Selects a benchmark's clips from a corpus: filters, splits, samples and spoofed copies."""

from collections.abc import Iterable

import pandas as pd

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.registry import SPEECH
from spoofbench.base.schema import (
    BONAFIDE,
    CLIP_COLUMNS,
    CLONED,
    GENERATED,
    HUMAN,
    HYBRID,
    LABELS,
    UNKNOWN,
    is_reserved,
)
from spoofbench.base.settings import SPLITS
from spoofbench.clips.copies import add_copies
from spoofbench.clips.hybrids.sources import check_sources
from spoofbench.clips.listed_values import check_listed_values
from spoofbench.clips.membership import in_group, text_column
from spoofbench.clips.sampling import sample
from spoofbench.clips.splitting import locked_deal, split_by, stranded_attacks
from spoofbench.config.benchmark import Benchmark
from spoofbench.config.clips import ClassMap
from spoofbench.corpora.corpus import Corpus, Listing
from spoofbench.corpora.records import carried_name
from spoofbench.corpora.user_words import check_one_spelling


def list_corpus(corpus: Corpus) -> Listing:
    """The corpus's clips that pass its `where`."""
    listing = corpus.list_clips(corpus.member_tables())
    everything = clips = listing.clips
    _check_spellings(corpus, everything, corpus.where)
    for column, values in corpus.where.items():
        present = set(text_column(everything, column).unique())
        if absent := [value for value in values if value not in present]:
            raise SpoofbenchError(
                f"'where' of the {corpus.kind} corpus: no clip has {column} '{absent[0]}'. "
                f"{suggest(absent[0], present)}"
            )
        clips = clips[in_group(everything, column, values).loc[clips.index]]
    return Listing(clips.reset_index(drop=True), list(listing.notes))


def select_clips(benchmark: Benchmark, corpus: Corpus, seed: int) -> Listing:
    """The clips that `benchmark` takes from `corpus`, which is one of `benchmark.corpora`."""
    listing = list_corpus(corpus)
    clips = _standard_columns(listing.clips, listing.notes)
    _check_spellings(corpus, clips, benchmark.grouping_columns)
    if corpus is benchmark.train_corpus:
        clips = clips[clips["split"] == "train"]
    else:
        if shares := benchmark.split_shares:
            keys = benchmark.model_dump(mode="json", include={"split_by", "split_by_speaker"})
            locked = locked_deal(benchmark.name, {"seed": seed, **keys})
            splits = split_by(clips, benchmark.split_column, shares, seed, locked)
            clips = clips.assign(split=splits)
            listing.notes.extend(stranded_attacks(clips, benchmark.split_column))
        if benchmark.train_corpus:
            if replaced := int((clips["split"] == "train").sum()):
                listing.notes.append(f"'train_corpus' replaces {replaced:,} training clips.")
            clips = clips[clips["split"] != "train"]
    if corpus.kind in SPEECH.from_plugins:
        _check_plugins_listing(clips, corpus.kind)
    if len(broken := clips["id"][clips["id"].str.contains("[\r\n]")]):
        raise SpoofbenchError(
            f"The {corpus.kind} corpus of '{benchmark.name}' has ids with a line break, which "
            f"lists of clips and scores cannot hold: {examples(map(repr, broken))}. Remove it from "
            "the id, or from the name of the file that gives the id."
        )
    if clips.empty:
        raise SpoofbenchError(
            f"Benchmark '{benchmark.name}' gets no clip from its {corpus.kind} corpus. Loosen "
            "'where'; a 'train_corpus' must have a train split."
        )
    clips = pd.concat(
        sample(clips[clips["split"] == split], benchmark.sample_of(split), seed) for split in SPLITS
    )
    clips = add_copies(clips, benchmark, seed)
    check_listed_values(benchmark, clips)
    if benchmark.classes:
        clips = clips.assign(class_id=_class_ids(clips, benchmark.classes))
    if benchmark.hybrids:
        check_sources(clips, benchmark, benchmark.hybrids)
    return Listing(clips.sort_values(["split", "id"], ignore_index=True), listing.notes)


def _check_spellings(corpus: Corpus, clips: pd.DataFrame, columns: Iterable[str]) -> None:
    for column in columns if corpus.user_owned else ():
        # 'split_by' already takes texts that differ only in case as one.
        if column in clips and column != "text":
            source = getattr(corpus, "path", f"The {corpus.kind} corpus")
            check_one_spelling(text_column(clips, column).unique(), column, source)


def _check_plugins_listing(clips: pd.DataFrame, kind: str) -> None:
    """A clip with an unknown split or label would be in no figure."""
    if pd.api.types.is_numeric_dtype(clips["id"]):
        raise SpoofbenchError(f"The {kind} corpus has numbers as ids. Make 'list_clips' give text.")
    for column, known in (("split", SPLITS), ("label", (*LABELS, UNKNOWN))):
        if unknown := sorted(set(text_column(clips, column)) - set(known)):
            raise SpoofbenchError(
                f"The {kind} corpus lists the {column} {examples(unknown)}. Make 'list_clips' give "
                f"one of {examples(known)}."
            )


def _standard_columns(clips: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    renamed = {name: carried_name(name, list(clips)) for name in clips if is_reserved(name)}
    notes.extend(f"The column '{old}' is carried as '{new}'." for old, new in renamed.items())
    clips = clips.rename(columns=renamed)
    if "label" not in clips:
        clips["label"] = pd.Series(None, index=clips.index, dtype="str")
    for column in ("speaker", "attack", "language"):
        clips[column] = (
            clips[column].fillna("").replace("", UNKNOWN) if column in clips else UNKNOWN
        )
    return clips[[*CLIP_COLUMNS, *(name for name in clips.columns if name not in CLIP_COLUMNS)]]


def _class_ids(clips: pd.DataFrame, classes: ClassMap) -> pd.Series:
    listed = {CLONED: classes.cloned, GENERATED: classes.generated, HYBRID: classes.hybrid}
    values = text_column(clips, classes.column)
    class_ids = values.map({value: number for number, group in listed.items() for value in group})
    is_bonafide = clips["label"] == BONAFIDE
    hint = " Check the labels too." if class_ids[is_bonafide].notna().any() else ""
    class_ids = class_ids.mask(is_bonafide, HUMAN)
    if class_ids.isna().any():
        raise SpoofbenchError(
            f"'classes' does not list the {classes.column} "
            f"{examples(sorted(values[class_ids.isna()].unique()), 30)}. "
            f"Add each to 'cloned', 'generated' or 'hybrid'.{hint}"
        )
    return class_ids.astype("int8")
