"""Renders clips in one condition: crops them, then degrades them. It sees no label."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from spoofbench.audio.pcm import Pcm, pcm_sha256
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import PREPARE_PREFIX
from spoofbench.base.settings import Settings
from spoofbench.clips.crop import crop
from spoofbench.config.clips import Clip
from spoofbench.config.conditions import Condition
from spoofbench.degrade.chain import apply_chain_to_each, apply_sweep
from spoofbench.degrade.step import Context, Record, Talkers
from spoofbench.shell.watched import stop_if_files_change
from spoofbench.store import layout
from spoofbench.store.bank import Bank
from spoofbench.store.pcm_store import read_samples

Source = tuple[Path, Mapping[str, Any]]
"""A store, and a recording's row in its table."""
Versions = Iterable[tuple[Pcm, Record]]
"""One clip's samples and record, for each condition that is rendered."""


def _source_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that `ingest` recorded about the source file and its preparation."""
    return {name: row[name] for name in row if name.startswith(("source_", PREPARE_PREFIX))}


class Renderer(Settings):
    benchmark: str
    split: str
    condition: Condition
    seed: int
    sample_rate: int
    clip: Clip | None
    spliced: bool
    libraries: dict[str, str] = Field({})
    files: dict[str, str] = Field({})
    """The SHA-256 of each of the user's files that a command depends on."""

    def store(self, shard: str) -> Path:
        place = layout.hybrids if self.spliced else layout.sources
        return place(self.benchmark, self.split, shard)

    @cached_property
    def banks(self) -> dict[str, Bank]:
        names = self.condition.needs - {"talkers"}
        return {name: Bank(layout.bank(self.benchmark, name), self.split) for name in names}

    @cached_property
    def talkers(self) -> Talkers | None:
        if "talkers" not in self.condition.needs:
            return None
        from spoofbench.clips.talkers import split_talkers

        return split_talkers(self.benchmark, self.split, self.spliced)

    def cropped(self, source: Source) -> tuple[Pcm, int]:
        """The clean clip, and where in its recording it starts."""
        store, row = source
        samples = read_samples(store, row)
        if not self.clip:
            return samples, 0
        return crop(samples, self.clip, self.sample_rate, self.seed, row["id"])

    def render(
        self, conditions: Sequence[Condition], sources: Iterable[Source], part: str = "excerpts"
    ) -> Iterator[Versions]:
        """Render `sources` in this renderer's condition, or in several of its SNR sweep.

        `part` names this group of clips in logs and messages.
        """
        if len(conditions) > 1:
            return (self._in_sweep(conditions, source) for source in sources)
        return ([clip] for clip in self._in_own_condition(sources, part))

    def _in_own_condition(
        self, sources: Iterable[Source], part: str
    ) -> Iterator[tuple[Pcm, Record]]:
        job = "/".join([self.benchmark, self.split, self.condition.name, part])
        waiting: deque[tuple[Mapping[str, Any], int]] = deque()

        def clean_clips() -> Iterator[tuple[Pcm, Context]]:
            for store, row in sources:
                samples, offset = self.cropped((store, row))
                waiting.append((row, offset))
                yield samples, Context(row["id"], self.sample_rate, self.banks, self.talkers, job)

        with self._stop_if_changed():
            for samples, drawn in apply_chain_to_each(
                self.condition.chain, clean_clips(), self.seed
            ):
                yield samples, self._record(*waiting.popleft(), samples, drawn)

    def _in_sweep(self, conditions: Sequence[Condition], source: Source) -> Versions:
        row, (clean, offset) = source[1], self.cropped(source)
        context = Context(row["id"], self.sample_rate, self.banks, self.talkers)
        chains = [condition.chain for condition in conditions]
        for samples, drawn in apply_sweep(chains, clean, self.seed, context):
            yield samples, self._record(row, offset, samples, drawn)

    def _record(self, row: Mapping[str, Any], offset: int, samples: Pcm, drawn: Record) -> Record:
        return {
            "id": row["id"],
            "num_samples": len(samples),
            "pcm_sha256": pcm_sha256(samples),
            **drawn,
            "crop_offset": offset,
            "source_samples": row["num_samples"],
            "source_sha256": row["pcm_sha256"],
            "source_gain": row["gain"],
            # A spliced clip's row goes into the manifest whole.
            **({} if self.spliced else _source_columns(row)),
        }

    @contextmanager
    def _stop_if_changed(self) -> Iterator[None]:
        """Stop unless the libraries and files are those that the recipe and the lock name."""
        try:
            found = self.condition.libraries()
        except ValueError as error:
            raise SpoofbenchError(f"Condition '{self.condition.name}': {error}") from None
        if differing := [name for name in found if found[name] != self.libraries.get(name)]:
            name = differing[0]
            raise SpoofbenchError(
                f"This job has {name} {found[name]}, and the run was planned with "
                f"{self.libraries.get(name)}. Give every machine the same one, and run again."
            )
        with ExitStack() as stack:
            for step in self.condition.commands:
                stack.enter_context(stop_if_files_change(step, step.run, self.files))
            yield
