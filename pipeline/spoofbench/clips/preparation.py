"""Applies a benchmark's `prepare` steps to one recording, without seeing its label."""

from collections.abc import Mapping, Sequence
from typing import Any

from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.audio.recording import UnreadableAudio
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import PREPARE_PREFIX
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.excerpt import TooShort
from spoofbench.degrade.step import Context, Step, samples_cut

# A clip whose reason starts with this is left out, whatever `on_error` says.
TOO_SHORT = "too short for 'prepare'"


def prepare(
    chain: Sequence[Step], samples: Pcm, clip_id: str, sample_rate: int, seed: int
) -> tuple[Pcm, dict[str, Any]]:
    """The prepared samples, and the manifest columns that record what was done."""
    try:
        # Use a separate seed, so that a condition with the same step gets different draws.
        result, record = apply_chain(
            chain, samples, [seed, "prepare"], Context(clip_id, sample_rate, is_preparing=True)
        )
    except SpoofbenchError as error:
        cause = error.__cause__ or error
        blame = TOO_SHORT if isinstance(cause, TooShort) else "'prepare' fails on it"
        raise UnreadableAudio(f"{blame}: {cause}") from None
    if not result.any():
        raise UnreadableAudio("'prepare' leaves it silent")
    columns = {f"{PREPARE_PREFIX}{name}": value for name, value in record.items()}
    # The audit finds repeated recordings by the hash of the unprepared samples.
    whole = {"source_sha256": pcm_sha256(samples), f"{PREPARE_PREFIX}input_samples": len(samples)}
    return result, {**columns, **whole}


def as_cut(record: Mapping[str, Any]) -> dict[str, Any]:
    """What `prepare` took from the recording, in the form that `segments.follow` reads."""
    return {
        "crop_offset": samples_cut(record, PREPARE_PREFIX),
        "num_samples": record["source_samples"],
        "source_samples": record.get(f"{PREPARE_PREFIX}input_samples", record["source_samples"]),
    }
