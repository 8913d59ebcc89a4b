"""Grappler's constant folding, and its extension to Merge nodes."""

from impl.merge_folding.after import fold_constants

__all__ = ["fold_constants"]
