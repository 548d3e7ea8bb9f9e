"""Collecting the jobs of a plan."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.engine.jobs import Job, Plan
from spoofbench.stages.settings.base import StageSettings
from spoofbench.store.contents import DIGITS

TARGETS = ("download", "splits", "features", "scores", "report", "export")


def _names(paths: Iterable[Path]) -> list[str]:
    return list(dict.fromkeys(map(str, paths)))


class Builder:
    def __init__(self, keep_audio: bool) -> None:
        self.keep_audio = keep_audio
        self.plan = Plan(targets={target: [] for target in TARGETS})

    def add(
        self,
        settings: StageSettings,
        outputs: Iterable[Path],
        inputs: Iterable[Path] = (),
        after: Iterable[Path] = (),
        *,
        resources: Mapping[str, Any] | None = None,
        together: tuple[str, ...] = (),
        seconds: float = 0.0,
    ) -> None:
        """Add a job, unless it is there. `Job` explains the arguments."""
        name = "/".join([settings.stage, *settings.place])
        if name not in self.plan.jobs:
            self.plan.jobs[name] = Job(
                name,
                settings.as_json(),
                seeds.digest(settings.stage, settings.version, settings.recipe())[:DIGITS],
                _names(outputs),
                _names(inputs),
                _names(after),
                repeatable=settings.repeatable,
                resources=dict(resources or {}),
                together=" ".join(together),
                seconds=seconds,
            )

    def want(self, target: str, *paths: Path) -> None:
        self.plan.targets[target] += [f for f in _names(paths) if f not in self.plan.temporary]
