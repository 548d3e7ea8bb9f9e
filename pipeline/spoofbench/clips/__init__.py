"""From a corpus's recordings to a benchmark's clips."""
