import sys

from spoofbench import layout
from spoofbench.jobs import PLAN_VARIABLE
from spoofbench.wiring import Wiring

plan = Wiring(workflow)

PYTHON = sys.executable
STAGE = (
    # Else glibc hands each clip's arrays back to the system, which doubles the cost of log-Mel.
    "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728 "
    # -P keeps a user's own files, such as a numpy.py, from being imported in place of ours.
    "{PYTHON:q} -P -m spoofbench stage {params.job:q} --threads {threads} 2>&1 | tee {log:q} >&2"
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
