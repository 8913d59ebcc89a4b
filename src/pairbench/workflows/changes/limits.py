"""What asv's `regressions_thresholds` and `regressions_first_commits` leave out of a report."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")

#: asv takes a threshold of zero, which would read as none here.
_ANY_SIZE = 1e-9


class Limits(NamedTuple):
    """As in asv, a pattern must match at the start of `ID@BRANCH`, and the strictest one holds."""

    thresholds: Mapping[str, float] = {}
    #: The commits whose changes are left out, or None for all.
    past: Mapping[str, Container[str] | None] = {}
    branches: Sequence[str] = ()

    def threshold(self, case: str) -> float | None:
        found = list(self._matching(self.thresholds, case))
        return max(_ANY_SIZE, *found) if found else None

    def leaves_out(self, case: str, commit: str) -> bool:
        return any(past is None or commit in past for past in self._matching(self.past, case))

    def _matching(self, patterns: Mapping[str, T], case: str) -> Iterator[T]:
        names = [case, *(f"{case}@{branch}" for branch in self.branches)]
        return (v for pattern, v in patterns.items() if any(re.match(pattern, n) for n in names))
