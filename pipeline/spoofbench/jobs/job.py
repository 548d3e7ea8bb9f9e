"""A job is one call of a stage. A plan is all the jobs of a config."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass
class Job:
    name: str
    """The stage's name, then the parts that identify the job in that stage, joined by slashes."""
    settings: dict[str, Any]
    recipe: str
    outputs: list[str]
    inputs: list[str]
    """The job is rebuilt when the content of one of these files changes."""
    after: list[str] = field(default_factory=list)
    """Other files that the job reads. Its recipe covers the part of them that it depends on."""
    targets: list[str] = field(default_factory=list)
    """The targets that ask for its outputs."""
    resources: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    """The estimated running time, used to balance the processes."""
    together: str = ""
    """Due jobs with the same value may run in one process."""
    one_call: str = ""
    """Jobs of one process with the same value go to one call of `Stage.run_together`."""
    sweep: str = ""
    """Calls of one process are joined if their first jobs have the same value. They share work."""
    loads_model: bool = False
    """Each process loads the model again, and `runtime` is for all jobs of one process."""
    model: str = ""
    """A model stays loaded for as long as a process runs jobs with the same value."""
    takes_idle_cores: bool = False
    """Whether more threads make the job faster, with the same outputs."""
    repeatable: bool = True
    """Whether the same recipe and inputs give the same outputs."""
    stands_for_inputs: bool = False
    """Whether jobs that read its output also open its inputs, which must then exist as well."""
    temporary: list[str] = field(default_factory=list)
    """Outputs that are deleted once they have been read."""
    users_files: list[str] = field(default_factory=list)
    """Outputs that are also the user's to edit and keep. No job reads them."""

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def reads(self) -> list[str]:
        return self.inputs + self.after

    @property
    def is_result(self) -> bool:
        """Whether it writes what `verify`, `export` or `load_scores` may read."""
        return bool(set(self.targets) - {"download"})


@dataclass
class Plan:
    config: dict[str, Any]
    """The config, with every default filled in."""
    splits: dict[str, list[str]]
    """The split names of each benchmark."""
    plugins: dict[str, dict[str, str]]
    """By benchmark, the version of each plugin package that it uses."""
    detector_files: dict[str, dict[str, str]]
    """By detector, the SHA-256 of each of the user's files."""
    jobs: dict[str, Job]
    """The jobs by name, in an order in which they can run."""
    rows: int = 0
    """The size of the run: clips times conditions, times detectors if there are any."""

    @cached_property
    def producers(self) -> dict[str, Job]:
        return {output: job for job in self.jobs.values() for output in job.outputs}

    @cached_property
    def temporary(self) -> set[str]:
        return {file for job in self.jobs.values() for file in job.temporary}

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        """The files of each target. `all` leaves out downloads, which may be deleted once used."""
        names = ("download", "splits", "features", "scores", "report", "export", "all")
        files: dict[str, list[str]] = {name: [] for name in names}
        for job in self.jobs.values():
            for target in (*job.targets, "all") if job.is_result else job.targets:
                files[target] += (file for file in job.outputs if file not in job.temporary)
        return files

    def of_stage(self, stage: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.stage == stage]
