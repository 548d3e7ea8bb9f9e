"""Check an ONNX file against a detector's settings, and run it: one row of values per clip."""

import os
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from spoofbench.audio.pcm import Floats
from spoofbench.base.errors import SpoofbenchError
from spoofbench.detectors.onnx.detector import OnnxDetector
from spoofbench.detectors.onnx.inputs import FLOATS, Inputs
from spoofbench.detectors.sample_scorer import TRIAL_SECONDS

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# TF32 keeps three digits of a product, and the default search times kernels, so runs would differ.
CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
# On a CPU, larger batches only overflow the caches.
CPU_BATCH, GPU_BATCH = 1, 16
# Added to the variance, as by torch's layer_norm and by the feature extractors of transformers.
EPSILON, TRANSFORMERS_EPSILON = 1e-5, 1e-7
_ONLY_FATAL = 4
Window = NDArray[np.float32]


class TooShort(SpoofbenchError):
    """A graph that takes whole clips has failed on a short one."""


def has_cuda() -> bool:
    return CUDA in onnxruntime.get_available_providers()


def require_cuda(detector: OnnxDetector) -> None:
    if CUDA not in (found := onnxruntime.get_available_providers()):
        raise SpoofbenchError(
            f"{detector.title} asks for a GPU, but onnxruntime has only {', '.join(found)} here. "
            "Replace the package onnxruntime with 'onnxruntime-gpu[cuda,cudnn]', on a node with a "
            "GPU, or remove 'gpus' from its 'resources'."
        )


def _listed(tensors: Sequence[Any]) -> str:
    return ", ".join(
        f"'{each.name}' {each.type} [{', '.join(str(size or '?') for size in each.shape)}]"
        for each in tensors
    )


class Graph:
    def __init__(self, detector: OnnxDetector, threads: int = 1, gpu: bool = False) -> None:
        self.path, self.detector, self.network = detector.path, detector, detector.network
        self.session = self._open(threads, gpu)
        try:
            self.inputs = Inputs(self.session.get_inputs(), self.network.input_name)
            self.window = self.inputs.window(self.network.window, rate := self.network.sample_rate)
            self.windows = detector.windows and detector.windows.fitted(self.window, rate)
        except ValueError as cause:
            raise self.misfit(str(cause)) from None
        self.output = self._choose_output()
        # transformers gives this name to what a feature extractor has made of the samples.
        self.is_of_transformers = bool(detector.onnx) and self.inputs.samples.name == "input_values"
        self.epsilon = TRANSFORMERS_EPSILON if self.is_of_transformers else EPSILON
        self.fixed_batch = self.inputs.batch
        usual = GPU_BATCH if detector.wants_gpu and self.window else CPU_BATCH
        self.batch_size = detector.batch_size or self.fixed_batch or usual
        if self.fixed_batch not in (None, self.batch_size):
            raise self.misfit(f"it takes batches of {self.fixed_batch}. Remove 'batch_size'.")
        if self.batch_size > 1 and not self.window:
            raise self.misfit("whole clips differ in length, so a batch needs a 'window'. Add one.")

    def _open(self, threads: int, gpu: bool) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, _ONLY_FATAL
        if gpu:
            require_cuda(self.detector)
            # This finds CUDA and cuDNN where pip installs them, which is not on the library path.
            onnxruntime.preload_dlls()
        providers = [(CUDA, CUDA_OPTIONS), CPU] if gpu else [CPU]
        try:
            session = onnxruntime.InferenceSession(os.fspath(self.path), options, providers)
        # onnxruntime's errors have no common base class.
        except Exception as error:
            raise SpoofbenchError(
                f"{self.detector.title}: onnxruntime cannot load {self.path} ({error}). It must be "
                "a whole ONNX file; export a checkpoint first, or run it with a 'command'."
            ) from None
        # Without its libraries or a device, onnxruntime would go on with the CPU.
        if gpu and CUDA not in session.get_providers():
            raise SpoofbenchError(
                f"{self.detector.title} asks for a GPU, but onnxruntime cannot start CUDA here; "
                "the log says why. Check that 'nvidia-smi' works on this node, and install "
                "'onnxruntime-gpu[cuda,cudnn]'. Or remove 'gpus' from its 'resources'."
            )
        session.disable_fallback()
        return session

    def misfit(self, cause: str) -> SpoofbenchError:
        return SpoofbenchError(
            f"{self.detector.title} does not fit {self.path}: {cause}\n"
            f"  Its inputs:  {_listed(self.session.get_inputs())}\n"
            f"  Its outputs: {_listed(self.session.get_outputs())}"
        )

    def _choose_output(self) -> Any:
        outputs = {each.name: each for each in self.session.get_outputs()}
        name = self.network.output_name or (next(iter(outputs)) if len(outputs) == 1 else "logits")
        if name not in outputs:
            raise self.misfit(f"it has no output '{name}'. Set 'output_name' to one of these.")
        if outputs[name].type not in FLOATS:
            raise self.misfit(
                f"'{name}' holds no scores. Set 'output_name' to an output of floats."
            )
        return outputs[name]

    def prepare(self, signal: Floats) -> Window:
        """Cut or repeat a clip to the window. It must be at the network's rate."""
        if self.window:
            signal = np.resize(signal, self.window)
        if self.network.normalise:
            signal = (signal - signal.mean()) / np.sqrt(signal.var() + self.epsilon)
        return signal.astype(np.float32)

    def scores(self, windows: Sequence[Window], what: str, size: int | None = None) -> Floats:
        """One row per clip: its score, or its value for each of the detector's `classes`."""
        size = size or self.batch_size
        # The last batch is padded, since another shape could select other kernels.
        batch = np.stack([*windows, *[windows[-1]] * (size - len(windows))])
        try:
            (values,) = self.session.run([self.output.name], self.inputs.feed(batch))
        except Exception as error:
            failure = f"it fails on {what}, of {batch.shape[1]:,} samples ({error})."
            # The graph ran on a trial clip, so we assume that a shorter clip fails for its length.
            if not self.window and batch.shape[1] < self._trial_length:
                remedy = (
                    "Set 'window' to repeat short clips, or 'on_error: skip' to leave them out."
                )
                raise TooShort(str(self.misfit(f"{failure} {remedy}"))) from None
            raise self.misfit(f"{failure} Check 'window', or lower 'batch_size'.") from None
        if values.size != size * max(values.shape[-1:] or [1]) and values.shape != (size,):
            raise self.misfit(
                f"for a batch of {size} it gives the shape {list(values.shape)}, not one row per "
                "clip. Set 'output_name', or pool over time in the graph."
            )
        rows = values.reshape(size, prod(values.shape) // size)[: len(windows)]
        return self._select(rows.astype(np.float64))

    def _select(self, rows: Floats) -> Floats:
        index, count, classes = self.network.output_index, rows.shape[1], self.detector.classes
        gives = f"'{self.output.name}' has {count} {'value' if count == 1 else 'values'} per clip"
        if classes:
            if len(classes) != count:
                raise self.misfit(f"{gives}, but 'classes' lists {len(classes)}. List them all.")
            return rows
        if (index or 0) >= count or (index is None and count > 1):
            raise self.misfit(f"{gives}. Set 'output_index' to one from 0 to {count - 1}.")
        other = self.network.minus_index
        return rows[:, [index or 0]] - (0 if other is None else rows[:, [other]])

    @property
    def _trial_length(self) -> int:
        return self.window or TRIAL_SECONDS * self.network.sample_rate

    def probe(self) -> None:
        """Test the graph on noise: it may have unstated shapes, be random, or mix clips."""
        if self.is_of_transformers and "normalise" not in self.detector.model_fields_set:
            raise self.misfit(
                "'input_values' are what a feature extractor of transformers gives, and most of "
                "those normalise the samples. Set 'normalise' to the 'do_normalize' of the model's "
                "preprocessor_config.json, and 'sample_rate' to its 'sampling_rate'."
            )
        noise = np.random.default_rng(0).standard_normal((3, self._trial_length))
        first, second, other = map(self.prepare, noise * [[0.1], [0.01], [0.3]])
        size = self.fixed_batch or min(self.batch_size, 2)
        once, again = (self.scores([first], "a trial clip", size) for _ in range(2))
        if not np.array_equal(once, again, equal_nan=True):
            raise self.misfit(
                "it gives two answers for the same samples, so every run would have other figures. "
                "Export it in evaluation mode (model.eval()), with no dropout or added noise."
            )
        if size == 1:
            return
        together, new_second, new_first = (
            self.scores(pair, "a trial batch", size)
            for pair in ([first, second], [first, other], [other, second])
        )
        if not np.allclose(together, [new_second[0], new_first[1]], 1e-5, 1e-6, equal_nan=True):
            raise self.misfit(
                "a clip's score changes with the others in its batch. Set 'batch_size: 1', on an "
                "export that allows it."
            )
