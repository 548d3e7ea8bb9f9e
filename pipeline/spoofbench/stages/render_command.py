"""Render one shard through a user's command. It is a separate stage, to get its own resources."""

from collections.abc import Iterator
from typing import Any

from spoofbench.jobs.job import Job
from spoofbench.jobs.study import Study
from spoofbench.stages.render import Render


class RenderCommand(Render):
    @classmethod
    def plan(cls, study: Study) -> Iterator[Job]:
        for split in study.every_split:
            for condition in split.conditions:
                # The commands of a chain run one after another.
                if asked := [step.resources for step in condition.commands]:
                    resources: dict[str, Any] = {
                        "threads": max(each.threads for each in asked),
                        "mem_mb": max(split.memory["mem_mb"], *(each.mem_mb for each in asked)),
                        "runtime": sum(each.runtime for each in asked),
                        "gpus": max(each.gpus for each in asked),
                    }
                    for key in ("partition", "gpu_model", "gres"):
                        resources[key] = next(filter(None, (getattr(r, key) for r in asked)), None)
                    yield from cls.jobs_of(study, split, condition, resources)
