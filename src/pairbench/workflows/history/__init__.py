"""`history`, which starts in command.py."""
