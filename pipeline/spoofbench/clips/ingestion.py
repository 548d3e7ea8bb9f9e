"""Converts one source recording to 16-bit mono samples at a benchmark's rate."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from spoofbench.audio.levels import check_levels, check_not_cast, fits_16_bits, peak_of
from spoofbench.audio.pcm import FULL_SCALE, PEAK, Pcm, energy, quantise
from spoofbench.audio.recording import (
    AVERAGED,
    GAPS,
    INEXACT,
    NO_END_MARK,
    OTHER_TRACKS,
    Recording,
    UnreadableAudio,
)
from spoofbench.audio.resample import Resampler, resample
from spoofbench.base.errors import examples, notify
from spoofbench.base.limits import MAX_NOISE_SECONDS
from spoofbench.base.schema import FORMAT_COLUMNS
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.corpus import BankCorpus, Corpus
from spoofbench.corpora.locations import CUT, stated_seconds

# The Fourier resampler's memory at its worst, which is for a length with a large prime factor.
FOURIER_BYTES_PER_SAMPLE = 200
OFFSET = "offset"
# An offset with this share of the power moves an SNR by 1 dB.
OFFSET_SHARE = 0.2
WARNINGS = {
    AVERAGED: "channels that differ are averaged, which for spaced microphones acts as a comb "
    "filter. To take one of them, set 'channel: 0' there.",
    NO_END_MARK: "the Ogg stream has no end mark, as when a recorder is stopped. All that is there "
    "is used; check that nothing is missing.",
    GAPS: "the timestamps skip a stretch, as when a call sends nothing. It is filled with silence, "
    "as a player does, so times in the file still hold.",
    OTHER_TRACKS: "there are several audio tracks. The default one is used, or else the first. For "
    "another, extract it, as in 'ffmpeg -i a.mkv -map 0:a:1 a.wav'.",
    OFFSET: "a constant offset (DC) holds so much of the power that an SNR is off by over 1 dB "
    "to the ear. Remove it from the files or, for speech, set 'prepare: [remove_offset]' or "
    "put 'highpass: {cutoff_hz: 20}' before 'noise' in a 'chain'.",
    INEXACT: "the codec is lossy, and decodes to slightly different samples on another kind of "
    "CPU. A lock then stops the run there. To share or publish a test set, first convert the "
    "files to FLAC.",
}


def load_for_bank(
    corpus: BankCorpus,
    row: Mapping[str, Any],
    sample_rate: int,
    resampler: Resampler,
    remarks: set[str],
) -> Pcm:
    """Load noise or an impulse response, whose level affects no result. Adds to `remarks`."""
    recording = corpus.load(row, MAX_NOISE_SECONDS)
    if corpus.user_owned:
        check_not_cast(recording)
    signal = resample(recording.samples, recording.sample_rate, sample_rate, resampler)
    is_scaled = corpus.normalise and not fits_16_bits(signal)
    samples, _ = quantise(signal, PEAK / peak_of(signal) if is_scaled else FULL_SCALE)
    _check_and_remark(recording, samples, remarks)
    return samples


def load_source(
    corpus: Corpus,
    row: Mapping[str, Any],
    sample_rate: int,
    resampler: Resampler,
    max_seconds: float,
    remarks: set[str] | None = None,
) -> tuple[Pcm, dict[str, Any]]:
    """The samples, and a store's columns for their `gain` and the file's format."""
    recording = corpus.load(row, max_seconds)
    signal = resample(recording.samples, recording.sample_rate, sample_rate, resampler)
    samples, gain = quantise(signal)
    check_levels(recording, samples)
    _check_and_remark(recording, samples, remarks)
    return samples, {"gain": gain, **format_of(recording)}


def fourier_mem_mb(corpus: Corpus, benchmark: Benchmark, max_seconds: float) -> int:
    """The memory that `resampler: fourier` needs for the longest of a user's recordings."""
    if benchmark.resampler != "fourier" or not corpus.user_owned:
        return 0
    import soundfile

    header_of, longest = cache(soundfile.info), 0.0
    for clip in corpus.list_clips([]).clips.filter(["_file", CUT]).fillna("").to_dict("records"):
        # libsndfile does not read every format, and the job names a damaged file.
        with suppress(soundfile.SoundFileError, TypeError):
            if (header := header_of(clip["_file"])).samplerate != benchmark.sample_rate:
                seconds = min(stated_seconds(clip) or header.duration, max_seconds)
                longest = max(longest, seconds * max(header.samplerate, benchmark.sample_rate))
    return round(longest * FOURIER_BYTES_PER_SAMPLE / 1e6)


def _check_and_remark(recording: Recording, samples: Pcm, remarks: set[str] | None) -> None:
    if not samples.any():
        raise UnreadableAudio("all its samples are zero, so it has no level and no SNR")
    if remarks is not None:
        remarks.update(recording.remarks)
        if _has_offset(samples):
            remarks.add(OFFSET)


def format_of(recording: Recording) -> dict[str, Any]:
    values = recording.sample_rate, recording.channels, recording.codec
    return dict(zip(FORMAT_COLUMNS, values, strict=True))


def _has_offset(samples: Pcm) -> bool:
    return int(samples.sum(dtype=np.int64)) ** 2 > OFFSET_SHARE * len(samples) * energy(samples)


def warnings_of(remarks: Mapping[str, list[str]], block: str) -> list[str]:
    """One warning per remark. `remarks` maps each to ids; `block` is the corpus's config key."""
    return [
        # Inexact decoding spoils no figure, so it gets only a note.
        ("" if remark == INEXACT else "Warning: ")
        + f"In {len(ids):,} recording(s) of '{block}' ({examples(sorted(ids))}), {WARNINGS[remark]}"
        for remark, ids in sorted(remarks.items())
    ]


def announce(subject: str, notes: Iterable[str]) -> None:
    """Print the notes. A line that starts with 'Warning: ' is shown again when the run ends."""
    for note in notes:
        before, warning, after = note.partition("Warning: ")
        notify(f"{warning}{subject}: {before}{after}")


def describe_failure(row: Mapping[str, Any], cause: object) -> dict[str, str]:
    place = f"{row['id']} ({row['_file']})" if row.get("_file") else row["id"]
    return {"id": row["id"], "place": place, "reason": str(cause)}


def list_failures(failures: list[dict[str, str]]) -> str:
    return "".join(f"\n  {failure['place']}: {failure['reason']}" for failure in failures)
