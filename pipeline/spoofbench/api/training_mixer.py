"""Degradation on the fly, for training: the workflow's steps, drawn anew in each epoch."""

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofbench.api import locate
from spoofbench.api.features import WrittenFeatures, as_pcm
from spoofbench.api.mixed_epoch import MixedEpoch
from spoofbench.api.split import SplitReader
from spoofbench.audio.pcm import FULL_SCALE, Pcm
from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLEAN, LABELS, SNR_CLASSES, label_of
from spoofbench.base.settings import as_list, path_of
from spoofbench.clips.talkers import split_talkers
from spoofbench.config.conditions import parse_step
from spoofbench.degrade.chain import apply_chain_to_each
from spoofbench.degrade.command import Command
from spoofbench.degrade.excerpt import Excerpt
from spoofbench.degrade.first import First
from spoofbench.degrade.step import Context, Record, Step, Talkers
from spoofbench.store import layout, storage
from spoofbench.store.bank import SHARED_POOL, Bank
from spoofbench.store.planned import STARTED, read_planned

TRAIN = "train"
CLASSES = {"binary": LABELS, "four_class": SNR_CLASSES}
DEFAULT_STEPS = ({"mixed": {"share": 0.5}},)
WrittenStep = str | Mapping[str, Any] | Step
GivenClip = tuple[ArrayLike, str, str | None]
"""Audio, id and label."""


@dataclass(frozen=True)
class Mixture:
    audio: NDArray[Any]
    """int16 if the input was, else float32 in [-1, 1)."""
    record: Record
    """What the steps drew and measured, as in a manifest."""
    noisy: bool
    target: int | None
    """The position in the mixer's `classes`, if a label was given."""


class TrainingMixer:
    """Degrades clips. A result depends only on the samples, seed, epoch and clip id.

    `steps` are written as in a condition's `chain`. `conditions` are names from the config, and
    each clip gets one of them. Steps draw from the training pool of the benchmark's banks, which
    the workflow must have built in the folder `root`.
    """

    def __init__(
        self,
        benchmark: str,
        root: str | os.PathLike[str] = ".",
        *,
        seed: int = 2025,
        steps: WrittenStep | Sequence[WrittenStep] | None = None,
        conditions: str | Sequence[str] | None = None,
        labels: Literal["binary", "four_class"] = "binary",
    ) -> None:
        locate.require(labels, CLASSES, "There are no labels")
        folder = path_of(root).resolve()
        self.seed = operator.index(seed)
        self.classes: tuple[str, ...] = CLASSES[labels]
        self.sample_rate = _sample_rate(folder, benchmark)
        if conditions is not None and (steps is not None or not conditions):
            raise SpoofbenchError("Give the mixer either 'steps', or at least one in 'conditions'.")
        self.conditions: dict[str, list[Step]] = {
            name: _checked(_chain_of(folder, benchmark, name), self.sample_rate)
            for name in as_list(conditions) or []
        }
        if steps is None:
            steps = [] if conditions else DEFAULT_STEPS
        self.steps = _checked(as_list(steps), self.sample_rate)
        self._every_step = list(chain(self.steps, *self.conditions.values()))
        has_command = any(isinstance(step, Command) for step in self._every_step)
        if has_command and not folder.samefile(Path.cwd()):
            raise SpoofbenchError(
                f"A 'command' step starts in the run's folder. Start your program in {folder}."
            )
        needs = {need for step in self._every_step for need in step.needs}
        self._banks: dict[str, Bank] = {}
        for name in sorted(needs - {"talkers"}):
            self._banks[name] = _training_bank(folder, benchmark, name)
        self._talkers = _training_talkers(folder, benchmark) if "talkers" in needs else None

    def __call__(
        self, audio: ArrayLike, clip_id: str, epoch: SupportsIndex, label: str | None = None
    ) -> Mixture:
        """Degrade one mono clip at the benchmark's rate: int16, or floats in [-1, 1)."""
        return self.mix_each([(audio, clip_id, label)], epoch)[0]

    def mix_each(self, clips: Sequence[GivenClip], epoch: SupportsIndex) -> list[Mixture]:
        """Degrade several clips. A `command` step runs once for all the clips that get it."""
        seed = [self.seed, operator.index(epoch)]
        # Each of a loader's workers gets a log of its own.
        job = f"training/{os.getpid()}"
        chosen = [self._condition_of(str(clip_id), seed) for _, clip_id, _ in clips]
        given = [as_pcm(np.asarray(audio), f"Clip '{clip_id}'") for audio, clip_id, _ in clips]
        contexts = [
            Context(str(clip_id), self.sample_rate, self._banks, self._talkers, job)
            for _, clip_id, _ in clips
        ]
        mixtures = {}
        for name in dict.fromkeys(chosen):
            positions = [at for at, each in enumerate(chosen) if each == name]
            steps = self.conditions[name] if name else self.steps
            made = apply_chain_to_each(
                steps, ((given[at][0], contexts[at]) for at in positions), seed
            )
            for at, (mixed, record) in zip(positions, made, strict=True):
                record |= {"condition": name} if name else {}
                record["output_gain"] = float(record["output_gain"] or 1.0) * given[at][1]
                mixtures[at] = self._mixture(clips[at], mixed, record)
        return [mixtures[at] for at in range(len(clips))]

    def _condition_of(self, clip_id: str, seed: list[int]) -> str | None:
        if not (names := sorted(self.conditions)):
            return None
        return names[seeds.generator(seed, clip_id, "condition").integers(len(names))]

    def _mixture(self, clip: GivenClip, mixed: Pcm, record: Record) -> Mixture:
        audio, _, label = clip
        # A second noise step records `snr_db_2`.
        noisy = any(
            value is not None for name, value in record.items() if name.startswith("snr_db")
        )
        is_pcm = np.asarray(audio).dtype == np.int16
        output = mixed if is_pcm else mixed.astype(np.float32) / FULL_SCALE
        return Mixture(output, record, noisy, None if label is None else self._target(label, noisy))

    def epoch(
        self, split: SplitReader, number: SupportsIndex, features: WrittenFeatures | None = None
    ) -> MixedEpoch:
        """The split, degraded for this epoch. Its clips also have `noisy` and `target`."""
        if split.condition != CLEAN:
            raise SpoofbenchError(
                f"The condition '{split.condition}' is already degraded, so the mixer's SNRs and "
                f"labels would be wrong. Open the split in the condition '{CLEAN}'."
            )
        if split.feature_set or not split.has_audio:
            raise SpoofbenchError(
                "The mixer works on audio, and stored features are those of the clean clip. "
                "Open the split with audio and without features, and give 'features' to the epoch."
            )
        if len(split) and split.sample_rate != self.sample_rate:
            raise SpoofbenchError(
                f"The split is at {split.sample_rate} Hz and the mixer at {self.sample_rate} Hz. "
                "Make the mixer from the split's benchmark, or build the split again."
            )
        cuts = [step.key for step in self._every_step if isinstance(step, Excerpt | First)]
        if cuts and "segments" in storage.column_names(split.manifest_path):
            raise SpoofbenchError(
                f"{split.manifest_path} has segment labels, and '{cuts[0]}' may lose the fake part "
                "of a clip. Remove that step, and cut with the benchmark's 'clip', which relabels."
            )
        epoch = MixedEpoch(self, split, operator.index(number))
        return epoch if features is None else epoch.with_features(features)

    def _target(self, word: str, noisy: bool) -> int:
        label = label_of(str(word))
        if label is None:
            raise SpoofbenchError(f"{word!r} is no label. Give 'bonafide' or 'spoof'.")
        if self.classes == LABELS:
            return LABELS.index(label)
        return SNR_CLASSES.index(f"{label}_{'noisy' if noisy else 'clean'}")


def _chain_of(root: Path, benchmark: str, condition: str) -> list[WrittenStep]:
    """The steps of a condition of the last run's config, built or not."""
    # Not the `LATEST` plan: a run may train before it has written a result.
    if plan := read_planned(root / STARTED / benchmark):
        block = next(each for each in plan["config"]["benchmarks"] if each["name"] == benchmark)
        chains = {each["name"]: each["chain"] for each in block["conditions"]}
        locate.require(condition, chains, f"Benchmark '{benchmark}' has no condition")
        return chains[condition]
    # There is no plan in an earlier release's folder, or in a copy without results/.state.
    splits = {name: split for split, name in locate.built_parts(root, benchmark)}
    locate.require(condition, splits, f"Benchmark '{benchmark}' has no built condition")
    about = storage.read_about(root / layout.manifest(benchmark, splits[condition], condition))
    return about["settings"]["chain"]


def _checked(written: Sequence[WrittenStep], sample_rate: int) -> list[Step]:
    try:
        steps = [parse_step(step) for step in written]
        for step in steps:
            step.check(sample_rate)
    except ValueError as error:
        raise SpoofbenchError(f"The mixer's steps are not valid: {error}") from None
    return steps


def _sample_rate(root: Path, benchmark: str) -> int:
    locate.require(benchmark, locate.benchmarks_in(root), f"{root} has no benchmark")
    for manifest in locate.newest_first(root, layout.manifest(benchmark, "*", CLEAN)):
        if rates := storage.read_table(manifest, ["sample_rate"])["sample_rate"][:1].to_pylist():
            return rates[0]
    raise SpoofbenchError(f"Benchmark '{benchmark}' has no clean clips. Run 'spoofbench run'.")


def _training_bank(root: Path, benchmark: str, name: str) -> Bank:
    table = root / layout.bank(benchmark, name)
    if not table.is_file():
        raise SpoofbenchError(
            f"{table} does not exist. Give the benchmark '{name}: {{kind: folder, path: ...}}' "
            "and a condition that draws from it, and run 'spoofbench run splits'."
        )
    bank = Bank(table, TRAIN)
    if shared := sum(row["pool"] == SHARED_POOL for row in bank.rows):
        raise SpoofbenchError(
            f"{table}: {shared} of its {len(bank.rows)} recordings serve for testing too, and a "
            f"model must not hear those in training. Give '{name}' of benchmark '{benchmark}' "
            "'divide: official' and at least two recordings, and run 'spoofbench run splits'."
        )
    return bank


def _training_talkers(root: Path, benchmark: str) -> Talkers:
    splits = (split for split, _ in locate.built_parts(root, benchmark))
    locate.require(TRAIN, splits, f"Babble needs training speech: '{benchmark}' has no split")
    return split_talkers(benchmark, TRAIN, spliced=True, root=root)
