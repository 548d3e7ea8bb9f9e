"""Degradations: one `Step` a file."""
