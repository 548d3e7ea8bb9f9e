# What all rules share. Each stage plans its own jobs, with their files and resources: see
# pipeline/spoofbench/stages. In the rules' descriptions, paths start from results/<benchmark>/.
import shlex
import sys

from spoofbench.base.garbage import ALLOCATOR
from spoofbench.launch.adapter.wiring import RUN_VARIABLE, wire

engine = wire(workflow, config)

PYTHON = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
VARIABLES = " ".join(f"{name}={value}" for name, value in ALLOCATOR.items())
# -P keeps a user's own files, such as a numpy.py, from being imported in place of ours.
STAGE = f"{VARIABLES} {PYTHON} -P -m spoofbench stage"
# With status 1 the job has said why. After any other, as when it is killed for memory, it has not.
EXPLAIN = """s=$?; [ $s = 1 ] || echo "Error: {wildcards.batch} ended with status $s."; exit $s"""


envvars:
    RUN_VARIABLE,


rule plan:
    """Reads the config and the stamps of finished jobs, and decides which jobs are due."""
    input:
        engine.folder.config,
    output:
        engine.folder.plan,


rule batch:
    """The template of the rules below: one process runs some due jobs of a stage."""
    input:
        engine.batches_before,
    output:
        engine.batches_of("batch"),
    log:
        "logs/{batch}.log",
    threads: engine.declared("threads")
    resources:
        mem_mb=engine.declared("mem_mb"),
        runtime=engine.declared("runtime"),
        gpu=engine.gpus,
        gpu_model=engine.declared_or_default("gpu_model", "gpu_model"),
        gres=engine.declared_or_default("gres", "gres"),
        nodes=1,
        downloads=engine.declared("downloads"),
        slurm_partition=engine.declared_or_default("partition", "slurm_partition"),
    params:
        jobs=str(engine.folder.batch_file("{batch}")),
        relayed=lambda wildcards: engine.folder.output_of(wildcards.batch),
    shell:
        f"({STAGE} --batch {{params.jobs:q}} --threads {{threads}} || ({EXPLAIN})) 2>&1"
        " | tee {log:q} >> {params.relayed:q} && touch {output:q}"
