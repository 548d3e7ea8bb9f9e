"""Deciding which jobs are due, packing them into processes, and running them."""
