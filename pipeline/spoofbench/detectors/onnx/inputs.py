"""Which input of a graph takes the samples, and how. Types and shapes decide it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}
TYPES = FLOATS | INTEGERS | {"tensor(bool)": np.bool_}
# Each mask's value without padding. transformers marks the samples, and fairseq the padding.
MASKS = {"attention_mask": 1, "padding_mask": 0}
_LENGTH = re.compile(r"(.*_)?len(gth)?s?")
# A shorter fixed input is likelier a vector of features: embeddings have up to about 2,000 values.
SHORTEST_SECONDS = 0.25
_REMEDY = "Export it so, or run it with 'python' or a 'command'."


def fixed(dimension: object) -> int | None:
    return dimension if isinstance(dimension, int) and dimension > 0 else None


def _is_mask(tensor: Any) -> bool:
    return tensor.name in MASKS and tensor.type in TYPES and len(tensor.shape) == 2


def _is_length(tensor: Any) -> bool:
    is_named_so = bool(_LENGTH.fullmatch(tensor.name))
    return is_named_so and tensor.type in INTEGERS and len(tensor.shape) == 1


def _time_axis(shape: Sequence[object]) -> int:
    """The one axis after the batch that is not a single channel."""
    if len(shape) == 1:
        return 0
    axes = [axis for axis in range(1, len(shape)) if fixed(shape[axis]) != 1]
    if len(axes) != 1:
        raise ValueError(
            "its input is no mono waveform, and may be features such as a spectrogram. It must be "
            "shaped [batch, samples], [batch, 1, samples], [batch, samples, 1] or [samples]. "
            + _REMEDY
        )
    return axes[0]


class Inputs:
    """A graph's inputs. Raises ValueError, with cause and remedy, if they cannot take clips."""

    def __init__(self, tensors: Sequence[Any], name: str | None) -> None:
        if name and name not in (each.name for each in tensors):
            raise ValueError(f"it has no input '{name}'. Correct or remove 'input_name'.")
        # Masks and lengths. Nothing is padded, so they follow from the number of samples.
        self.others = [t for t in tensors if t.name != name and (_is_mask(t) or _is_length(t))]
        rest = [each for each in tensors if each not in self.others]
        if len(rest) != 1:
            raise ValueError(
                "beside the samples it may take only an 'attention_mask', a 'padding_mask' or "
                f"integer 'lengths'. {_REMEDY}"
            )
        if rest[0].type not in FLOATS:
            raise ValueError(f"its input must be samples as floats, from -1 to 1. {_REMEDY}")
        self.samples, self.time_axis = rest[0], _time_axis(rest[0].shape)
        self.length = fixed(self.samples.shape[self.time_axis])
        self.batch = fixed(self.samples.shape[0]) if self.time_axis else 1

    def window(self, stated: int | None, sample_rate: int) -> int | None:
        """The samples per clip, or None for whole clips."""
        if not (length := self.length):
            return stated
        if stated not in (None, length):
            raise ValueError(f"the window is {stated:,} samples, but the file takes {length:,}.")
        if not stated and length < SHORTEST_SECONDS * sample_rate:
            raise ValueError(
                f"it takes {length:,} values per clip. As samples they would last "
                f"{1000 * length / sample_rate:.3g} ms, so they may be features. Compute those in "
                f"'python' or a 'command'; if they are samples, set 'window: {length}'."
            )
        return length

    def feed(self, batch: NDArray[np.float32]) -> dict[str, NDArray[Any]]:
        """`batch` is shaped [clips, samples]."""
        shape = [len(batch), *[1] * (len(self.samples.shape) - 1)]
        shape[self.time_axis] = batch.shape[1]
        fed = {
            self.samples.name: batch.reshape(shape).astype(FLOATS[self.samples.type], copy=False)
        }
        for each in self.others:
            if _is_mask(each):
                fed[each.name] = np.full(batch.shape, MASKS[each.name], TYPES[each.type])
            else:
                fed[each.name] = np.full(len(batch), batch.shape[1], TYPES[each.type])
        return fed
