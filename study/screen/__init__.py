"""The screen's rule, replayed on recorded rounds of real suites."""
