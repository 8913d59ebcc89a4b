"""The interactive page. Python prepares its data, and the scripts in assets/ draw it."""
