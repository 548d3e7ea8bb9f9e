"""Scores made elsewhere: one file per condition, or one file for a whole export."""
