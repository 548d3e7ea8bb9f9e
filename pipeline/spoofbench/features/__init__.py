"""Features, each defined as a `Feature`."""
