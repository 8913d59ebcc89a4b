"""What the parts of the step search hand each other."""

from typing import Literal, NamedTuple

from msgspec import Struct

from pairbench.records.history import Floats

#: The level of every interval and range, and its two-sided normal quantile.
CONFIDENCE = 0.95
Z = 1.96


class Stretch(NamedTuple):
    """Consecutive values of one series that may be compared with each other. None is NaN."""

    values: Floats
    #: Each value's standard error, where it can be trusted.
    errors: Floats | None = None


class Size(NamedTuple):
    """A new level minus the old, with its interval."""

    estimate: float
    low: float
    high: float

    @property
    def error(self) -> float:
        return (self.high - self.low) / (2 * Z)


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
    #: False where only the newest value shows it, which may be an outlier.
    confirmed: bool = True
    #: Most cases moved here.
    suite_wide: bool = False
    #: Its size in the values as stored, where the runner's noise hides it there.
    stored: float | None = None

    @property
    def after(self) -> float:
        return self.before + self.size.estimate
