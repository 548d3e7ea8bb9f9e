"""Finished runs, read without a config: their scores, comparisons, gates and bundles."""
