"""Reads a time range of a longer recording, for a table with `cut`."""

from dataclasses import replace
from pathlib import Path

from spoofbench.audio.recording import Downmix, Recording, UnreadableAudio, codec_of

# Times are rounded, so the last stretch may end a little after its recording.
OVERRUN_SECONDS = 0.05
# In these encodings, a seek gives exactly the same samples as decoding from the start.
EXACT_SEEK = ("PCM_", "FLOAT", "DOUBLE")


def read_stretch(path: Path, start: float, end: float, channel: int | None) -> Recording | None:
    """Read the stretch without the rest of the file. Returns None if that cannot be done."""
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            rate, codec = file.samplerate, codec_of(file)
            first, last = round(start * rate), round(end * rate)
            fits = first < file.frames and last - OVERRUN_SECONDS * rate <= file.frames
            if not (fits and file.subtype.startswith(EXACT_SEEK)):
                return None
            file.seek(first)
            block = file.read(last - first, always_2d=True)
            if not len(block) or len(block) < min(last, file.frames) - first:
                return None
    except (soundfile.LibsndfileError, TypeError):
        return None
    downmix = Downmix(channel)
    return downmix.finish(downmix(block.T), rate, codec)


def stretch_of(recording: Recording, start: float, end: float) -> Recording:
    rate = recording.sample_rate
    samples = recording.samples[round(start * rate) : round(end * rate)]
    seconds = len(recording.samples) / rate
    if not len(samples) or end > seconds + OVERRUN_SECONDS:
        raise UnreadableAudio(
            f"it is to run from {start:g} to {end:g} s, and its file lasts {seconds:g} s"
        )
    return replace(recording, samples=samples)
