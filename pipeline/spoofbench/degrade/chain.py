"""Steps in sequence, each with a generator of its own."""

from collections import Counter
from collections.abc import Sequence

from spoofbench.audio.pcm import Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.degrade.step import Context, Record, Step


def apply_chain(
    chain: Sequence[Step], samples: Pcm, seed: object, context: Context
) -> tuple[Pcm, Record]:
    """Degrade one clip. `seed` is the config's seed, or any JSON value that extends it.

    A step's draws do not depend on its place in the chain, so a chain is paired with the
    conditions that hold its steps alone. A column recorded twice gets `_2` the second time.
    """
    record: Record = {}
    output_gain = 1.0
    step_uses: Counter[str] = Counter()
    column_uses: Counter[str] = Counter()
    for step in chain:
        step_uses[step.key] += 1
        rng = seeds.generator(
            seed, context.clip_id, step.key, step_uses[step.key], step.seed_fields()
        )
        try:
            samples, drawn = step.apply(samples, rng, context)
        except ValueError as error:
            raise SpoofbenchError(
                f"Clip '{context.clip_id}', step '{step.key}': {error}"
            ) from error
        output_gain *= float(drawn.pop("output_gain", None) or 1.0)
        for column, value in drawn.items():
            column_uses[column] += 1
            record[column if column_uses[column] == 1 else f"{column}_{column_uses[column]}"] = (
                value
            )
    return samples, {"output_gain": output_gain, **record}
