"""What running a command needs to know about the config block that has the command."""

from collections.abc import Sequence
from typing import Protocol, Self

from pydantic import Field, PositiveInt, model_validator

from spoofbench.base.settings import Settings


class Resources(Settings):
    threads: PositiveInt = Field(1, description="Cores for one job.")
    mem_mb: PositiveInt = Field(4000, description="Memory for one job.")
    runtime: PositiveInt = Field(240, description="Minutes that the cluster is asked for.")
    gpus: int = Field(0, ge=0, description="GPUs for one job.")
    partition: str | None = Field(None, description="The SLURM partition.")
    gpu_model: str | None = Field(None, description="The kind of GPU that SLURM is asked for.")
    gres: str | None = Field(
        None, description="SLURM's `--gres`, such as `gpu:a100:2`, in place of `--gpus`."
    )

    @model_validator(mode="after")
    def _check_gpus(self) -> Self:
        by_gres = "gpu" in (self.gres or "")
        if (self.gpu_model or by_gres) and not self.gpus:
            raise ValueError("add 'gpus', the number of GPUs that one job uses.")
        if self.gpu_model and by_gres:
            raise ValueError("name the kind of GPU in 'gres', and remove 'gpu_model'.")
        return self


class Caller(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str:
        """The start of a message, such as "Detector 'mine'"."""

    @property
    def inputs(self) -> Sequence[str]: ...
    @property
    def conda(self) -> str | None: ...
    @property
    def container(self) -> str | None: ...
    @property
    def timeout_seconds(self) -> float | None: ...
    @property
    def resources(self) -> Resources: ...
