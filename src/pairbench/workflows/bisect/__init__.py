"""`bisect`, which starts in command.py."""
