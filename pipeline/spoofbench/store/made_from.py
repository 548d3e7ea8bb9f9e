"""Digests of the recordings that a lock's entry was made from.

Where samples differ, these show whether the cause is other source audio or another CPU.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spoofbench.base.schema import CLEAN
from spoofbench.store import layout, storage
from spoofbench.store.digests import recordings_digest
from spoofbench.store.index import read_index
from spoofbench.store.lock_parts import part_digests

MADE_FROM = "made_from"
# A key of a lock: it maps the digest of some clips or recordings to the digests of their parts.
PARTS = "parts"
# The ids and labels of the index, which are known before any audio is decoded.
LISTED = "listed clips"
SPEECH = "speech"
# Only the corpus's own recordings. `speech` also has spoofs or splices that vary between CPUs.
ORIGINALS = "original speech"
# The checksum of each file of a Piper voice.
VOICES = "voices"
# The speaker, text and voice reference that each generated spoof was made from.
PROMPTS = "prompts"
# The speakers and classes by which babble and hybrids choose their clips.
DONORS = "donors"
# The pool of each recording, which `divide: auto` decides by whether there is a training split.
POOLS = "pools"
OTHERS = {
    PROMPTS: "the generators were given other texts or speakers",
    DONORS: "babble or hybrids were drawn from clips of other speakers or classes",
    POOLS: "the recordings are in other pools, as when 'divide: auto' gains a training split",
}
BANKS = ("noise", "impulse_responses")
LISTED_COLUMNS = ["id", "label", "split"]
PROMPT_COLUMNS = ["id", "speaker", "text", "_reference"]
DONOR_COLUMNS = ["id", "speaker", "class_id"]
BANK_COLUMNS = ["id", "pcm_sha256", "category"]
RECORDINGS = pa.schema([("id", pa.string()), ("sha256", pa.string())])


def with_recordings(manifests: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """Add `made_from` and `parts` to each manifest's entry."""
    parts: dict[str, list[str]] = {}

    def with_parts(table: pa.Table) -> dict[str, Any]:
        whole = counted(table)
        parts[whole["digest"]] = part_digests(table)
        return whole

    @cache
    def of_speech(clean: Path) -> dict[str, Any]:
        return counted(storage.read_table(clean, ["id", "source_sha256"]))

    @cache
    def of_originals(benchmark: str, split: str) -> dict[str, Any]:
        return with_parts(originals(benchmark, split))

    @cache
    def of_prompts(benchmark: str, split: str) -> dict[str, Any]:
        return with_parts(prompts(benchmark, split))

    @cache
    def of_donors(benchmark: str, split: str) -> dict[str, Any]:
        return counted(_as_text(benchmark, split, DONOR_COLUMNS))

    @cache
    def of_pools(*banks: Path) -> dict[str, Any]:
        tables = (storage.read_table(path, ["id", "pool"]) for path in banks)
        return counted(pa.concat_tables(tables))

    @cache
    def of_bank(path: Path) -> dict[str, Any]:
        return with_parts(storage.read_table(path, BANK_COLUMNS).select(BANK_COLUMNS))

    for about in manifests:
        benchmark, split, settings = about["benchmark"], about["split"], about["settings"]
        clean = layout.manifest(benchmark, split, CLEAN)
        found = {SPEECH: of_speech(clean)}
        if about["condition"] == CLEAN:
            index = read_index(benchmark, split, columns=["id", "label"])
            found[LISTED] = with_parts(listed_clips(index, split, about["excluded"]))
        if about["condition"] == CLEAN or not storage.read_about(clean)["portable"]:
            found[ORIGINALS] = of_originals(benchmark, split)
        for name in filter(settings.get, BANKS):
            found[name] = of_bank(layout.bank(benchmark, name))
        # A portable entry needs neither digest: any other samples stop the run.
        if not about["portable"]:
            steps = (step for each in settings["chain"] for step in each.values())
            if settings.get("hybrids") or any(step.get("source") == "babble" for step in steps):
                found[DONORS] = of_donors(benchmark, split)
            if auto := [name for name in BANKS if settings.get(name, {}).get("divide") == "auto"]:
                found[POOLS] = of_pools(*(layout.bank(benchmark, name) for name in auto))
        if settings.get("generators"):
            found[PROMPTS] = of_prompts(benchmark, split)
        if voices := _voices(benchmark, split, settings.get("generators", {})):
            found[VOICES] = voices
        yield {**about, MADE_FROM: found, PARTS: parts}


def counted(table: pa.Table) -> dict[str, Any]:
    """`table` has `id` and further text columns, which the digest covers."""
    columns = (name for name in table.column_names if name != "id")
    return {"count": len(table), "digest": recordings_digest(table, *columns)}


def listed_clips(index: pa.Table, split: str, excluded: list[str]) -> pa.Table:
    is_excluded = pc.field("id").isin(pa.array(excluded, pa.string()))
    clips = index.select(LISTED_COLUMNS)
    clips = clips.filter((pc.field("split") == split) & ~is_excluded)
    return pa.table({"id": clips["id"], "label": clips["label"].cast(pa.string()).fill_null("-")})


def originals(benchmark: str, split: str) -> pa.Table:
    """The id and the digest of each of the corpus's own recordings."""
    ids = read_index(benchmark, split, columns=["_original"])["_original"].combine_chunks()
    tables = [RECORDINGS.empty_table()]
    for path in layout.shards_in(layout.sources_folder(benchmark, split)):
        if len(stored := storage.read_table(path)):
            # With `prepare`, `source_sha256` is the digest of the recording before it was prepared.
            decoded = "source_sha256" if "source_sha256" in stored.column_names else "pcm_sha256"
            own = stored.select(["id", decoded]).filter(pc.is_in(stored["id"], ids))
            tables.append(pa.table(own.columns, schema=RECORDINGS))
    return pa.concat_tables(tables)


def _as_text(benchmark: str, split: str, columns: list[str]) -> pa.Table:
    """Those of the columns that the split's index has."""
    present = storage.column_names(layout.index(benchmark))
    names = [name for name in columns if name in present]
    clips = read_index(benchmark, split, columns=names)
    return pa.table({name: clips[name].cast(pa.string()).fill_null("") for name in names})


def prompts(benchmark: str, split: str) -> pa.Table:
    clips = _as_text(benchmark, split, [*PROMPT_COLUMNS, "_generator"])
    return clips.filter(pc.field("_generator") != "").drop_columns("_generator")


def _voices(benchmark: str, split: str, generators: Mapping[str, Any]) -> dict[str, str]:
    voices: dict[str, str] = {}
    for name in (name for name, settings in generators.items() if settings.get("piper")):
        for store in layout.shards_in(layout.generated(benchmark, name, split, "any").parent):
            voices |= storage.read_about(store)["voice_files"]
    return voices


def changed_voices(locked: Mapping[str, Any], built: Mapping[str, Any]) -> list[str]:
    then, now = (entry.get(MADE_FROM, {}).get(VOICES, {}) for entry in (locked, built))
    return [
        f"the voice file {name} has {now[name]}, where the lock has {checksum}"
        for name, checksum in then.items()
        if now.get(name, checksum) != checksum
    ]


def are_others(name: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    return OTHERS.get(name) or (
        f"the {name} recordings are others ({now['count']:,} here, {then['count']:,} in the lock)"
    )


def other_recordings(locked: Mapping[str, Any], built: Mapping[str, Any]) -> list[str]:
    """One phrase for each kind of source that differs from the lock."""
    then, now = locked[MADE_FROM], built[MADE_FROM]
    speech = ORIGINALS if ORIGINALS in then and ORIGINALS in now else SPEECH
    return [
        are_others(name.replace(ORIGINALS, SPEECH), then[name], now[name])
        for name in (speech, *OTHERS, *BANKS)
        if name in then and name in now and now[name] != then[name]
    ]
