"""Lhotse's manifests: cuts, or supervisions with their recordings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import as_list
from spoofbench.corpora.corpus import About
from spoofbench.corpora.manifests.manifest import Entry, Manifest, json_lines, stretch_between
from spoofbench.corpora.manifests.pipes import decoded_file

Record = dict[str, Any]
OWN_FIELDS = ("speaker", "language", "gender", "text")
# A cut of a whole recording may differ from its length by rounding.
SAME_SECONDS = 1e-6
SAVE_AUDIO = "Write the audio to files first, with CutSet.save_audios()."


class Lhotse(Manifest):
    about: ClassVar[About] = About("Your own Lhotse manifests", "Not stated", "")

    def entries(self, path: Path) -> Iterator[Entry]:
        manifest = _manifest_in(path) if path.is_dir() else path
        recordings: dict[str, Record] = {}
        for place, record in json_lines(manifest):
            try:
                if "recording_id" in record:
                    recordings = recordings or _recordings_beside(manifest)
                    record = _as_cut(record, recordings, place)
                elif "sources" in record:
                    whole = {"start": 0, "duration": record["duration"], "id": record["id"]}
                    record = {**whole, "recording": record}
                yield _entry(record, place)
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise SpoofbenchError(
                    f"{place} is no cut, supervision or recording of Lhotse's ({error!r}). Check "
                    "'path', or write the manifest again."
                ) from None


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


def _entry(cut: Record, place: str) -> Entry:
    if cut.get("type", "MonoCut") not in ("MonoCut", "MultiCut", "Cut") or not cut.get("recording"):
        raise SpoofbenchError(f"{place} is mixed, padded or has no recording. {SAVE_AUDIO}")
    recording = cut["recording"]
    if recording.get("transforms"):
        raise SpoofbenchError(f"{place}: Lhotse would transform this recording. {SAVE_AUDIO}")
    every = [channel for source in recording["sources"] for channel in source["channels"]]
    channels = as_list(cut.get("channel", every))
    source = next((s for s in recording["sources"] if set(channels) <= set(s["channels"])), None)
    takes_all = source is not None and set(channels) == set(source["channels"])
    if (
        not source
        or source["type"] not in ("file", "command")
        or not (takes_all or len(channels) == 1)
    ):
        raise SpoofbenchError(f"{place} is not one channel, or all, of one file. {SAVE_AUDIO}")
    audio = source["source"]
    audio = decoded_file(audio, place) if source["type"] == "command" else audio.strip()
    stretch = stretch_between(cut["start"], cut["start"] + cut["duration"], place)
    if takes_all and not stretch[0] and abs(stretch[1] - recording["duration"]) < SAME_SECONDS:
        return Entry(place, audio, _fields(cut))
    channel = None if takes_all else source["channels"].index(channels[0])
    return Entry(place, audio, _fields(cut), stretch, channel)


def _fields(cut: Record) -> Record:
    """Where supervisions disagree, all their values are given. As a label that is then refused."""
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
    # Our export has the clip's id there, as Lhotse's must be a file name.
    is_exported = "clip_id" in fields and [each["id"] for each in supervisions] == [cut["id"]]
    return fields | {"id": fields.pop("clip_id") if is_exported else cut["id"]}
