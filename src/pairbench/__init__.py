"""Performance regression verdicts for asv suites, on noisy machines."""
