"""Decode one shard's recordings, once, into a PCM store. It sees no label."""

from collections.abc import Iterator, Mapping
from typing import Any

from spoofbench import layout, seeds, storage
from spoofbench.config.clips import Clip
from spoofbench.config.corpora import SpeechCorpus
from spoofbench.crop import why_uncroppable
from spoofbench.decode import UnreadableAudio
from spoofbench.index import read_index
from spoofbench.ingestion import describe_failure, load_pcm
from spoofbench.limits import MAX_CLIP_SECONDS
from spoofbench.pcm import Pcm, quantise, to_float
from spoofbench.pcm_store import write_store
from spoofbench.progress import with_progress
from spoofbench.resample import Resampler
from spoofbench.settings import look_up
from spoofbench.vocoders import VOCODERS


def run(
    benchmark: str,
    split: str,
    shard: str,
    corpus: SpeechCorpus,
    sample_rate: int,
    resampler: Resampler,
    strict_clip: Clip | None,
    seed: int,
) -> None:
    """Failures are recorded, not raised, so that `check` can name those of all shards at once."""
    output = layout.sources(benchmark, split, shard)
    rows = read_index(benchmark, split, layout.shard_number(shard))
    failures: list[dict[str, str]] = []

    def load(row: Mapping[str, Any]) -> tuple[Pcm, float]:
        original = {**row, "id": row["_original"]}
        samples, gain = load_pcm(corpus, original, sample_rate, resampler, MAX_CLIP_SECONDS)
        if strict_clip and (cause := why_uncroppable(samples, strict_clip, sample_rate)):
            raise UnreadableAudio(cause)
        if row["_vocoder"]:
            vocoder = look_up(VOCODERS, row["_vocoder"], "vocoder")
            rng = seeds.generator(seed, row["id"], "vocoder")
            samples, copy_gain = quantise(vocoder.resynthesise(to_float(samples), sample_rate, rng))
            gain *= copy_gain
            if not samples.any():
                raise UnreadableAudio("its vocoded copy is all zero")
        return samples, gain

    def recordings() -> Iterator[tuple[dict[str, Any], Pcm]]:
        for row in with_progress(storage.iter_rows(rows), len(rows), output):
            try:
                samples, gain = load(row)
            except UnreadableAudio as cause:
                failures.append(describe_failure(row, cause))
            else:
                yield {"id": row["id"], "gain": gain}, samples

    write_store(output, recordings(), {"failures": failures})
    storage.remove_other_shardings(output)
