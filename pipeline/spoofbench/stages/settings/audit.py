"""Of the stage that measures degraded audio for the audit."""

from spoofbench.clips.rendering import Renderer
from spoofbench.stages.settings.base import StageSettings


class SampleSettings(StageSettings):
    stage = "measure_sample"

    renderer: Renderer
    shards: list[str]
    per_class: int

    @property
    def place(self) -> tuple[str, str, str]:
        return self.renderer.benchmark, self.renderer.split, self.renderer.condition.name
