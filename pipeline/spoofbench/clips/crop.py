"""Bringing a recording to a benchmark's clip length."""

import numpy as np

from spoofbench.audio.pcm import Pcm, active_frames, frame_energies, frame_length
from spoofbench.base import seeds
from spoofbench.config.clips import Clip

# A crop window must have at least this share of the speech in the best window.
SPEECH_SHARE = 0.9


def clip_length(clip: Clip, sample_rate: int) -> int:
    return round(clip.seconds * sample_rate)


def crop(samples: Pcm, clip: Clip, sample_rate: int, seed: object, clip_id: str) -> tuple[Pcm, int]:
    """The clip, and the position in the recording of its first sample (negative in padding)."""
    count = clip_length(clip, sample_rate)
    if len(samples) >= count:
        offset = 0
        if len(samples) > count and clip.crop == "speech":
            rng = seeds.generator(seed, clip_id, "crop")
            offset = _speech_offset(samples, count, sample_rate, rng)
        return samples[offset : offset + count], offset
    if clip.pad == "repeat":
        return np.resize(samples, count), 0
    before = 0
    if clip.pad == "zeros_random":
        before = int(seeds.generator(seed, clip_id, "pad").integers(count - len(samples)))
    return np.pad(samples, (before, count - len(samples) - before)), -before


def why_uncroppable(samples: Pcm, clip: Clip, sample_rate: int) -> str | None:
    count = clip_length(clip, sample_rate)
    if clip.crop == "error" and len(samples) > count:
        return f"it has {len(samples):,} samples, and 'crop: error' allows {count:,}"
    if clip.crop == "start" and not samples[:count].any():
        return f"its first {clip.seconds:g} s are all zero, so the clip has no SNR"
    return None


def _speech_offset(samples: Pcm, count: int, sample_rate: int, rng: np.random.Generator) -> int:
    hop = frame_length(sample_rate)
    last_offset = len(samples) - count
    active = active_frames(frame_energies(samples, hop))
    active_before = np.concatenate([[0], np.cumsum(active)])
    starts = last_offset // hop + 1
    in_window = active_before[count // hop :][:starts] - active_before[:starts]
    candidates = np.flatnonzero(in_window >= SPEECH_SHARE * in_window.max())
    offset = int(candidates[rng.integers(len(candidates))]) * hop
    if samples[offset : offset + count].any():
        return offset
    return min(int(np.flatnonzero(samples)[0]), last_offset)
