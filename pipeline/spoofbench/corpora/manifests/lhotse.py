"""Lhotse's manifests: cuts, Shar folders, or supervisions with their recordings."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import as_list
from spoofbench.corpora.corpus import About
from spoofbench.corpora.manifests import shar
from spoofbench.corpora.manifests.manifest import Entry, Manifest, json_lines, stretch_between
from spoofbench.corpora.manifests.pipes import LOWEST_RATE, Audio, decoded_file
from spoofbench.corpora.records import Survey, merged

Record = dict[str, Any]
OWN_FIELDS = ("speaker", "language", "gender", "text")
# A cut of a whole recording may differ from its length by rounding.
SAME_SECONDS = 1e-6
SAVE_AUDIO = "Write the audio to files first, with CutSet.save_audios()."


class Lhotse(Manifest):
    about: ClassVar[About] = About("Your own Lhotse manifests", "Not stated", "")
    states_stretches = True

    def survey(self, path: Path) -> Survey:
        files = [file for each in _manifests_at(path) for file in (each, *shar.field_files(each))]
        return merged(map(super().survey, files))

    def entries(self, path: Path) -> Iterator[Entry]:
        for manifest in _manifests_at(path):
            yield from self._entries_of(manifest)

    def _entries_of(self, manifest: Path) -> Iterator[Entry]:
        recordings: dict[str, Record] = {}
        packed, further = cache(lambda: shar.audio_beside(manifest)), _shar_fields(manifest)
        for place, record in json_lines(manifest):
            try:
                if "recording_id" in record:
                    recordings = recordings or _recordings_beside(manifest)
                    record = _as_cut(record, recordings, place)
                elif "sources" in record:
                    whole = {"start": 0, "duration": record["duration"], "id": record["id"]}
                    record = {**whole, "recording": record}
                if fields := further.get(record["id"]):
                    record["custom"] = (record.get("custom") or {}) | fields
                yield _entry(record, packed, place)
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise SpoofbenchError(
                    f"{place} is no cut, supervision or recording of Lhotse's ({error!r}). Check "
                    "'path', or write the manifest again."
                ) from None


def _manifests_at(path: Path) -> list[Path]:
    return (shar.shards_in(path) or [_manifest_in(path)]) if path.is_dir() else [path]


def _shar_fields(cuts: Path) -> dict[str, Record]:
    """The fields that a Shar shard keeps in files of their own, by the cut's id."""
    fields: dict[str, Record] = {}
    for file in shar.field_files(cuts):
        for _, record in json_lines(file):
            fields.setdefault(str(record.pop("cut_id", "")), {}).update(record)
    return fields


def _manifest_in(folder: Path) -> Path:
    for kind in ("cuts", "supervisions", "recordings"):
        found = [file for file in sorted(folder.glob("[!.]*.jsonl*")) if kind in file.name]
        if len(found) == 1:
            return found[0]
        if found:
            raise SpoofbenchError(
                f"{folder} holds {examples(file.name for file in found)}. Name one as 'path', or "
                "each split's, as in 'path: {train: ..., test: ...}'."
            )
    raise SpoofbenchError(
        f"{folder} holds no cuts, supervisions or recordings .jsonl. Check 'path'."
    )


def _recordings_beside(supervisions: Path) -> dict[str, Record]:
    path = supervisions.with_name(supervisions.name.replace("supervisions", "recordings"))
    if path == supervisions or not path.is_file():
        raise SpoofbenchError(
            f"{supervisions} holds supervisions. Put their recordings beside it, under the same "
            "name with 'recordings' for 'supervisions', or name a manifest of cuts."
        )
    return {record["id"]: record for _, record in json_lines(path)}


def _as_cut(supervision: Record, recordings: dict[str, Record], place: str) -> Record:
    if (name := supervision["recording_id"]) not in recordings:
        raise SpoofbenchError(f"{place}: the recordings lack '{name}'. Add it, or remove the line.")
    extent = {key: supervision[key] for key in ("id", "start", "duration")}
    channel = supervision.get("channel", 0)
    return {
        **extent,
        "channel": channel,
        "supervisions": [supervision],
        "recording": recordings[name],
    }


def _entry(cut: Record, packed: Callable[[], dict[str, Audio]], place: str) -> Entry:
    """`packed` gives the audio of a Shar shard."""
    if cut.get("type", "MonoCut") not in ("MonoCut", "MultiCut", "Cut") or not cut.get("recording"):
        raise SpoofbenchError(f"{place} is mixed, padded or has no recording. {SAVE_AUDIO}")
    recording = cut["recording"]
    rates = list(map(_resampled_to, recording.get("transforms") or []))
    if any(rate < LOWEST_RATE for rate in rates):
        raise SpoofbenchError(f"{place}: Lhotse would transform this recording. {SAVE_AUDIO}")
    start, end = stretch_between(cut["start"], cut["start"] + cut["duration"], place)
    is_whole = not start and abs(end - recording["duration"]) < SAME_SECONDS
    if recording["sources"][0]["type"] != "shar":
        audio = _audio(recording["sources"], as_list(cut.get("channel")), place)
    elif cut["id"] in packed():
        # The tar holds the cut's own channels, and no others.
        audio = packed()[cut["id"]]
    else:
        raise SpoofbenchError(f"{place}: the Shar shard's tar lacks this cut. Complete the folder.")
    audio = audio._replace(rate=min(rates, default=audio.rate))
    return Entry(place, audio, _fields(cut), None if is_whole else (start, end))


def _resampled_to(transform: Any) -> int:
    """The target rate of a `Resample` transform, or 0 for any other transform."""
    is_resampling = isinstance(transform, dict) and transform["name"] == "Resample"
    return int(transform["kwargs"]["target_sampling_rate"]) if is_resampling else 0


def _audio(sources: list[Record], channels: list[int] | None, place: str) -> Audio:
    wanted = set(channels or (channel for source in sources for channel in source["channels"]))
    for source in (source for source in sources if source["type"] in ("file", "command")):
        written = source["source"]
        audio = decoded_file(written, place) if source["type"] == "command" else Audio(written)
        if wanted == set(source["channels"]):
            return audio
        if len(wanted) == 1 and wanted < set(source["channels"]):
            return audio._replace(channel=source["channels"].index(*wanted))
    raise SpoofbenchError(f"{place} is not one channel, or all, of one file. {SAVE_AUDIO}")


def _fields(cut: Record) -> Record:
    """Values on which supervisions disagree are joined. A joined label is refused later."""
    values: dict[str, list[Any]] = {}
    supervisions = cut.get("supervisions") or []
    for supervision in supervisions:
        own = {name: supervision.get(name) for name in OWN_FIELDS}
        for name, value in (own | (supervision.get("custom") or {})).items():
            if value is not None and (name == "text" or value not in values.get(name, [])):
                values.setdefault(name, []).append(value)
    fields = {
        name: each[0] if len(each) == 1 else " ".join(map(str, each))
        for name, each in values.items()
    }
    fields |= cut.get("custom") or {}
    # Lhotse's id must be a file name, so our export keeps the clip's own in `clip_id`.
    is_exported = "clip_id" in fields and [each["id"] for each in supervisions] == [cut["id"]]
    return fields | {"id": fields.pop("clip_id") if is_exported else cut["id"]}
