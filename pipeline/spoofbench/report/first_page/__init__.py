"""The first page: the main findings, in plain sentences made from the figures."""
