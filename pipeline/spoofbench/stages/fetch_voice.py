"""Download a Piper voice, and write its receipt."""

from collections.abc import Iterator

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.download.fetch import fetch
from spoofbench.corpora.piper_voices import hub_sources, resource_of
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.shell.watched import hash_of
from spoofbench.store import layout, storage

REMEDY = (
    "Check the voice's name, and run again to resume. Or fetch its .onnx and .onnx.json files "
    "yourself, and name their folder as the generator's 'voices'."
)


class FetchVoice(Stage):
    resources = {"mem_mb": 500, "runtime": 120, "downloads": 1}
    targets = ("download",)

    resource: str
    voice: str
    revision: str

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for benchmark in study.config.benchmarks:
            for generator in (each for each in benchmark.generators if each.downloads):
                voice, revision = generator.voice_name, generator.revision
                stage = cls(resource=resource_of(voice, revision), voice=voice, revision=revision)
                yield stage.job([stage.resource], [layout.receipt(stage.resource)])

    def run(self, threads: int = 1) -> None:
        folder = layout.RESOURCES / self.resource
        checksums = {
            source.name: fetch(source, folder / source.name, remedy=REMEDY)
            for source in hub_sources(self.voice, self.revision)
        }
        storage.write_json(layout.receipt(self.resource), {"checksums": checksums})


def check_downloaded(voice: str, revision: str) -> None:
    """Stop unless the voice's files are still the ones that were downloaded."""
    resource = resource_of(voice, revision)
    folder, receipt = layout.RESOURCES / resource, layout.receipt(resource)
    for name, checksum in storage.read_json(receipt)["checksums"].items():
        if f"sha256:{hash_of(str(folder / name))}" != checksum:
            raise SpoofbenchError(
                f"{folder / name} is missing or damaged. Delete {folder} and {receipt}, and run "
                "again to fetch it."
            )
