"""The Python API. Its public names are re-exported by `spoofbench`."""
