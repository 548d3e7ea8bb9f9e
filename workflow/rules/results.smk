rule metrics:
    input:
        plan.inputs("metrics"),
    output:
        layout.metrics("{benchmark}"),
        layout.metric_notes("{benchmark}"),
    log:
        layout.log("metrics/{benchmark}"),
    threads: plan.resource("metrics", "threads")
    resources:
        mem_mb=6000,
        runtime=120,
    params:
        job=plan.job("metrics"),
    shell:
        STAGE


rule measure:
    input:
        plan.inputs("measure"),
    output:
        layout.measurements("{benchmark}", "{split}", "{shard}"),
    log:
        layout.log("measure/{benchmark}/{split}/{shard}"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        job=plan.job("measure"),
    shell:
        STAGE


rule audit:
    input:
        plan.inputs("audit"),
    output:
        layout.audit("{benchmark}"),
    log:
        layout.log("audit/{benchmark}"),
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        job=plan.job("audit"),
    shell:
        STAGE


rule examples:
    input:
        plan.inputs("examples"),
    output:
        layout.examples("{benchmark}"),
    log:
        layout.log("examples/{benchmark}"),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=plan.job("examples"),
    shell:
        STAGE


rule write_report:
    input:
        plan.inputs("report"),
    output:
        layout.REPORT,
    log:
        layout.log("report"),
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        job=plan.job("report"),
    shell:
        STAGE


rule write_export:
    input:
        plan.inputs("export"),
    output:
        directory(layout.export("{benchmark}", "{format}", "{split}", "{condition}")),
    log:
        layout.log("export/{benchmark}/{format}/{split}/{condition}"),
    priority: 1
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
    params:
        job=plan.job("export"),
    shell:
        STAGE
