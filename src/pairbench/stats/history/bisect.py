"""The search for the commits behind one case's change. It asks for rounds, and measures nothing.

Halves are followed on their estimates alone, which takes few rounds. Only what the stopping rule
has confirmed is reported, so a wrong turn costs time and never names an innocent commit.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from pairbench.records.run import Round, Rule
from pairbench.stats.verdict.estimate import Estimate, estimate
from pairbench.stats.verdict.evidence import Evidence, has_ratio, weigh
from pairbench.stats.verdict.rule import Decision, decide

# Each pass measures the spans that it meets once more.
_PASSES = 3
# The least part of the whole change that a commit is named for. It is kept between half the
# threshold, below which unrelated code moves a case, and the threshold.
_LEAST_SHARE = 1 / 3


class Span(NamedTuple):
    """Two positions in the line of commits, older first."""

    old: int
    new: int


class Unusable(NamedTuple):
    """A commit that does not build, or at which the case gives no value."""

    position: int


class Untouched(NamedTuple):
    """Nothing that differs between a span's ends can reach the case."""


class ConfirmedSpan(NamedTuple):
    """A confirmed change."""

    span: Span
    #: Of the log ratio, or of the difference in the case's unit.
    estimate: Estimate
    by_difference: bool
    evidence: Sequence[Evidence]
    #: Why it ends here: at one commit, at unusable ones, at no single commit, or for want of time.
    kind: Literal["commit", "blocked", "spread", "stopped"]


#: No rounds at all means that there will be no more.
Answer: TypeAlias = Sequence[Round] | Unusable | Untouched
Steps: TypeAlias = Generator[Span, Answer, list[ConfirmedSpan]]


class _Detour(Exception):
    """A commit turned out to be unusable."""


class Search:
    """`ends` are the rounds of the first commit against the last, and `count` is of commits."""

    def __init__(self, ends: Sequence[Round], count: int, threshold: float, rule: Rule) -> None:
        self._whole = Span(0, count - 1)
        self._rule = rule
        self._rounds: dict[Span, list[Round]] = defaultdict(list, {self._whole: list(ends)})
        self._asked: dict[Span, int] = defaultdict(int, {self._whole: 1})
        self._untouched: set[Span] = set()
        self._pass = 1
        self._stopped = False
        self._by_difference = not all(map(has_ratio, ends))
        self.unusable: set[int] = set()
        evidence = self._evidence(self._whole)
        self._scale = max(max(abs(each.base), abs(each.head)) for each in evidence) or 1.0
        decision = decide(evidence, threshold, Rule(), self._by_difference)
        whole, self._intermittent = decision.estimate, decision.intermittent
        self._sign = math.copysign(1, whole.center)
        self._total = self._size(self._whole, whole)
        bound = math.log1p(threshold)
        self._floor = min(max(_LEAST_SHARE * self._total, bound / 2), bound)

    def steps(self) -> Steps:
        """Yields the spans to measure once more, and returns the findings, oldest first."""
        while True:
            found = yield from self._within(self._whole, self._total)
            complete = all(f.kind != "spread" for f in found) and self._rest(found) < self._floor
            if complete or self._stopped or self._pass == _PASSES:
                return (yield from self._joined(found))
            self._pass += 1
            yield from self._measure(self._whole)
            self._total = self._shift(self._whole)

    def unexplained(self, found: Sequence[ConfirmedSpan]) -> bool:
        """Whether the findings surely add up to less than the whole change."""
        whole = self._decide(self._whole).estimate
        parts = [(self._whole, whole), *((each.span, each.estimate) for each in found)]
        reach = math.hypot(*(part.reach / self._unit(span) for span, part in parts))
        return self._rest(found) > max(reach, self._floor)

    def _rest(self, found: Sequence[ConfirmedSpan]) -> float:
        return self._total - sum(self._size(each.span, each.estimate) for each in found)

    def _within(self, span: Span, size: float) -> Steps:
        """`size` is what the span is thought to hold."""
        while (middle := self._middle(span)) is not None:
            try:
                halves = yield from self._halves(span, middle, size)
            except _Detour:
                if self.unusable & set(span):
                    return []
                continue
            found = []
            for half, share in halves.items():
                found += yield from self._within(half, share)
            if found:
                return found
            break
        return (yield from self._confirm(span))

    def _middle(self, span: Span) -> int | None:
        usable = [i for i in range(span.old + 1, span.new) if i not in self.unusable]
        # Commits that do not build come in runs, which the middle of the rest steps out of faster.
        return usable[len(usable) // 2] if usable else None

    def _halves(
        self, span: Span, middle: int, size: float
    ) -> Generator[Span, Answer, dict[Span, float]]:
        """The halves that seem to hold a change. The second is measured only if it is in doubt."""
        first, second = Span(span.old, middle), Span(middle, span.new)
        if not (yield from self._measure(first, strict=True)):
            return {}
        shares = {first: self._shift(first)}
        rest = shares[second] = size - shares[first]
        plain = rest < self._floor if shares[first] >= self._floor else rest > 2 * self._floor
        if (not plain or self._pass > 1) and (yield from self._measure(second, strict=True)):
            shares[second] = self._shift(second)
        return {half: share for half, share in shares.items() if share >= self._floor}

    def _confirm(self, span: Span) -> Steps:
        if span == self._whole:
            return [self._finding(span, self._decide(span))]
        for wanted in range(self._pass, _PASSES + 1):
            if not (yield from self._measure(span, wanted)) or span in self._untouched:
                return []
            # A range that the search was stopped in blames no commit, and can get no more rounds.
            lenient = self._stopped and self._middle(span) is not None
            decision = self._decide(span, Rule() if lenient else None)
            if decision.finding == ("higher" if self._sign > 0 else "lower"):
                return [self._finding(span, decision)]
            if self._shift(span) < self._floor:
                break
        return []

    def _joined(self, found: list[ConfirmedSpan]) -> Steps:
        """A drift comes out in pieces, which are one change."""
        spread = [each for each in found if each.kind == "spread"]
        if len(spread) < 2:
            return found
        span = Span(spread[0].span.old, spread[-1].span.new)
        inside = [each for each in found if span.old <= each.span.old < span.new]
        if len(inside) > len(spread) or not (whole := (yield from self._confirm(span))):
            return found
        return sorted([*(each for each in found if each not in inside), *whole])

    def _measure(
        self, span: Span, times: int | None = None, strict: bool = False
    ) -> Generator[Span, Answer, bool]:
        """Measure until it was done `times` in all, and say whether there is anything to go by."""
        while self._asked[span] < (times or self._pass) and not self._stopped:
            answer = yield span
            if isinstance(answer, Untouched):
                self._untouched.add(span)
                self._asked[span] = _PASSES
                break
            if isinstance(answer, Unusable):
                self.unusable.add(answer.position)
                if strict:
                    raise _Detour
                break
            self._asked[span] += 1
            self._rounds[span] += answer
            self._stopped = not answer
        return bool(self._rounds[span]) or span in self._untouched

    def _finding(self, span: Span, decision: Decision) -> ConfirmedSpan:
        kind: Literal["commit", "blocked", "spread", "stopped"] = "commit"
        if self._middle(span) is not None:
            kind = "stopped" if self._stopped else "spread"
        elif span.new - span.old > 1:
            kind = "blocked"
        by_difference = self._is_by_difference(span)
        found = ConfirmedSpan(span, decision.estimate, by_difference, self._evidence(span), kind)
        return found._replace(span=self._trimmed(span)) if kind == "stopped" else found

    def _trimmed(self, span: Span) -> Span:
        """Less the first halves that surely hold no change. One commit alone is never implied."""
        measured = {each for each, rounds in self._rounds.items() if rounds}
        for first in sorted(measured | self._untouched):
            clear = first.old == span.old and (
                first in self._untouched or self._decide(first, Rule()).finding == "same"
            )
            if clear and first.new < span.new - 1:
                span = Span(first.new, span.new)
        return span

    def _is_by_difference(self, span: Span) -> bool:
        return self._by_difference or not all(map(has_ratio, self._rounds[span]))

    def _evidence(self, span: Span) -> list[Evidence]:
        by_difference = self._is_by_difference(span)
        return [weigh(round_, by_difference) for round_ in self._rounds[span]]

    def _decide(self, span: Span, rule: Rule | None = None) -> Decision:
        evidence, threshold = self._evidence(span), math.expm1(self._floor)
        return decide(evidence, threshold, rule or self._rule, self._is_by_difference(span))

    def _shift(self, span: Span) -> float:
        if span in self._untouched:
            return 0.0
        if self._intermittent:
            totals = [each.total for each in self._evidence(span)]
            return self._size(span, estimate(totals, self._rule.confidence))
        return self._size(span, self._decide(span).estimate)

    def _size(self, span: Span, part: Estimate) -> float:
        """Relative, and positive in the direction of the whole change."""
        return self._sign * part.center / self._unit(span)

    def _unit(self, span: Span) -> float:
        return self._scale if self._is_by_difference(span) else 1.0
