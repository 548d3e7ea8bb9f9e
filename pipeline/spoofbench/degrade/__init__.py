"""Degradations: one `Step` per file."""
