"""Starting a run from Snakemake or from `evaluate`, and estimating one before it starts."""
