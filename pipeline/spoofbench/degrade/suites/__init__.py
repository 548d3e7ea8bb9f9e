"""Fixed sets of conditions, one a file. A released suite never changes."""
