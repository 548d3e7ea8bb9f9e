rule fetch:
    input:
        plan.inputs("download"),
    output:
        layout.receipt("{resource}"),
    log:
        layout.log("download/{resource}"),
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=1440,
        downloads=1,
    params:
        job=plan.job("download"),
    shell:
        STAGE


rule unpack:
    input:
        plan.inputs("unpack"),
    output:
        layout.members("{resource}"),
    log:
        layout.log("unpack/{resource}"),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=480,
    params:
        job=plan.job("unpack"),
    shell:
        STAGE


rule index:
    input:
        plan.inputs("index"),
    output:
        layout.index("{benchmark}"),
    log:
        layout.log("index/{benchmark}"),
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        job=plan.job("index"),
    shell:
        STAGE


rule ingest:
    input:
        plan.inputs("ingest"),
    output:
        layout.sources("{benchmark}", "{split}", "{shard}"),
        layout.sources("{benchmark}", "{split}", "{shard}").with_suffix(".pcm"),
    log:
        layout.log("ingest/{benchmark}/{split}/{shard}"),
    threads: plan.resource("ingest", "threads")
    resources:
        mem_mb=lambda wildcards, threads: 750 + 250 * threads,
        runtime=120,
    params:
        job=plan.job("ingest"),
    shell:
        STAGE


rule check:
    input:
        plan.inputs("check"),
    output:
        layout.exclusions("{benchmark}"),
    log:
        layout.log("check/{benchmark}"),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        job=plan.job("check"),
    shell:
        STAGE


rule bank:
    input:
        plan.inputs("bank"),
    output:
        layout.bank("{benchmark}", "{bank}"),
        layout.bank("{benchmark}", "{bank}").with_suffix(".pcm"),
    log:
        layout.log("bank/{benchmark}/{bank}"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=120,
    params:
        job=plan.job("bank"),
    shell:
        STAGE
