"""The config's blocks, one per file. `load` reads a file into a `Config`."""
