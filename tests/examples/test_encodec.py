"""The EnCodec example, on a small network with random weights."""

import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from support.clips import make_corpus, manifest, small_config, stored_audio
from support.runs import run_in_process

pytestmark = pytest.mark.torch
ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".venv-torch/bin/python"
RANDOM_MODEL = """
import torch, transformers
torch.manual_seed(0)
model = transformers.EncodecModel(transformers.EncodecConfig(num_filters=4, hidden_size=16))
# Codebooks of another scale than the encoder's frames would give every clip the same codes.
frames = model.encoder(0.1 * torch.randn(1, 1, 320 * 1024))[0].T.detach()
for layer in model.quantizer.layers:
    layer.codebook.embed.normal_().mul_(frames.std(0))
model.quantizer.layers[0].codebook.embed.copy_(frames)
model.save_pretrained("random")
"""


def config(*rates):
    script = shlex.join([str(PYTHON), str(ROOT / "examples/torch/encodec.py")])
    run = f"{script} {{manifest}} {{out}} --model random --kbps"
    return small_config(
        conditions=[{"name": f"at_{kbps}", "command": {"run": f"{run} {kbps}"}} for kbps in rates]
    )


def test_clips_come_back_at_their_length_and_follow_the_bit_rate(workdir):
    make_corpus(".", 3)
    subprocess.run([PYTHON, "-c", RANDOM_MODEL], check=True)
    run_in_process(config(1.5, 12), ["splits"])
    clean, low, high = (stored_audio(name) for name in ("clean", "at_1.5", "at_12"))
    for clip, samples in clean.items():
        assert len(low[clip]) == len(samples) and not np.array_equal(low[clip], high[clip])
    rows = manifest("at_12")
    assert set(rows["command_sample_rate"]) == {24000} and set(rows["command_extra_samples"]) == {0}
    assert rows["pcm_sha256"].is_unique
    with pytest.raises(SpoofbenchError, match=r"codes at 1\.5, 3, 6, 12, 24 kbit/s"):
        run_in_process(config(5), ["splits"])
