"""The ruptures library, as a stand-in for our search of one series."""

import math

from pairbench.records.history import Floats
from pairbench.stats.steps.scatter import noise_scale

#: For values in deviations of their noise, and times the log of their count. Of nine pairs, this
#: had the best F1 on the results of django and rich.
_GAMMA, _PENALTY = 0.3, 0.75


def ruptures_cuts(values: Floats) -> list[int]:
    """PELT with a Gaussian kernel, which bounds the say of an outlier and runs in C."""
    import ruptures

    search = ruptures.KernelCPD(kernel="rbf", min_size=2, params={"gamma": _GAMMA})
    search.fit(values / noise_scale(values))
    return [int(cut) for cut in search.predict(pen=_PENALTY * math.log(len(values)))[:-1]]
