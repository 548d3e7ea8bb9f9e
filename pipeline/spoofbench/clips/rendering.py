"""One clip in one condition: crop, then degrade. It sees no label."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.base.settings import Settings
from spoofbench.clips.crop import crop
from spoofbench.config.clips import Clip
from spoofbench.config.conditions import Condition
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.step import Context, Record, Talkers
from spoofbench.store import layout
from spoofbench.store.bank import Bank
from spoofbench.store.pcm_store import read_samples


class Renderer(Settings):
    benchmark: str
    split: str
    condition: Condition
    seed: int
    sample_rate: int
    clip: Clip | None
    spliced: bool

    def store(self, shard: str) -> Path:
        place = layout.hybrids if self.spliced else layout.sources
        return place(self.benchmark, self.split, shard)

    @cached_property
    def banks(self) -> dict[str, Bank]:
        names = self.condition.needs - {"talkers"}
        return {name: Bank(layout.bank(self.benchmark, name), self.split) for name in names}

    @cached_property
    def talkers(self) -> Talkers | None:
        if "talkers" not in self.condition.needs:
            return None
        from spoofbench.clips.talkers import split_talkers

        return split_talkers(self.benchmark, self.split, self.spliced)

    def render(self, store: Path, source: Mapping[str, Any]) -> tuple[Pcm, Record]:
        clip_id = source["id"]
        samples, offset = read_samples(store, source), 0
        if self.clip:
            samples, offset = crop(samples, self.clip, self.sample_rate, self.seed, clip_id)
        context = Context(clip_id, self.sample_rate, self.banks, self.talkers)
        samples, drawn = apply_chain(self.condition.chain, samples, self.seed, context)
        return samples, {
            "id": clip_id,
            "num_samples": len(samples),
            "pcm_sha256": pcm_sha256(samples),
            **drawn,
            "crop_offset": offset,
            "source_samples": source["num_samples"],
            "source_sha256": source["pcm_sha256"],
            "source_gain": source["gain"],
        }
