"""Rough costs, by which jobs are divided among cores and `spoofbench plan` estimates a run."""

from collections.abc import Iterable
from math import ceil

from spoofbench.degrade.step import Step
from spoofbench.jobs.split import Split
from spoofbench.jobs.study import Study

# CPU milliseconds per second of 16 kHz audio, on the machine of docs/performance.md.
INGEST_MS, RENDER_MS, FEATURE_MS, VOCODER_MS, QUALITY_MS = 0.7, 0.35, 0.6, 25.0, 1.2
# A command's cost is not known, and is taken as Piper's.
GENERATOR_MS = 130.0
STEP_MS = {"noise": 0.15, "mixed": 0.15, "codec": 6.0, "audiomentations": 5.0}
OTHER_STEP_MS = 0.7
# CPU seconds per clip of a job that reads tables and no audio.
ROW_SECONDS = 1e-5
# The bytes that a spliced clip's segments add to its row.
SEGMENTS_BYTES = 600
# The bytes that a clip's frame scores take while they are read and evaluated.
LOCALISED_ROW_BYTES = 30_000


def memory(
    splits: Iterable[Split], bytes_per_row: float, table_copies: int = 0, base_mb: float = 1000
) -> dict[str, int]:
    """The resources of a job that holds all rows of these splits.

    `table_copies` is how many copies it holds of the corpus's columns, which may be long texts.
    The stages' figures leave a margin over the peaks that `make bench-scale` prints.
    """
    total = 0.0
    for split in splits:
        spliced = SEGMENTS_BYTES if split.benchmark.hybrids else 0
        total += split.rows * (bytes_per_row + table_copies * (split.scan.row_bytes + spliced))
    return {"mem_mb": 100 * ceil((base_mb + total / 1e6) / 100)}


def scores_memory(study: Study, splits: Iterable[Split], extra_mb: float = 0) -> dict[str, int]:
    """The resources of a job that evaluates every model's scores of these splits."""
    detectors = study.config.detectors
    has_frames = any(each.uses("frames") or each.frames for each in detectors)
    per_row = LOCALISED_ROW_BYTES if has_frames else 1000
    return memory(splits, per_row + 200 * model_count(study), base_mb=1500 + extra_mb)


def model_count(study: Study) -> int:
    """An upper bound on the models. A detector may have one per fold, group and benchmark."""
    return len(study.config.detectors) + len(study.jobs("train"))


def chain_ms(chain: list[Step]) -> float:
    return RENDER_MS + sum(STEP_MS.get(step.key, OTHER_STEP_MS) for step in chain)
