"""Copy-synthesis: one `Vocoder` a file."""
