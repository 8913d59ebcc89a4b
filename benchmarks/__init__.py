"""A plain asv suite for the pairs in impl/, one module per optimization."""
