"""Running and training detectors: commands and built-in baselines."""
