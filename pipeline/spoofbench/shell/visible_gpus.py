"""The NVIDIA GPUs that this process and its children may use."""

import os
import shutil
import subprocess
from functools import cache

VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    if VISIBLE in os.environ:
        return [name for name in os.environ[VISIBLE].replace(" ", "").split(",") if name]
    return _listed("--query-gpu=index")


@cache
def gpu_names() -> str:
    """The models of the visible GPUs. Empty if nvidia-smi names none."""
    if not (visible := visible_gpus()):
        return ""
    return " and ".join(dict.fromkeys(_listed("--query-gpu=name", f"--id={','.join(visible)}")))


def _listed(*options: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", *options, "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if listed.returncode else listed.stdout.splitlines()
