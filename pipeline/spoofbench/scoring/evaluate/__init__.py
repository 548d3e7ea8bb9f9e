"""Scores joined to clips, by slice, with intervals."""
