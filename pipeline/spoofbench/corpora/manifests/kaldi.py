"""A Kaldi data folder: `wav.scp`, perhaps `segments`, and tables such as `utt2label`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.corpora.corpus import About
from spoofbench.corpora.manifests.manifest import Entry, Manifest, stretch_between
from spoofbench.corpora.manifests.pipes import Audio, decoded_file
from spoofbench.corpora.records import Survey
from spoofbench.store.table_names import column_name
from spoofbench.store.text_files import read_text

# For each line's first word: the rest of the line, and its file and line number.
Table = dict[str, tuple[str, str]]
# These tables describe Kaldi's features, or hold lengths that we measure ourselves.
NOT_CARRIED = ("utt2dur", "utt2num_frames", "utt2num_samples")


class Kaldi(Manifest):
    about: ClassVar[About] = About("Your own Kaldi data folder", "Not stated", "")
    states_stretches = True

    def survey(self, path: Path) -> Survey:
        folder = path.parent if path.name == "wav.scp" else path
        files = {
            column_name(file.name.partition("2")[2]): file
            for file in (*folder.glob("spk2*"), *folder.glob("utt2*"))
            if not file.suffix and file.name not in ("utt2spk", "spk2utt", *NOT_CARRIED)
        }
        return {
            name: {word for word, _ in read_table(file).values()} for name, file in files.items()
        }

    def entries(self, path: Path) -> Iterator[Entry]:
        folder = path.parent if path.name == "wav.scp" else path
        recordings = read_table(folder / "wav.scp")
        has_segments = (folder / "segments").exists()
        clips = read_table(folder / "segments") if has_segments else recordings
        columns = _columns(folder, clips)
        for name, (rest, place) in clips.items():
            fields = {column: values.get(name) for column, values in columns.items()} | {"id": name}
            if not has_segments:
                yield Entry(place, _audio_file(rest, place), fields)
                continue
            recording, *times = rest.split() or [""]
            if recording not in recordings or len(times) not in (2, 3):
                raise SpoofbenchError(
                    f"{place}: write the clip, a recording of wav.scp, its start, its end and "
                    "perhaps its channel."
                )
            start, end, *channel = times
            stretch = stretch_between(
                start, None if re.fullmatch(r"-1(\.0*)?", end) else end, place
            )
            audio = _audio_file(*recordings[recording])
            yield Entry(
                place, _of_channel(audio, channel[0], place) if channel else audio, fields, stretch
            )


def read_table(path: Path) -> Table:
    table: Table = {}
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not (words := line.strip().split(maxsplit=1)):
            continue
        place = f"{path}, line {number}"
        if words[0] in table:
            raise SpoofbenchError(
                f"{place}: {words[0]} is on {table[words[0]][1]} too. Remove one."
            )
        table[words[0]] = "".join(words[1:]), place
    return table


def _audio_file(written: str, place: str) -> Audio:
    if written.endswith("|"):
        return decoded_file(written.removesuffix("|"), place)
    if not written or re.search(r"\.ark:\d+$", written):
        raise SpoofbenchError(
            f"{place} names no audio file. Audio inside an .ark is not read; write it out with "
            "'wav-copy'."
        )
    return Audio(written)


def _of_channel(audio: Audio, written: str, place: str) -> Audio:
    """Select a segment's channel. Kaldi counts from 0, after any command in wav.scp has run."""
    if not written.isdecimal() or (audio.is_mono and int(written)):
        allowed = "its command in wav.scp gives only 0" if audio.is_mono else "write 0, 1, ..."
        raise SpoofbenchError(f"{place}: the fifth field, '{written}', is the channel; {allowed}.")
    return audio if audio.is_mono else audio._replace(channel=int(written))


def _columns(folder: Path, clips: Table) -> dict[str, dict[str, str]]:
    """Each `utt2x` file gives a column `x`. So does `spk2x`, through each clip's speaker."""
    columns = {}
    for file in sorted([*folder.glob("utt2*"), *folder.glob("text")]):
        if file.name in NOT_CARRIED or file.suffix or file.name.endswith("~"):
            continue
        table = read_table(file)
        if strays := [name for name in table if name not in clips]:
            raise SpoofbenchError(
                f"{file} lists {examples(strays)}, for which the folder has no audio. Remove those "
                "lines, as Kaldi's utils/fix_data_dir.sh does."
            )
        columns[file.name.removeprefix("utt2")] = {name: table[name][0] for name in table}
    speakers = columns.pop("spk", {})
    for file in sorted(folder.glob("spk2*")):
        if file.name != "spk2utt" and not file.suffix:
            table = read_table(file)
            by_clip = {name: table[each][0] for name, each in speakers.items() if each in table}
            columns.setdefault(file.name.removeprefix("spk2"), by_clip)
    # Kaldi marks speakers as unknown by making each clip its own speaker.
    if any(name != speaker for name, speaker in speakers.items()):
        columns.setdefault("speaker", speakers)
    return columns
