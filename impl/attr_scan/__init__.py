"""The encapsulator, which moves groups of nodes into functions, and its lookup of their attrs."""

from impl.attr_scan.after import encapsulate, get_labels

__all__ = ["encapsulate", "get_labels"]
