"""Download a published detector or a hub checkpoint, check it, and write its receipt."""

from collections.abc import Iterator

from spoofbench.corpora.download.fetch import fetch
from spoofbench.detectors.kinds.hub_model import HubModel
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.scorer import Scorer
from spoofbench.jobs.job import Job
from spoofbench.jobs.stage import Stage
from spoofbench.jobs.study import Study
from spoofbench.jobs.training import scorers
from spoofbench.store import layout, storage


class FetchModel(Stage):
    incidental = frozenset({"detector"})
    resources = {"mem_mb": 4000, "runtime": 1440, "downloads": 1}
    targets = ("download",)

    resource: str
    detector: Scorer

    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for detector in scorers(study):
            if source := detector.download:
                stage = cls(resource=weights.resource_of(source), detector=detector)
                yield stage.job([stage.resource], [layout.receipt(stage.resource)])
            elif isinstance(detector, HubModel) and (repository := detector.repository):
                stage = cls(resource=repository.resource, detector=detector)
                pins = [repository.pin] if repository.pin else []
                yield stage.job(
                    [stage.resource],
                    [repository.receipt, *pins],
                    users_files=list(map(str, pins)),
                    # Without its pin, a branch may have moved.
                    repeatable=False,
                )

    def run(self, threads: int = 1) -> None:
        if isinstance(self.detector, HubModel) and (repository := self.detector.repository):
            repository.fetch(self.detector.check_checkpoint)
        else:
            self._fetch_published()

    def _fetch_published(self) -> None:
        detector, source = self.detector, self.detector.download
        assert source
        path = weights.download_path(source)
        remedy = (
            f"Run again to resume. Or give detector '{detector.name}' another 'url', or fetch the "
            "file yourself and set its 'file'."
        )
        checksum = fetch(source, path, remedy=remedy)
        detector.check_download()
        receipt = {"source": source.name, "file": str(path), "checksum": checksum}
        storage.write_json(layout.receipt(self.resource), receipt)
