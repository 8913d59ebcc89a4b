"""Taking the samples of an open case."""
