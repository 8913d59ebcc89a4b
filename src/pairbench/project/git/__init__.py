"""Revisions, ranges, checkouts and the working tree."""
