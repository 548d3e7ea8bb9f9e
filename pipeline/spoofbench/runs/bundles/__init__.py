"""Packing a run's results without its audio, opening such bundles safely, and merging them."""
