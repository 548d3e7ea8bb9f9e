"""Render one shard through a user's command. A stage of its own, to be given its own resources."""

from spoofbench.stages import render
from spoofbench.stages.settings.splits import CommandRenderSettings


def run(settings: CommandRenderSettings) -> None:
    render.run(settings)
