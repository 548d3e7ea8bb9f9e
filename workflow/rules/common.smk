import sys

from spoofbench.store import layout
from spoofbench.engine.jobs import PLAN_VARIABLE
from spoofbench.engine.startup import ALLOCATOR_SETTINGS
from spoofbench.engine.wiring import Wiring

plan = Wiring(workflow)

PYTHON = sys.executable
# -P keeps a user's own files, such as a numpy.py, from being imported in place of ours.
STAGE = (
    " ".join(f"{name}={value}" for name, value in ALLOCATOR_SETTINGS.items())
    + " {PYTHON:q} -P -m spoofbench stage {params.job:q} --threads {threads} 2>&1 | tee {log:q} >&2"
)


def degraded(path):
    return str(path) if plan.keep_audio else temp(str(path))


envvars:
    PLAN_VARIABLE,


wildcard_constraints:
    benchmark="[^/]+",
    split="train|dev|test",
    condition="[^/]+",
    shard=r"\d+-of-\d+",
    bank="[^/]+",
    feature="[^/]+",
    detector="[^/]+",
    model="[^/]+",
    format="[^/]+",
