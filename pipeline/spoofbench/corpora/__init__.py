"""Corpora: their base classes and adapters, and how their files are fetched and read."""
