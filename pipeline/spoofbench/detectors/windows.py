"""Hand a detector the windows of each clip as clips, and pool their scores."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa

from spoofbench.audio import flac
from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import DECLINED, SECONDS
from spoofbench.config.detectors import Detector
from spoofbench.config.windows import Windows
from spoofbench.detectors import score_shard
from spoofbench.detectors.shard import Shard


def _clip_of(window_id: str) -> str:
    return window_id.partition("_")[2]


@dataclass(frozen=True)
class WindowedShard(Shard):
    clips: Shard = field(kw_only=True)
    windows: Windows = field(kw_only=True)

    @classmethod
    def of(cls, shard: Shard, windows: Windows) -> "WindowedShard":
        unlisted = cls({}, shard.audio, clips=shard, windows=windows)
        digests = {name: pcm_sha256(samples) for name, samples in unlisted.samples()}
        return replace(unlisted, digests=digests)

    def samples(self) -> Iterator[tuple[str, Pcm]]:
        for clip_id, samples in self.clips.samples():
            for number, span in enumerate(self.windows.spans(len(samples), self.sample_rate)):
                yield f"w{number}_{clip_id}", samples[span]

    def flac_files(self) -> Iterator[tuple[str, bytes]]:
        return ((name, flac.encode(samples, self.sample_rate)) for name, samples in self.samples())

    def pooled(self, scores: pa.Table, detector: Detector) -> pa.Table:
        """A clip with an unscored window gets no score, as that window may hold the fake."""
        if not len(scores):
            return scores
        if {*scores.column_names} - {SECONDS, DECLINED} != {"id", "score"}:
            raise SpoofbenchError(
                f"{detector.title} gives several values per clip, and 'windows' pools one. "
                "Name it in 'score_column'."
            )
        # Sorted, so that a mean's last bits do not depend on the order of a command's lines.
        frame = scores.sort_by("id").to_pandas()
        by_clip = frame.groupby(frame["id"].map(_clip_of))
        least_bonafide = "min" if detector.higher_is == "bonafide" else "max"
        pool = "mean" if self.windows.pool == "mean" else least_bonafide
        pooled = by_clip["score"].agg(pool, skipna=False).to_frame()
        if DECLINED in frame:
            pooled[DECLINED] = by_clip[DECLINED].first()
        if SECONDS in frame:
            pooled[SECONDS] = by_clip[SECONDS].sum(skipna=False)
        counts = Counter(map(_clip_of, self.ids))
        whole = pooled[by_clip.size() == pooled.index.map(counts)]
        return score_shard.to_table(whole.reset_index())
