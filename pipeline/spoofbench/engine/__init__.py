"""Turning a config into jobs, and handing the jobs to Snakemake."""
