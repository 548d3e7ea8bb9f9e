"""Fetching a published file, or finding a copy of it, and proving that it is the right one."""
