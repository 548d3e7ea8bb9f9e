rule splice:
    input:
        plan.inputs("splice"),
    output:
        layout.hybrids("{benchmark}", "{split}", "{shard}"),
        layout.hybrids("{benchmark}", "{split}", "{shard}").with_suffix(".pcm"),
    log:
        layout.log("splice/{benchmark}/{split}/{shard}"),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        job=plan.job("splice"),
    shell:
        STAGE


rule render:
    input:
        plan.inputs("render"),
    output:
        degraded(layout.audio("{benchmark}", "{split}", "{condition}", "{shard}")),
        layout.records("{benchmark}", "{split}", "{condition}", "{shard}"),
    log:
        layout.log("render/{benchmark}/{split}/{condition}/{shard}"),
    wildcard_constraints:
        condition="(?!clean/)[^/]+",
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        job=plan.job("render"),
    shell:
        STAGE


# Clean shards are kept even with `keep_audio: false`.
use rule render as render_clean with:
    output:
        layout.audio("{benchmark}", "{split}", "{condition}", "{shard}"),
        layout.records("{benchmark}", "{split}", "{condition}", "{shard}"),
    wildcard_constraints:
        condition="clean",


rule extract:
    input:
        plan.inputs("features"),
    output:
        degraded(layout.features("{benchmark}", "{feature}", "{split}", "{condition}", "{shard}")),
    log:
        layout.log("features/{benchmark}/{feature}/{split}/{condition}/{shard}"),
    wildcard_constraints:
        condition="(?!clean/)[^/]+",
    priority: 1
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        job=plan.job("features"),
    shell:
        STAGE


use rule extract as extract_clean with:
    output:
        layout.features("{benchmark}", "{feature}", "{split}", "{condition}", "{shard}"),
    wildcard_constraints:
        condition="clean",


rule manifest:
    input:
        plan.inputs("manifest"),
    output:
        layout.manifest("{benchmark}", "{split}", "{condition}"),
    log:
        layout.log("manifest/{benchmark}/{split}/{condition}"),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        job=plan.job("manifest"),
    shell:
        STAGE


rule lock:
    input:
        plan.inputs("lock"),
    output:
        layout.lock_checked("{benchmark}"),
    log:
        layout.log("lock/{benchmark}"),
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    params:
        job=plan.job("lock"),
    shell:
        STAGE
