"""Codecs: one `Coder` a file."""
