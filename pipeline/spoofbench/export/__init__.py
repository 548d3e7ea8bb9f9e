"""Exports: one `Format` per file."""
