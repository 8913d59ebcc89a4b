"""Run files and pyperf files."""
