"""What every stage is: its settings, version and resources, its jobs, and what one job does."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from spoofbench import __version__
from spoofbench.base import seeds
from spoofbench.base.settings import FOR_RECIPE, Settings
from spoofbench.jobs.job import Job
from spoofbench.store.contents import DIGITS

if TYPE_CHECKING:
    from spoofbench.jobs.study import Study

Hashes = dict[str, str]
"""The SHA-256 of each of a user's files, by the path that the config gives."""
# The targets that build the splits. `features` includes all of `splits`.
SPLITS_TARGETS = ("splits", "features")
LEAST_RESOURCES = {"threads": 1, "mem_mb": 1000, "runtime": 15}
# Raise the last number when a figure or a sentence changes between releases.
FIGURES_VERSION = f"{__version__}-15"


class Stage(Settings):
    """An instance holds the settings of one job. The module's name is the stage's."""

    version: ClassVar[int | str] = 1
    """Raise it when the outputs change. A stage that computes figures uses `FIGURES_VERSION`."""
    incidental: ClassVar[frozenset[str]] = frozenset()
    """Settings that stay out of the recipe."""
    resources: ClassVar[dict[str, Any]] = {}
    """What a job asks for beyond `LEAST_RESOURCES`. `runtime` is in minutes."""
    targets: ClassVar[tuple[str, ...]] = ()

    depends_on: Any = None
    """What else decides the outputs, such as a plugin's version. `run` does not read it."""

    @classmethod
    def plan(cls, study: "Study") -> Iterable[Job]:
        """All the stage's jobs. If several have the same name, the first is used."""
        raise NotImplementedError

    def run(self, threads: int = 1) -> None:
        """Do one job. A stage defines either this or `run_together`."""
        list(self.run_together([self], threads))

    @classmethod
    def run_together(cls, jobs: Sequence[Any], threads: int) -> Iterator[None]:
        """Run jobs that share costly work. The first is of this stage. Yields as each ends."""
        return (job.run(threads) for job in jobs)

    def forget(self, run: str) -> None:
        """Called before a job that is forced. Set aside any cache that would let it skip work."""

    def recipe(self) -> dict[str, Any]:
        """The settings to digest. Defaults are included, so a changed default rebuilds the job."""
        return self.model_dump(mode="json", exclude=set(self.incidental), context=FOR_RECIPE)

    def job(
        self,
        place: Iterable[str],
        outputs: Iterable[Path],
        inputs: Iterable[Path] = (),
        after: Iterable[Path] = (),
        resources: dict[str, Any] | None = None,
        **options: Any,
    ) -> Job:
        """`place` identifies the job within its stage. `Job` explains the other arguments."""
        stage = type(self).__module__.rpartition(".")[2]
        files = [list(dict.fromkeys(map(str, paths))) for paths in (outputs, inputs, after)]
        return Job(
            "/".join([stage, *place]),
            self.as_json(),
            seeds.digest(stage, self.version, self.recipe())[:DIGITS],
            outputs=files[0],
            inputs=files[1],
            after=files[2],
            resources=LEAST_RESOURCES | self.resources | (resources or {}),
            **{"targets": list(self.targets), **options},
        )


class OfShard(Stage):
    benchmark: str
    split: str
    shard: str

    @property
    def place(self) -> tuple[str, str, str]:
        return self.benchmark, self.split, self.shard


class OfCondition(Stage):
    benchmark: str
    split: str
    condition: str

    @property
    def part(self) -> tuple[str, str, str]:
        return self.benchmark, self.split, self.condition


@cache
def stage_named(name: str) -> type[Stage]:
    """`import_scores` is the class `ImportScores` in the module of that name."""
    return getattr(import_module(f"spoofbench.stages.{name}"), name.title().replace("_", ""))


def settings_of(job: Job) -> Any:
    return stage_named(job.stage).model_validate(job.settings)
