"""Reading and writing asv's results."""
