"""Choosing, from a project's ordinary tests, the few that are timed."""
