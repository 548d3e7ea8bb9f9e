"""Exports: one `Format` a file."""
