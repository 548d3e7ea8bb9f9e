"""Jobs that measure degraded audio for the audit."""

from pathlib import Path

from spoofbench.base.registry import STEPS
from spoofbench.base.schema import LABELS
from spoofbench.engine.planning.builder import Builder
from spoofbench.engine.planning.estimate import FEATURE_MS, chain_ms
from spoofbench.engine.planning.splits import SplitPlanner
from spoofbench.stages.settings.audit import SampleSettings
from spoofbench.store import layout

CLIPS_A_CLASS = 200


def plan_samples(builder: Builder, planner: SplitPlanner) -> list[Path]:
    """Returns the measurements of each degraded condition of the split."""
    outputs = []
    audio_seconds = min(len(LABELS) * CLIPS_A_CLASS, planner.scan.clips) * planner.clip_seconds
    for condition in (
        each for each in planner.benchmark.conditions_of(planner.split) if each.chain
    ):
        settings = SampleSettings(
            renderer=planner.renderer(condition),
            shards=planner.scan.shards,
            per_class=CLIPS_A_CLASS,
            depends_on=STEPS.providers(step.key for step in condition.chain),
        )
        outputs.append(layout.sample_measurements(*settings.place))
        builder.add(
            settings,
            outputs[-1:],
            planner.files_for_excerpts(condition),
            # A lock that fails stops the run before this work.
            [*planner.listing, layout.lock_checked(planner.name)],
            resources=planner.memory,
            together=("measure_sample", planner.name, planner.split),
            seconds=audio_seconds * (FEATURE_MS + chain_ms(condition.chain)) / 1000,
        )
    return outputs
