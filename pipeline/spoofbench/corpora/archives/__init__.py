"""Making an archive's members readable one by one, without writing a file for each."""
