"""A user's program as a step: a neural codec, an enhancer or an attack, in any environment."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from spoofbench.audio import pcm
from spoofbench.audio.levels import MOST_OVERSHOOT
from spoofbench.audio.pcm import Floats, Pcm
from spoofbench.audio.recording import Recording
from spoofbench.base import seeds
from spoofbench.base.redaction import shown_command
from spoofbench.base.settings import Paths, PathText
from spoofbench.degrade import delay
from spoofbench.degrade.resample import resample_whole
from spoofbench.degrade.step import BatchStep, Input, Record
from spoofbench.shell.caller import Resources
from spoofbench.shell.clip_command import Row, check_command, run_over_clips
from spoofbench.store import layout

# Framing and delay change a length by less than this.
LENGTH_SLACK_SECONDS = 0.25
# A delay is measured up to the first, and a clip is checked for another one up to the second.
MEASURED_LAG_SECONDS, CHECKED_LAG_SECONDS = 0.1, 1.0
# A filter's phase moves a clip's correlation peak by less than this.
LAG_SLACK_SECONDS = 0.002
PROBE_ID = "the probe for its delay"


class Command(BatchStep):
    key = "command"
    incidental = frozenset({"timeout_seconds", "resources"})

    run: str = Field(description="Runs once per shard, and fills {out} from {manifest}.")
    inputs: Paths = Field(
        [], description="Files or folders whose change renders again, beside files in `run`."
    )
    moves_samples: bool = Field(
        False, description="It changes timing on purpose, so its output is stored as it comes."
    )
    delay_ms: float | None = Field(
        None,
        ge=-1000,
        le=1000,
        description="How late its output is. Default: measured on a probe clip, up to 100 ms.",
    )
    version: Literal[1, 2] = Field(  # type: ignore[assignment]
        2, description="`1` aligns each clip on its own, for a command whose delay varies."
    )
    conda: PathText | None = Field(None, description="The name or folder of a conda environment.")
    container: PathText | None = Field(None, description="An Apptainer image.")
    timeout_seconds: PositiveFloat | None = Field(None, description="Limit for one shard.")
    resources: Resources = Field(default_factory=Resources, description="As a detector's.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_command("run", self.run)
        if self.conda and self.container:
            raise ValueError("give 'conda' or 'container', not both.")
        if self.delay_ms is not None and (self.moves_samples or self.version == 1):
            raise ValueError("'delay_ms' is unused with 'moves_samples' or 'version: 1'. Keep one.")
        return self

    @property
    def name(self) -> str:
        return f"command-{seeds.digest(self.run)[:8]}"

    @property
    def title(self) -> str:
        return "The 'command' step"

    @property
    def portable(self) -> bool:
        return False

    @property
    def keeps_timing(self) -> bool:
        return not self.moves_samples

    def describe(self) -> str:
        return f"processing by the command {shown_command(self.run)}"

    def apply_to_each(self, clips: Iterable[Input]) -> Iterator[tuple[Pcm, Record]]:
        clips = iter(clips)
        if (first := next(clips, None)) is None:
            return
        job, rate = first.context.job, first.context.sample_rate
        rows = (
            Row(context.clip_id, samples, rate, {"seed": int(rng.integers(2**31))})
            for samples, rng, context in chain([first], clips)
        )
        is_probed = self.keeps_timing and self.delay_ms is None and self.version > 1
        probes = [Row(PROBE_ID, delay.probe(rate), rate, {"seed": 0})] if is_probed else []
        log = layout.log(f"commands/{job}.{self.name}")
        threads = self.resources.threads
        results = run_over_clips(self, self.run, chain(probes, rows), job, log, threads)
        shift = round((self.delay_ms or 0) * rate / 1000)
        if is_probed:
            row, made = next(results)
            signal = resample_whole(made.samples, made.sample_rate, rate)
            shift = delay.best_lag(_correlations(signal, row))
        for row, made in results:
            yield self._fitted(row, made, shift)

    def _fitted(self, row: Row, made: Recording, shift: int) -> tuple[Pcm, Record]:
        rate, count = row.sample_rate, len(row.samples)
        signal = resample_whole(made.samples, made.sample_rate, rate)
        extra = len(signal) - count
        if self.keeps_timing:
            if min(abs(extra), abs(extra - shift)) > LENGTH_SLACK_SECONDS * rate:
                raise ValueError(
                    f"{count / rate:.2f} s went in and {len(signal) / rate:.2f} s came out, at "
                    f"{made.sample_rate} Hz. Check the rate that the command writes, or set "
                    "'moves_samples: true' if it changes timing on purpose."
                )
            if self.version == 1:
                shift = delay.best_lag(_correlations(signal, row))
            elif self.delay_ms is None:
                _check_delay(_correlations(signal, row, CHECKED_LAG_SECONDS), shift, rate)
            signal = _padded(signal, count, abs(shift))[abs(shift) + shift :][:count]
        result, gain = pcm.quantise(signal)
        if gain < 1 / MOST_OVERSHOOT:
            raise ValueError(
                f"the command returned samples up to {1 / gain:,.0f} where full scale is 1. Have "
                "it write floats from -1 to 1; for 16-bit values, divide by 32768."
            )
        if row.samples.any() and not result.any():
            raise ValueError("the command returned silence. Check the scale of what it writes.")
        return result, {
            "command_seed": int(str(row.columns["seed"])),
            "command_sample_rate": made.sample_rate,
            "command_extra_samples": extra,
            "command_shift": shift,
            "command_changed": not np.array_equal(result, row.samples),
            "output_gain": gain,
        }


def _padded(signal: Floats, count: int, reach: int) -> Floats:
    """Cut or pad the signal to `count` samples, plus `reach` more at each end."""
    return np.pad(signal, (reach, reach + max(count - len(signal), 0)))[: count + 2 * reach]


def _correlations(signal: Floats, row: Row, seconds: float = MEASURED_LAG_SECONDS) -> Floats:
    reach = round(seconds * row.sample_rate)
    padded = _padded(signal, len(row.samples), reach)
    return delay.correlations(padded, pcm.to_float(row.samples), reach)


def _check_delay(likeness: Floats, shift: int, rate: int) -> None:
    if delay.contradicts(likeness, shift, round(LAG_SLACK_SECONDS * rate)):
        own_ms = 1000 * delay.best_lag(likeness) / rate
        raise ValueError(
            f"it comes back {own_ms:g} ms late, where a probe clip showed {1000 * shift / rate:g} "
            f"ms. If the command has one delay, state it, as in 'delay_ms: {own_ms:g}'. If its "
            "delay varies within 100 ms, set 'version: 1' to align each clip on its own."
        )
