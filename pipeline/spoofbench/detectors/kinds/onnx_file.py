"""`onnx:` an ONNX file of the user's."""

from pydantic import Field

from spoofbench.base.settings import PathText
from spoofbench.config.models import Network
from spoofbench.config.windows import Windows, window_field
from spoofbench.detectors.onnx.detector import OnnxDetector


class OnnxFile(OnnxDetector):
    key = "onnx"
    incidental = OnnxDetector.incidental | {"onnx"}

    onnx: PathText = Field(min_length=1, description="An ONNX file of your own.")
    window: int | None = window_field("the file's fixed length, or else the whole clip")
    output_index: int | None = Field(
        None, ge=0, description="Which of a clip's values is the score, from 0."
    )
    normalise: bool = Field(
        False,
        description="Scale each window to zero mean and unit variance. Required, as true or "
        "false, where the input is named `input_values`.",
    )
    sample_rate: int | None = Field(
        None, ge=4000, le=96_000, description="The rate it takes. Default: 16,000."
    )

    def check(self) -> None:
        super().check()
        if self.classes and self.output_index is not None:
            raise ValueError("give 'output_index' for one score, or 'classes' for all; not both.")

    def windows_to_score(self) -> Windows | None:
        from spoofbench.detectors.onnx.graph import Graph

        if (windows := self.sized_windows) is None or windows.seconds:
            return windows
        return Graph(self).windows

    @property
    def own_file(self) -> str:
        return self.onnx

    @property
    def network(self) -> Network:
        return Network(
            self.window,
            self.output_index,
            normalise=self.normalise,
            sample_rate=self.sample_rate or Network.sample_rate,
            input_name=self.input_name,
            output_name=self.output_name,
        )

    @property
    def seconds_per_clip(self) -> float:
        return 0.3
