"""Metrics as pure functions of arrays. Nothing here reads a file or a config."""
