"""Checks of the benchmark itself: what could give the label away, and what the splits share."""
