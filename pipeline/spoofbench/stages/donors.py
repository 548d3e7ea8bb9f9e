"""Digest a split's stores into one file, so that a job which draws from them all has one input."""

from collections.abc import Iterator
from pathlib import Path

from spoofbench.base import seeds
from spoofbench.jobs import costs
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.store import layout, storage
from spoofbench.store.digests import recordings_digest
from spoofbench.store.index import read_index


class Donors(Stage):
    benchmark: str
    split: str
    use: str
    stores: list[Path]

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            uses = {"splice": split.sources} if split.benchmark.hybrids else {}
            if any("talkers" in condition.needs for condition in split.conditions):
                uses["babble"] = [*split.sources, *split.stores]
            for use, stores in uses.items():
                stage = cls(
                    benchmark=split.benchmark.name,
                    split=split.name,
                    use=use,
                    stores=stores,
                    depends_on=split.scan.speakers,
                )
                yield stage.job(
                    [*split.place, use],
                    [layout.donors(*split.place, use)],
                    [*layout.with_samples(*stores), *split.unscanned_index],
                    split.listing,
                    costs.memory([split], 500),
                    stands_for_inputs=True,
                )

    def run(self, threads: int = 1) -> None:
        benchmark, split = self.benchmark, self.split
        speakers = read_index(benchmark, split, columns=["id", "speaker"])
        digests = {
            "stores": seeds.digest([storage.content_of(store) for store in self.stores]),
            "speakers": recordings_digest(speakers, "speaker"),
        }
        storage.write_json(layout.donors(benchmark, split, self.use), digests)
