"""One source recording to 16-bit mono samples at a benchmark's rate."""

from collections.abc import Mapping
from typing import Any

from spoofbench.audio.decode import UnreadableAudio
from spoofbench.audio.pcm import Pcm, quantise
from spoofbench.audio.resample import Resampler, resample
from spoofbench.corpora.corpus import Corpus


def load_pcm(
    corpus: Corpus,
    row: Mapping[str, Any],
    sample_rate: int,
    resampler: Resampler,
    max_seconds: float,
) -> tuple[Pcm, float]:
    """The samples, and the gain that kept them within full scale."""
    recording = corpus.load(row, max_seconds)
    signal = resample(recording.samples, recording.sample_rate, sample_rate, resampler)
    samples, gain = quantise(signal)
    if not samples.any():
        raise UnreadableAudio("all its samples are zero, so it has no level and no SNR")
    return samples, gain


def describe_failure(row: Mapping[str, Any], cause: object) -> dict[str, str]:
    place = f"{row['id']} ({row['_file']})" if row.get("_file") else row["id"]
    return {"id": row["id"], "place": place, "reason": str(cause)}


def list_failures(failures: list[dict[str, str]]) -> str:
    return "".join(f"\n  {failure['place']}: {failure['reason']}" for failure in failures)
