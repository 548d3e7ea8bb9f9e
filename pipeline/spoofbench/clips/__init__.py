"""Turns a corpus's recordings into a benchmark's clips."""
