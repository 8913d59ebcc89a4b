"""What the studies of verdicts share: trials, the tools that run them, records and tables."""
