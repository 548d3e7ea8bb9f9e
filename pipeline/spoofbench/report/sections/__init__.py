"""One file a section of the report: stored results in, blocks out."""
