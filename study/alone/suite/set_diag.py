import numpy as np
import subject

from impl.set_diag import after, before

_MATRICES, _DIAGONAL = np.ones((2048, 64, 64), np.float32), np.full((2048, 64), 2, np.float32)


class SetDiag:
    """This repository's set_diag step, on 32 MiB of matrices."""

    calls = 30

    def time_it(self) -> None:
        (after if subject.HEAD else before).set_diag(_MATRICES, _DIAGONAL, may_overwrite=True)
