"""Noting what a process runs and reads, to tell which changes can reach its case."""
