"""Spliced clips: hybrids of several classes, and same-class controls."""
