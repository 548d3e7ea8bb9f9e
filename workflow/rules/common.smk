import shlex
import sys

from spoofbench.engine.adapter.wiring import RUN_VARIABLE, wire

engine = wire(workflow, config)

PYTHON = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
LOG = "logs/{batch}.log"
BATCH_FILE = str(engine.folder.batch_file("{batch}"))
# Without these glibc hands each clip's arrays back to the system, which doubles the cost of log-Mel.
ALLOCATOR = "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728"
# -P keeps a user's own files, such as a numpy.py, from being imported in place of ours.
STAGE = (
    f"{ALLOCATOR} {PYTHON} -P -m spoofbench stage"
    + " --batch {params.batch_file:q} --threads {threads} 2>&1"
    + f" | tee {{log:q}} > $(mktemp {engine.folder.output}/XXXXXXXX)"
    + " && touch {output:q}"
)


envvars:
    RUN_VARIABLE,
