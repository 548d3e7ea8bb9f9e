"""From a config to jobs. Nothing here knows Snakemake."""
