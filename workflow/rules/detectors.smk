rule train:
    input:
        plan.inputs("train"),
    output:
        directory(layout.model("{benchmark}", "{detector}", "{model}")),
    log:
        layout.log("train/{benchmark}/{detector}/{model}"),
    priority: 2
    threads: plan.resource("train", "threads")
    resources:
        mem_mb=plan.resource("train", "mem_mb"),
        runtime=plan.resource("train", "runtime"),
        gpu=plan.resource("train", "gpus"),
        slurm_partition=plan.resource("train", "partition"),
    params:
        job=plan.job("train"),
    shell:
        STAGE


# Before rendering more, so that temporary shards are deleted as the run goes.
rule detect:
    input:
        plan.inputs("detect"),
    output:
        layout.scores("{benchmark}", "{detector}", "{split}", "{condition}", "{shard}"),
    log:
        layout.log("detect/{benchmark}/{detector}/{split}/{condition}/{shard}"),
    priority: 2
    threads: plan.resource("detect", "threads")
    resources:
        mem_mb=plan.resource("detect", "mem_mb"),
        runtime=plan.resource("detect", "runtime"),
        gpu=plan.resource("detect", "gpus"),
        slurm_partition=plan.resource("detect", "partition"),
    params:
        job=plan.job("detect"),
    shell:
        STAGE


rule import_scores:
    input:
        plan.inputs("import_scores"),
    output:
        layout.scores("{benchmark}", "{detector}", "{split}", "{condition}", layout.IMPORTED),
    log:
        layout.log("import_scores/{benchmark}/{detector}/{split}/{condition}"),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=plan.job("import_scores"),
    shell:
        STAGE
