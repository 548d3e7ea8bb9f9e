"""Applies steps in sequence, each with its own random generator."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from spoofbench.audio.pcm import Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLIP_COLUMNS
from spoofbench.degrade.noise import Noise
from spoofbench.degrade.step import Context, Input, Record, Step


class _PartlyDegraded(NamedTuple):
    samples: Pcm
    context: Context
    records: list[Record]


def apply_chain(
    chain: Sequence[Step], samples: Pcm, seed: object, context: Context
) -> tuple[Pcm, Record]:
    """Degrade one clip. `seed` is the config's seed, or any JSON value that extends it."""
    (result,) = apply_chain_to_each(chain, [(samples, context)], seed)
    return result


def apply_chain_to_each(
    chain: Sequence[Step], clips: Iterable[tuple[Pcm, Context]], seed: object
) -> Iterator[tuple[Pcm, Record]]:
    """Degrade clips in order. They pass one at a time, unless a step works on batches.

    A step's draws do not depend on its position, so it draws the same in a chain as it does alone.
    A column that is recorded twice gets `_2` the second time.
    """
    stream: Iterator[_PartlyDegraded] = (
        _PartlyDegraded(samples, context, []) for samples, context in clips
    )
    uses: Counter[str] = Counter()
    for step in chain:
        uses[step.key] += 1
        stream = _through(step, uses[step.key], stream, seed)
    return ((clip.samples, _merged(clip.records)) for clip in stream)


def sweep_of(chain: Sequence[Step]) -> str:
    """A key shared by chains that differ only in SNR. It is empty unless the chain is one noise."""
    if len(chain) != 1 or type(chain[0]) is not Noise:
        return ""
    return chain[0].model_dump_json(exclude={"snr_db"})


def apply_sweep(
    chains: Sequence[Sequence[Step]], samples: Pcm, seed: object, context: Context
) -> Iterator[tuple[Pcm, Record]]:
    """Apply each chain of one SNR sweep, like `apply_chain`. The noise is drawn only once."""
    steps = [cast(Noise, step) for (step,) in chains]
    snrs_db, rng = [step.snr_db for step in steps], _generator(steps[0], 1, seed, context)
    try:
        for mixture, drawn in steps[0].apply_at(snrs_db, samples, rng, context):
            yield mixture, _merged([drawn])
    except ValueError as error:
        raise _failure(steps[0], context, error) from error


def _through(
    step: Step, use: int, clips: Iterator[_PartlyDegraded], seed: object
) -> Iterator[_PartlyDegraded]:
    waiting: deque[tuple[Context, list[Record]]] = deque()

    def inputs() -> Iterator[Input]:
        for samples, context, records in clips:
            waiting.append((context, records))
            yield Input(samples, _generator(step, use, seed, context), context)

    try:
        for samples, drawn in step.apply_to_each(inputs()):
            if samples.dtype != np.int16:
                raise ValueError(f"it gives {samples.dtype} samples. Return int16 ones.")
            if taken := drawn.keys() & CLIP_COLUMNS:
                raise ValueError(f"it records '{min(taken)}', a column of the corpus. Rename it.")
            context, records = waiting.popleft()
            yield _PartlyDegraded(samples, context, [*records, drawn])
    except ValueError as error:
        if not waiting:
            raise
        raise _failure(step, waiting[0][0], error) from error


def _generator(step: Step, use: int, seed: object, context: Context) -> np.random.Generator:
    settings = {name: getattr(step, name) for name in step.seeded_by}
    return seeds.generator(seed, context.clip_id, step.key, use, settings)


def _failure(step: Step, context: Context, error: ValueError) -> SpoofbenchError:
    return SpoofbenchError(f"Clip '{context.clip_id}', step '{step.key}': {error}")


def _merged(records: list[Record]) -> Record:
    merged: Record = {}
    output_gain = 1.0
    uses: dict[str, int] = {}
    for record in records:
        output_gain *= float(record.pop("output_gain", None) or 1.0)
        for column, value in record.items():
            uses[column] = use = uses.get(column, 0) + 1
            merged[column if use == 1 else f"{column}_{use}"] = value
    return {"output_gain": output_gain, **merged}
