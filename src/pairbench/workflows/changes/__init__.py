"""`changes`: the steps in stored results. It starts in folders.py."""
