"""Features: one `Feature` a file."""
