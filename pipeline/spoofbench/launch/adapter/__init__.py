"""The engine as a Snakemake workflow. Nothing outside this package knows Snakemake."""
