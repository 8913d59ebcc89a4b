"""Finding where series change level, and which of those changes the machine made.

Values are logarithms wherever a case's values are positive, so a size is a log ratio.
"""
