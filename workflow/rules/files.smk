# These rules run nothing. They tell Snakemake which batch makes a file: see engine/adapter/wiring.py.

FOLDERS = r"results/[^/]+/(models(/[^/]+){2}|exports(/[^/]+){3})"
DEGRADED = r"results/[^/]+/(audio|features/[^/]+)/[^/]+/(?!clean/)[^/]+/[^/]+\.parquet"
FILES = [
    r"results/(?!\.state/)(?![^/]+/(models|exports)/).+",
    r"manifests/.+\.parquet",
    r"resources/.+\.(verified\.json|members\.parquet)",
]


rule begin:
    input:
        engine.folder.planned,
    output:
        engine.folder.begun,
    params:
        forces="",


rule stored_file:
    input:
        engine.made_by("kept"),
    output:
        "{stored}",
    wildcard_constraints:
        stored=f"({'|'.join(FILES)})",
    priority: 10
    threads: 0
    resources:
        mem_mb=0,
    params:
        forces="",


rule stored_folder:
    input:
        engine.made_by("kept"),
    output:
        directory("{stored}"),
    wildcard_constraints:
        stored=FOLDERS,
    priority: 10
    threads: 0
    resources:
        mem_mb=0,
    params:
        forces="",


rule temporary_file:
    input:
        engine.made_by("temporary"),
    output:
        temp("{stored}"),
    wildcard_constraints:
        stored=DEGRADED,
    priority: 10
    threads: 0
    resources:
        mem_mb=0,
    params:
        forces="",


ruleorder: stored_file > temporary_file
