"""What a command needs to know of the block of the config that it stands in."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import Field, PositiveInt

from spoofbench.base.settings import Settings


class Resources(Settings):
    threads: PositiveInt = Field(1, description="Cores for one job.")
    mem_mb: PositiveInt = Field(4000, description="Memory for one job.")
    runtime: PositiveInt = Field(240, description="Minutes that the cluster is asked for.")
    gpus: int = Field(0, ge=0, description="GPUs for one job.")
    partition: str | None = Field(None, description="The SLURM partition.")


class Caller(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str:
        """Starts a message, as in "Detector 'mine'"."""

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
