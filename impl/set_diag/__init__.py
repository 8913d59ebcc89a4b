"""MatrixSetDiag: replace the main diagonal of every matrix in a batch."""

from impl.set_diag.after import set_diag

__all__ = ["set_diag"]
