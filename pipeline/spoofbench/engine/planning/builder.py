"""Collecting jobs, each with a recipe that covers the jobs before it."""

import json
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.base.settings import Settings
from spoofbench.engine.jobs import Job, Plan, job_name

TARGETS = ("download", "splits", "features", "scores", "report", "export")
_SETTINGS = object()


def _plain(value: Any) -> Any:
    return value.as_json() if isinstance(value, Settings) else str(value)


def as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=_plain))


class Builder:
    def __init__(self, keep_audio: bool) -> None:
        self.plan = Plan({}, {target: [] for target in TARGETS}, keep_audio)
        self._recipes: dict[str, str] = {}
        self.temporary: set[Path] = set()

    def add(
        self,
        stage: str,
        wildcards: Mapping[str, str],
        settings: Mapping[str, Any],
        outputs: Iterable[Path],
        *,
        inputs: Iterable[Path] = (),
        after: Iterable[Path] = (),
        depends_on: Any = _SETTINGS,
        regenerated: Iterable[Path] = (),
        watched: Iterable[Path] = (),
        resources: Mapping[str, Any] | None = None,
    ) -> None:
        """Add a job, unless it is there.

        It reruns when `inputs` are rebuilt or `depends_on` (default: its settings) changes.
        `after` only orders it, so `depends_on` must cover what it reads from those files.
        `regenerated` inputs, like temporary ones, count by their recipe and not by being rebuilt.
        """
        name = job_name(stage, wildcards)
        if name in self.plan.jobs:
            return
        plain, inputs = as_json(settings), list(inputs)
        recipe = seeds.digest(
            stage,
            plain if depends_on is _SETTINGS else as_json(depends_on),
            [self._recipes[str(path)] for path in inputs],
        )[:32]
        regenerated = set(regenerated)
        timeless = [path in self.temporary or path in regenerated for path in inputs]
        job = Job(
            name,
            plain,
            recipe,
            outputs=[str(path) for path in outputs],
            inputs=[str(path) for path, skip in zip(inputs, timeless, strict=True) if not skip],
            settled=[str(path) for path in (*after, *compress(inputs, timeless))],
            watched=[str(path) for path in watched],
            resources=dict(resources or {}),
        )
        self.plan.jobs[name] = job
        self._recipes.update(dict.fromkeys(job.outputs, recipe))

    def want(self, target: str, *paths: Path) -> None:
        self.plan.targets[target] += [str(path) for path in paths if path not in self.temporary]
