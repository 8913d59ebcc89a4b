"""`report`, which starts in command.py."""
