"""Download a published detector's file, try it, and write its receipt."""

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.download.fetch import REMEDY, fetch
from spoofbench.detectors.onnx import weights
from spoofbench.detectors.onnx.graph import Graph
from spoofbench.stages.settings.detectors import FetchModelSettings
from spoofbench.store import layout, storage


def run(settings: FetchModelSettings) -> None:
    detector, source = settings.detector, settings.detector.download
    assert source
    path = weights.path_of(detector)
    try:
        checksum = fetch(source, path)
    except SpoofbenchError as error:
        raise SpoofbenchError(
            f"{str(error).removesuffix(REMEDY)}Run again to resume. Or give detector "
            f"'{detector.name}' another 'url', or fetch the file yourself and set its 'file'."
        ) from None
    Graph(path, detector).probe()
    receipt = {"source": source.name, "file": str(path), "checksum": checksum}
    storage.write_json(layout.receipt(settings.resource), receipt)
