rule download:
    input:
        plan.target("download"),


rule splits:
    input:
        plan.target("splits"),


rule features:
    input:
        plan.target("features"),


rule scores:
    input:
        plan.target("scores"),


rule report:
    input:
        plan.target("report"),


rule export:
    input:
        plan.target("export"),
