"""Tiny ONNX files whose results numpy can give too."""

import hashlib
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def weights_for(window, values=2, seed=0):
    return np.random.default_rng(seed).standard_normal((window, values)).astype(np.float32)


def save_graph(path, nodes, inputs, outputs, constants=None, **options):
    """`inputs` and `outputs` map names to shapes. Returns the file's checksum."""
    tensors = [
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in each.items()
        ]
        for each in (inputs, outputs)
    ]
    stored = [numpy_helper.from_array(np.asarray(v), name) for name, v in (constants or {}).items()]
    graph = helper.make_graph(nodes, "tiny", *tensors, stored)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, path, **options)
    return f"sha256:{hashlib.sha256(Path(path).read_bytes()).hexdigest()}"


def linear(path, window=6000, values=2, seed=0, batch="batch", **options):
    """`logits` is `wav` times `weights_for`, so every sample and its place count."""
    nodes = [helper.make_node("MatMul", ["wav", "weights"], ["logits"])]
    constants = {"weights": weights_for(window, values, seed)}
    shapes = {"wav": [batch, window]}, {"logits": [batch, values]}
    return save_graph(path, nodes, *shapes, constants, **options)


def energy(path, shape=("batch", "samples"), then="Identity"):
    """One value a clip of any length: the sum of its squares."""
    nodes = [
        helper.make_node("ReduceSumSquare", ["wav"], ["sum"], axes=[-1], keepdims=0),
        helper.make_node(then, ["sum"], ["score"]),
    ]
    return save_graph(path, nodes, {"wav": list(shape)}, {"score": list(shape[:-1])})


def first_samples(samples, window):
    """As the authors' scripts cut and repeat a 16-bit clip."""
    return np.tile(samples / 32768, window // len(samples) + 1)[:window]
