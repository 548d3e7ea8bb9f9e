"""Identifies the recordings that clips and banks come from, and finds the shared ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from os.path import realpath
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from spoofbench.base import seeds
from spoofbench.base.schema import CLEAN
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.adapters.demand import Demand
from spoofbench.corpora.adapters.rirs_noises import RirsNoises
from spoofbench.corpora.corpus import Corpus
from spoofbench.corpora.locations import CUT, FIRST
from spoofbench.scoring.read.members import read_columns
from spoofbench.store import layout, storage
from spoofbench.store.bank import Bank
from spoofbench.store.contents import sha256_of

# The manifest columns that name a recording of each bank.
DRAWN_FROM = {"noise": r"(second_)?noise_id(_\d+)?", "impulse_responses": r"reverb_id(_\d+)?"}
# Neighbouring segments of one file often overlap by less than this, because of padding.
LEAST_OVERLAP_SECONDS = 0.5


def drawn_by(clips: pd.DataFrame, bank: str) -> set[str]:
    drawn = clips.filter(regex=f"^{DRAWN_FROM[bank]}$")
    return {name for column in drawn for name in drawn[column].dropna().unique()}


def drawn_in(benchmark: Benchmark, split: str, bank: str) -> set[str]:
    """The ids of the bank's recordings that any condition of the split drew."""
    ids: set[str] = set()
    for condition in benchmark.conditions_of(split):
        if bank in condition.needs:
            manifest = layout.manifest(benchmark.name, split, condition.name)
            wanted = {
                name
                for name in storage.column_names(manifest)
                if re.fullmatch(DRAWN_FROM[bank], name)
            }
            ids |= drawn_by(read_columns(manifest, wanted), bank)
    return ids


def drawable_in_test(benchmark: Benchmark, bank: str) -> set[str]:
    """The ids that a test condition may draw. Unlike `drawn_in`, this needs no rendering."""
    pool, ids = Bank(layout.bank(benchmark.name, bank), "test"), set()
    for condition in benchmark.conditions_of("test"):
        for step in (step for step in condition.chain if bank in step.needs):
            # Rendering reports a category that the pool lacks.
            with suppress(ValueError):
                ids |= {row["id"] for row in pool.recordings(getattr(step, "categories", ()))}
    return ids


def decoding_of(benchmark: Benchmark, corpus: Corpus) -> tuple[object, ...]:
    """The settings that decide which samples a file is decoded to."""
    return benchmark.sample_rate, benchmark.resampler, getattr(corpus, "channel", None)


def _file_digests(files: pd.Series) -> pd.Series:
    return files.map({file: sha256_of(Path(file)) for file in files.unique()})


def stored_samples(benchmark: str, split: str) -> pd.Series:
    """The hash of each decoded recording before `prepare` and cropping, indexed by id."""
    stores = layout.shards_in(layout.sources_folder(benchmark, split))
    columns = ["id", "pcm_sha256", "source_sha256"]
    stored = pd.concat(read_columns(store, {*columns}) for store in stores)
    stored = stored.reindex(columns=columns).astype("str").set_index("id").sort_index()
    return stored["source_sha256"].fillna(stored["pcm_sha256"])


def speech_recordings(benchmark: Benchmark, split: str, hash_files: bool) -> pd.DataFrame:
    """One row per decoded recording, by id. A spoofed copy has its original's file and cut.

    With `hash_files`, a user's file is read and identified by its content, and not by its path.
    """
    corpus, samples = benchmark.corpus_of(split), stored_samples(benchmark.name, split)
    columns = ["id", "split", "_original", "_file", "_offset", "_row", CUT]
    index = read_columns(layout.index(benchmark.name), {*columns}).reindex(columns=columns)
    clips = index[index["split"] == split].set_index("id").loc[samples.index]
    files = clips["_file"].astype("str")
    if hash_files and corpus.user_owned:
        files = _file_digests(files)
    # A corpus with no files computes each clip from its id.
    files = files.fillna(f"{seeds.digest(corpus.as_json(), split)} " + clips["_original"])
    for column in ("_offset", "_row"):
        numbers = clips[column].fillna(0).astype("int64")
        files = files.mask(numbers != 0, files + f" {column} " + numbers.astype("str"))
    return pd.DataFrame(
        {
            "original": clips["_original"],
            "samples": samples,
            "original_samples": samples.reindex(clips["_original"]).set_axis(clips.index),
            "file": files,
            "cut": clips[CUT].astype("str").fillna(""),
        }
    )


def sources_of(benchmark: Benchmark, split: str, ids: pd.Series) -> pd.Series:
    """The ids of the recordings that these clips are made of."""
    if not benchmark.hybrids or ids.empty:
        return ids.drop_duplicates()
    clips = storage.read_table(layout.manifest(benchmark.name, split, CLEAN), ["id", "segments"])
    segments = clips["segments"].filter(clips["id"].to_pandas().isin(ids).to_numpy())
    return pc.struct_field(pc.list_flatten(segments), "source_id").unique().to_pandas()


def bank_recordings(
    benchmark: Benchmark, bank: str, ids: Iterable[str], hash_files: bool
) -> pd.DataFrame:
    """A table like that of `speech_recordings`. A room's microphones count as one file."""
    corpus = benchmark.banks[bank]
    stored = read_columns(layout.bank(benchmark.name, bank), {"id", "pcm_sha256"})
    stored = stored[stored["id"].isin(list(ids))].set_index("id", drop=False)
    if hash_files and corpus.user_owned:
        files = _file_digests(corpus.list_clips([]).clips.set_index("id")["_file"][stored.index])
    elif corpus.user_owned:
        files = stored["pcm_sha256"]
    elif isinstance(corpus, Demand | RirsNoises):
        files = f"{corpus.kind} " + corpus.rooms(stored["id"])
    else:
        files = f"{corpus.kind} " + stored["id"]
    columns = {"samples": stored["pcm_sha256"], "original_samples": None, "file": files}
    return pd.DataFrame({**columns, "cut": ""})


def same_recordings(tested: pd.DataFrame, heard: pd.DataFrame) -> pd.Series:
    """Map the id of each recording in `tested` to the id of the same recording in `heard`."""
    heard_as = _keys(heard).drop_duplicates("key")
    pairs = _keys(tested).merge(heard_as, on="key", suffixes=("", "_heard"))
    if tested["cut"].ne("").any() or heard["cut"].ne("").any():
        pairs = pd.concat([pairs, _overlapping(_stretches(tested), _stretches(heard))])
    return pairs.drop_duplicates("id").set_index("id")["id_heard"].sort_index()


def _keys(recordings: pd.DataFrame) -> pd.DataFrame:
    samples, original = recordings["samples"], recordings["original_samples"].astype("str")
    place = recordings["file"].astype("str") + " " + recordings["cut"].astype("str")
    keys = pd.concat([samples.astype("str"), original[original != samples], place]).dropna()
    return keys.rename_axis("id").reset_index(name="key")


def _stretches(recordings: pd.DataFrame) -> pd.DataFrame:
    """Parse each `cut`, which has a start and an end in seconds, a channel, or all three."""
    # One file may be named by several paths, such as a link and its target.
    rows, resolved = [], cache(realpath)
    for name, file, cut in recordings[["file", "cut"]].itertuples():
        numbers = cut.replace(FIRST, "0").split()
        channel = numbers.pop() if len(numbers) % 2 else ""
        rows.append((name, f"{resolved(file)} {channel}", *map(float, numbers or (0, np.inf))))
    stretches = pd.DataFrame(rows, columns=["id", "file", "start", "end"])
    return stretches.astype({"id": "str", "file": "str", "start": float, "end": float})


def _overlapping(tested: pd.DataFrame, heard: pd.DataFrame) -> pd.DataFrame:
    heard = heard.sort_values("start")
    # Of the stretches that start early enough, the one that ends last overlaps if any does.
    heard = heard[heard["end"] == heard.groupby("file")["end"].cummax()]
    pairs = pd.merge_asof(
        tested.assign(latest=tested["end"] - LEAST_OVERLAP_SECONDS).sort_values("latest"),
        heard,
        left_on="latest",
        right_on="start",
        by="file",
        suffixes=("", "_heard"),
    )
    return pairs[pairs["end_heard"] > pairs["start"] + LEAST_OVERLAP_SECONDS]
