"""`changes`: the steps in stored results."""
