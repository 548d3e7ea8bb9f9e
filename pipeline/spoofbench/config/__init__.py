"""The config's blocks, one file each. `load` reads a file into a `Config`."""
