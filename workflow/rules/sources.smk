rule fetch:
    input:
        engine.inputs,
    output:
        engine.token("download"),
    log:
        LOG,
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=engine.minutes(1440),
        downloads=1,
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule unpack:
    input:
        engine.inputs,
    output:
        engine.token("unpack"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=2000,
        runtime=engine.minutes(480),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule protocols:
    input:
        engine.inputs,
    output:
        engine.token("protocols"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=4000,
        runtime=engine.minutes(30),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule index:
    input:
        engine.inputs,
    output:
        engine.token("index"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=4000,
        runtime=engine.minutes(30),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule fetch_voice:
    input:
        engine.inputs,
    output:
        engine.token("fetch_voice"),
    log:
        LOG,
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=engine.minutes(120),
        downloads=1,
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule generate:
    input:
        engine.inputs,
    output:
        engine.token("generate"),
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


rule ingest:
    input:
        engine.inputs,
    output:
        engine.token("ingest"),
    log:
        LOG,
    threads: engine.declared("threads")
    resources:
        mem_mb=lambda wildcards, threads: 750 + 250 * threads,
        runtime=engine.minutes(120),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule check:
    input:
        engine.inputs,
    output:
        engine.token("check"),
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


rule bank:
    input:
        engine.inputs,
    output:
        engine.token("bank"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=engine.minutes(120),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule donors:
    input:
        engine.inputs,
    output:
        engine.token("donors"),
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
