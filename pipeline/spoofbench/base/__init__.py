"""Errors, seeds, the settings base and the tables of what can be named in a config."""
