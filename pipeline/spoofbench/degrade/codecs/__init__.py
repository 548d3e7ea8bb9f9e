"""Codecs, each defined as a `Coder`."""
