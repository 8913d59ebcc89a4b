"""The former home of `read_history`."""

from pairbench.workflows.changes.reading import read_history

__all__ = ["read_history"]
