"""A Kaldi data directory."""

import shlex
from itertools import groupby, pairwise
from typing import NamedTuple

from spoofbench.base.errors import SpoofbenchError, notify
from spoofbench.base.schema import UNKNOWN
from spoofbench.export.format import ExportJob, Format
from spoofbench.store.export_names import field


class Utterance(NamedTuple):
    name: str
    speaker: str
    label: str
    attack: str
    seconds: float


def write(job: ExportJob) -> None:
    if not str(job.paths_start).isprintable():
        raise SpoofbenchError(
            f"{str(job.destination)!r} cannot stand in a line of wav.scp. Name another folder."
        )
    utterances = _write_audio_and_segments(job)
    # Names are ASCII, so this is the C locale's order, which Kaldi requires.
    utterances.sort()
    speakers = _kaldi_speakers(utterances, job)
    tables = {
        "wav.scp": (_audio_source(job, each.name) for each in utterances),
        "utt2spk": speakers,
        "utt2speaker": (each.speaker for each in utterances),
        "utt2attack": (each.attack for each in utterances),
        "utt2dur": (each.seconds for each in utterances),
        "reco2dur": (each.seconds for each in utterances),
    }
    if job.split.has_labels:
        tables["utt2label"] = (each.label for each in utterances)
    for name, values in tables.items():
        with job.text_file(name) as file:
            for utterance, value in zip(utterances, values, strict=True):
                file.write(f"{utterance.name} {value}\n")
    with job.text_file("spk2utt") as file:
        for speaker, pairs in groupby(zip(speakers, utterances, strict=True), lambda pair: pair[0]):
            file.write(f"{speaker} {' '.join(utterance.name for _, utterance in pairs)}\n")


def _write_audio_and_segments(job: ExportJob) -> list[Utterance]:
    utterances = []
    with job.text_file("rttm") as rttm:
        for clip, _ in job.clips_with_files():
            words = {name: field(clip.row.get(name)) for name in ("speaker", "label", "attack")}
            utterances.append(Utterance(name=clip.name, seconds=clip.seconds, **words))
            for label, start, seconds in clip.segments:
                times = f"{start:.7f} {seconds:.7f}"
                rttm.write(f"SPEAKER {clip.name} 1 {times} <NA> <NA> {label} <NA> <NA>\n")
    if "segments" not in job.schema.names:
        (job.folder / "rttm").unlink()
    return utterances


def _kaldi_speakers(utterances: list[Utterance], job: ExportJob) -> list[str]:
    """The speakers for utt2spk, which must sort by both columns. Prefixed ids would not join."""
    speakers = [utterance.speaker for utterance in utterances]
    if UNKNOWN not in speakers:
        if all(first <= second for first, second in pairwise(speakers)):
            return speakers
        notify(
            f"{job.destination}: the ids do not sort by speaker as Kaldi requires, so utt2spk "
            "makes each clip its own speaker. The real speakers are in utt2speaker."
        )
    return [utterance.name for utterance in utterances]


def _audio_source(job: ExportJob, name: str) -> str:
    path = str(job.paths_start / job.audio_type / f"{name}.{job.audio_type}")
    return path if job.audio_type == "wav" else f"flac -c -d -s {shlex.quote(path)} |"


FORMAT = Format(write)
