"""One file per kind of detector. Loading a config imports these, so heavy imports go in methods."""
