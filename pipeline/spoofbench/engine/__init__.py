"""From a config to jobs, and from jobs to Snakemake."""
