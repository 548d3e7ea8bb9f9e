"""Copy-synthesis: one `Vocoder` per file."""
