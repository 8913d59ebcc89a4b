"""From rounds to a verdict."""
