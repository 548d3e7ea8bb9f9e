"""A torch network that was left in training mode must not give figures."""

from pathlib import Path

import numpy as np
import pytest

from spoofbench import load_scores
from spoofbench.detectors.callables import serving
from support.clips import make_corpus, small_config
from support.runs import run_workflow
from support.torch_environment import PYTHON, with_torch

pytestmark = pytest.mark.torch

MODEL = """
import torch
def load(is_ready):
    net = torch.nn.Sequential(torch.nn.BatchNorm1d(1)).train(not is_ready)
    return lambda samples, rate: net(torch.from_numpy(samples)[None, None]).std()
"""
CALLS = f"""
import threading
sys.path.append({str(Path(serving.__file__).parent)!r})
import serving
from torch import nn

def call(net):
    return net(torch.arange(8.0)[None, None]).sum().item()

def swallowing(net):
    try:
        return call(net)
    except Exception:
        return numpy.nan

def switching(net):
    score = call(net.eval())
    net.train()
    return score

def beside_training(net):
    errors = threading.excepthook = Errors()
    (trainer := threading.Thread(target=call, args=[nn.Dropout()])).start()
    trainer.join()
    assert not errors
    return call(net)

class Errors(list):
    __call__ = list.append

result = []
for network, function in given:
    net, function = eval(network), globals()[function]
    before = repr(net.state_dict())
    model = serving.Inference(lambda *_: function(net))
    try:
        outcome = [model(None, 1), model(None, 1)] == [function(net)] * 2
    except serving.WrongOutput as error:
        outcome = str(error).split()[1]
    result.append(outcome)
    assert repr(net.state_dict()) == before, network
    # No hook is left.
    call(nn.Dropout())
"""


def test_layers_in_training_mode_are_named_before_they_change_the_network():
    refused = {
        ("nn.Sequential(nn.Linear(8, 8), nn.Dropout(0.1))", "call"): "Dropout",
        ("nn.Dropout1d()", "call"): "Dropout1d",
        ("nn.BatchNorm1d(1)", "call"): "BatchNorm1d",
        ("nn.BatchNorm1d(1)", "swallowing"): "BatchNorm1d",
        ("torch.compile(nn.Sequential(nn.BatchNorm1d(1)), backend='eager')", "call"): "BatchNorm1d",
    }
    assert with_torch(CALLS, list(refused)) == list(refused.values())


def test_a_network_that_scores_as_in_evaluation_mode_is_accepted():
    cases = [
        ("nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8), nn.Dropout(0))", "call"),
        ("nn.Sequential(nn.BatchNorm1d(1).eval(), nn.InstanceNorm1d(1))", "call"),
        ("nn.BatchNorm1d(1)", "switching"),
        ("nn.BatchNorm1d(1).eval()", "beside_training"),
        (
            "torch.compile(nn.Sequential(nn.Dropout()).eval(), backend='eager', fullgraph=True)",
            "call",
        ),
    ]
    assert with_torch(CALLS, cases) == [True] * len(cases)


def test_the_workflow_stops_until_the_network_is_in_evaluation_mode(workdir):
    make_corpus(workdir)
    Path("model.py").write_text(MODEL)

    def run(is_ready):
        block = {"name": "d", "python": "model.py:load", "interpreter": str(PYTHON)}
        block |= {"higher_is": "spoof", "arguments": {"is_ready": is_ready}}
        return run_workflow(
            workdir, small_config() | {"detectors": [block]}, "scores", check=is_ready
        )

    stopped = run(False)
    assert stopped.returncode and "its BatchNorm1d layer is in training mode" in stopped.stdout
    assert "Traceback" not in stopped.stdout
    run(True)
    # In training mode every clip would have a deviation of 1.
    assert np.all(load_scores("b")["score"].between(0.001, 0.5))
