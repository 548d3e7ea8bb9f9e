rule metrics:
    input:
        engine.inputs,
    output:
        engine.token("metrics"),
    log:
        LOG,
    threads: engine.declared("threads")
    resources:
        mem_mb=6000,
        runtime=engine.minutes(120),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule leaderboard:
    input:
        engine.inputs,
    output:
        engine.token("leaderboard"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=6000,
        runtime=engine.minutes(120),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule failures:
    input:
        engine.inputs,
    output:
        engine.token("failures"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=4000,
        runtime=engine.minutes(60),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule stoi:
    input:
        engine.inputs,
    output:
        engine.token("stoi"),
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


rule quality:
    input:
        engine.inputs,
    output:
        engine.token("quality"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=engine.minutes(10),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule measure:
    input:
        engine.inputs,
    output:
        engine.token("measure"),
    log:
        LOG,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=engine.minutes(15),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE


rule audit:
    input:
        engine.inputs,
    output:
        engine.token("audit"),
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


rule examples:
    input:
        engine.inputs,
    output:
        engine.token("examples"),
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


rule write_report:
    input:
        engine.inputs,
    output:
        engine.token("report"),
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


rule write_export:
    input:
        engine.inputs,
    output:
        engine.token("export"),
    log:
        LOG,
    priority: 1
    threads: 1
    resources:
        mem_mb=2000,
        runtime=engine.minutes(240),
    params:
        batch_file=BATCH_FILE,
    shell:
        STAGE
