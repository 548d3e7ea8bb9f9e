rule splice:
    input:
        engine.inputs,
    output:
        engine.token("splice"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=engine.minutes(60),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


# Also computes the features that are due of the audio that it makes.
rule render:
    input:
        engine.inputs,
    output:
        engine.token("render"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=engine.declared("mem_mb"),
        runtime=engine.minutes(60),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule render_command:
    input:
        engine.inputs,
    output:
        engine.token("render_command"),
    log:
        LOG,
    threads: engine.declared("threads")
    resources:
        mem_mb=engine.declared("mem_mb"),
        runtime=engine.minutes(),
        gpu=engine.declared("gpus"),
        slurm_partition=engine.partition,
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule extract:
    input:
        engine.inputs,
    output:
        engine.token("features"),
    log:
        LOG,
    priority: 1
    threads: 1
    resources:
        mem_mb=engine.declared("mem_mb"),
        runtime=engine.minutes(30),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule manifest:
    input:
        engine.inputs,
    output:
        engine.token("manifest"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=2000,
        runtime=engine.minutes(15),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule lock:
    input:
        engine.inputs,
    output:
        engine.token("lock"),
    log:
        LOG,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=engine.minutes(10),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule measure_sample:
    input:
        engine.inputs,
    output:
        engine.token("measure_sample"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=engine.declared("mem_mb"),
        runtime=engine.minutes(15),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE
