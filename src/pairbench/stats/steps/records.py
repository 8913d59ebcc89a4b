"""What the parts of the step search hand each other, and the constants that they share."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from types import MappingProxyType
from typing import Literal, NamedTuple

from msgspec import Struct

from pairbench.records.history import Floats

#: The level of every interval and range, and its two-sided normal quantile.
CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
#: The same quantile of the 99% intervals that results store.
STORED_Z = NormalDist().inv_cdf(0.995)
#: The share of unchanged series that may show a step: one false report in a suite of 250 cases.
ALPHA = 0.004
#: In standard deviations: the usual line between noise and what is not.
FAR = 3.0
#: A level that comes and goes within fewer results cannot be told from a busy machine.
LASTING = 3
#: A case has stayed put if it made less than this share of a jump. It is the share that may be left
#: of a step that was undone.
STILL = 0.25
#: The results on one side of a commit that a reader's eye takes in.
NEARBY = 10
#: Keeps the noise of a constant series, and other divisors, above zero.
TINY = 1e-9


#: All the noise that was taken out of a case beyond the typical case's, with its sign, for each
#: position at which it counts: where a crowd moves, its cases cannot vouch for each other.
Strays = Mapping[int, Floats]


class Track(NamedTuple):
    """One series, with a value or NaN for each position."""

    values: Floats
    #: Positions from which values may not be compared with the earlier ones.
    breaks: Sequence[int] = ()
    #: Each value's standard error, where it was measured against an anchor.
    errors: Floats | None = None
    #: It is no timing, so values that have always repeated exactly have no outliers.
    countable: bool = False
    strays: Strays = MappingProxyType({})


class Cuts(NamedTuple):
    """The positions at which a new level starts, in order."""

    every: list[int]
    #: Those that are so far beyond the noise that they lie at one commit, even amid a drift.
    sharp: list[int]
    #: The last of those, if too few results follow to confirm them.
    unsure: Sequence[int] = ()


class Size(NamedTuple):
    """A new level minus the old, with its interval."""

    estimate: float
    low: float
    high: float

    @property
    def error(self) -> float:
        return (self.high - self.low) / (2 * Z)


def around(estimate: float, half_width: float) -> Size:
    return Size(estimate, estimate - half_width, estimate + half_width)


class Step(Struct, frozen=True, kw_only=True):
    """A move to a new level, by positions in its series."""

    #: The likeliest first position at the new level, or where a drift starts.
    position: int
    #: The last position surely at the old level, and the first surely at the new.
    last_old: int
    first_new: int
    before: float
    size: Size
    shape: Literal["step", "drift"] = "step"
    #: False where only the newest values show it, or where it awaits a direct comparison.
    confirmed: bool = True
    #: Most cases moved here.
    suite_wide: bool = False
    #: Its size in the values as stored, where the runner's noise hides it there.
    stored: float | None = None

    @property
    def after(self) -> float:
        return self.before + self.size.estimate

    @property
    def end(self) -> int:
        """The likeliest position from which the move is complete."""
        return self.first_new if self.shape == "drift" else self.position
