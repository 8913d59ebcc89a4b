"""Samples under a profiler, for `explain`."""
