"""Sum up a split's stores in one file, so that a job which draws from them all has one input."""

from spoofbench.base import seeds
from spoofbench.stages.settings.splits import DonorsSettings
from spoofbench.store import layout, storage
from spoofbench.store.digests import recordings_digest
from spoofbench.store.index import read_index


def run(settings: DonorsSettings) -> None:
    benchmark, split = settings.benchmark, settings.split
    speakers = read_index(benchmark, split, columns=["id", "speaker"])
    digests = {
        "stores": seeds.digest([storage.content_of(store) for store in settings.stores]),
        "speakers": recordings_digest(speakers, "speaker"),
    }
    storage.write_json(layout.donors(benchmark, split, settings.use), digests)
