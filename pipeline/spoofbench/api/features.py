"""Computes the workflow's features for any samples."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from spoofbench.api.locate import newest_first
from spoofbench.audio.pcm import Pcm, quantise
from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.schema import CLEAN
from spoofbench.config.features import FeatureSet
from spoofbench.config.messages import explain
from spoofbench.store import layout, storage

WrittenFeatures = str | Mapping[str, Any] | FeatureSet
# Making the filters takes longer than using them on one clip.
_feature_of = lru_cache(maxsize=16)(FeatureSet.feature)


def compute_features(
    samples: ArrayLike, sample_rate: int, features: WrittenFeatures = "logmel"
) -> NDArray[np.floating]:
    """What a feature shard holds for one mono clip: [frames, bins].

    `samples` are int16, or floats in [-1, 1), which are first rounded to 16 bits as stored audio
    is. `features` is a preset's name, or a block as under a benchmark's `features`.
    """
    feature_set = _parse(features)
    clip, _ = as_pcm(np.asarray(samples), "The clip")
    try:
        feature = _feature_of(feature_set, sample_rate)
        feature.check(sample_rate, len(clip) / sample_rate)
    except ValueError as error:
        raise SpoofbenchError(
            f"A clip of {len(clip):,} samples at {sample_rate} Hz does not fit: {error}"
        ) from None
    return feature.frames(clip, feature_set.dtype)


def _parse(features: WrittenFeatures) -> FeatureSet:
    if isinstance(features, FeatureSet):
        return features
    try:
        return FeatureSet.model_validate(features)
    except ValidationError as error:
        raise SpoofbenchError(f"The features are not valid: {' '.join(explain(error))}") from None


def feature_set_of(root: Path, benchmark: str, features: WrittenFeatures) -> FeatureSet:
    """Resolve `features`. The name of a stored feature set wins over a preset of that name."""
    if isinstance(features, str):
        # A model may be trained before any clean features are stored.
        clean, every = (layout.features(benchmark, features, "*", c, "[!.]*") for c in (CLEAN, "*"))
        if shards := newest_first(root, clean) or newest_first(root, every):
            about = storage.read_about(shards[0])
            return _parse({key: about[key] for key in about if key in FeatureSet.model_fields})
    return _parse(features)


def as_pcm(audio: NDArray[Any], what: str) -> tuple[Pcm, float]:
    """16-bit samples, and the gain that made them fit. `what` names the clip in an error."""
    is_sound = audio.dtype == np.int16 or audio.dtype.kind == "f"
    if audio.ndim != 1 or not audio.size or not is_sound:
        raise SpoofbenchError(
            f"{what} is {audio.dtype} of shape {audio.shape}. "
            "Give one clip at a time: one dimension of int16 or floats."
        )
    try:
        return (np.ascontiguousarray(audio), 1.0) if audio.dtype == np.int16 else quantise(audio)
    except ValueError as error:
        raise SpoofbenchError(f"{what}: {error}. Give finite samples.") from None
