"""pairbench on pytest and pyperf suites, beside those suites' own tools."""
