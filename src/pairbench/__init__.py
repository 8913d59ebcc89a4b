"""Performance regression verdicts for asv suites, on noisy machines."""

__version__ = "0.1.0"
