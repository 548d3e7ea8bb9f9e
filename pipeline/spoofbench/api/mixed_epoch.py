"""A split with the degradations of one training epoch applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spoofbench.api.features import WrittenFeatures, compute_features, feature_set_of
from spoofbench.api.split import Batch, Clip, Key, Order, SplitReader, in_batches
from spoofbench.audio import kernels
from spoofbench.audio.pcm import FULL_SCALE, Pcm
from spoofbench.base import seeds
from spoofbench.config.features import FeatureSet

if TYPE_CHECKING:
    from spoofbench.api.training_mixer import TrainingMixer


@dataclass(frozen=True)
class MixedEpoch:
    """One epoch's data. It has no `set_epoch`: persistent workers would not see the change."""

    mixer: "TrainingMixer"
    split: SplitReader
    number: int
    features: FeatureSet | None = None

    collate = staticmethod(SplitReader.collate)

    def __len__(self) -> int:
        return len(self.split)

    def __getitem__(self, key: Key) -> Clip:
        return self.__getitems__([key])[0]

    def __getitems__(self, keys: Sequence[Key]) -> list[Clip]:
        """Several clips. PyTorch's loader calls this for each batch."""
        return [clip | {"audio": _as_floats(clip["audio"])} for clip in self._mixed(keys)]

    def _mixed(self, keys: Sequence[Key]) -> list[Clip]:
        """Mixed clips with 16-bit audio. For speed, each stage runs on all clips in turn."""
        clips = [self.split.columns_of(key) for key in keys]
        clean = [
            (self.split.stored_audio(key)[1], clip["id"], clip.get("label"))
            for key, clip in zip(keys, clips, strict=True)
        ]
        for clip, mixture in zip(clips, self.mixer.mix_each(clean, self.number), strict=True):
            clip |= {"audio": mixture.audio, "noisy": mixture.noisy}
            if mixture.target is not None:
                clip["target"] = mixture.target
            if "condition" in mixture.record:
                clip["condition"] = mixture.record["condition"]
        if self.features:
            rate = self.split.sample_rate
            with kernels.for_job(self._samples_for_kernels):
                for clip in clips:
                    clip["features"] = compute_features(clip["audio"], rate, self.features)
        return clips

    @cached_property
    def _samples_for_kernels(self) -> int:
        """The split's sample count, or 0 if numba is missing, which turns the kernels off."""
        return self.split.total_samples if find_spec("numba") else 0

    def __iter__(self) -> Iterator[Clip]:
        return map(self.__getitem__, range(len(self)))

    def with_features(self, features: WrittenFeatures) -> "MixedEpoch":
        split = self.split
        return replace(self, features=feature_set_of(split.root, split.benchmark, features))

    def positions(self, order: Order = "shuffled") -> list[int]:
        """All positions, in the given order. Each epoch has its own shuffle."""
        if order != "shuffled":
            return self.split.positions(order)
        rng = seeds.generator(self.mixer.seed, self.number, "shuffle")
        return rng.permutation(len(self)).tolist()

    def batches(
        self, size: int, order: Order = "shuffled", *, features: WrittenFeatures | None = None
    ) -> Iterator[Batch]:
        """Batches from `collate`. They are shuffled by default, as ids often sort by class."""
        epoch = self if features is None else self.with_features(features)
        return map(epoch._batch, in_batches(self.positions(order), size))

    def _batch(self, positions: list[int]) -> Batch:
        batch = self.collate(self._mixed(positions))
        return batch | {"audio": _as_floats(batch["audio"])}


def _as_floats(samples: Pcm) -> NDArray[np.float32]:
    return np.multiply(samples, 1 / FULL_SCALE, dtype=np.float32)
