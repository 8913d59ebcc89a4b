"""What the records say about each target. Nothing here reads or writes a file."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from study.evidence.listing import Change
from study.evidence.plan import trials_of
from study.trials.figures import Share, share, where
from study.trials.records import Outcome, Result, Trial

#: How far a gate's ratio may be from the long run's. It was set before any measurement.
TOLERANCE = 0.02
_OPPOSITE = {"better": "worse", "worse": "better"}


def failed(runs: Sequence[Result]) -> Share:
    """The clean runs that would have blocked a merge."""
    return share(
        run.broke or any(each.verdict in ("worse", "failed") for each in run.cases.values())
        for run in runs
    )


class Tried(NamedTuple):
    """The cases of a change's two gates and of its long run."""

    change: Change
    forward: Mapping[str, Outcome]
    reversed: Mapping[str, Outcome]
    alone: Mapping[str, Outcome]

    @property
    def confirmed(self) -> list[str]:
        """The covered cases that moved, alone, as the authors said."""
        covered = filter(self.change.covers, self.alone)
        return [case for case in covered if self.alone[case].verdict == self.change.direction]

    @property
    def found(self) -> tuple[bool, bool]:
        """Forward and reversed. A verdict counts only on a case that the long run confirms."""
        return self.seen_in(self.confirmed)

    @property
    def as_stated(self) -> bool:
        """Whether both gates agree with the authors, whatever the long run says."""
        return all(self.seen_in(list(filter(self.change.covers, self.forward))))

    def seen_in(self, cases: list[str]) -> tuple[bool, bool]:
        def says(gate: Mapping[str, Outcome], verdict: str) -> bool:
            return any(gate[case].verdict == verdict for case in cases if case in gate)

        stated = self.change.direction
        return says(self.forward, stated), says(self.reversed, _OPPOSITE[stated])

    @property
    def lead(self) -> str | None:
        """The covered case that moved furthest, alone, in the stated direction."""
        furthest = min if self.change.direction == "better" else max
        cases = self.confirmed or list(filter(self.change.covers, self.alone))
        return furthest(cases, key=lambda case: self.alone[case].ratio or 1, default=None)


def tried(changes: Sequence[Change], results: Sequence[Result]) -> list[Tried]:
    """Those with all three runs. A gate that broke found nothing, whatever came later."""
    first: dict[Trial, Result] = {}
    for result in results:
        if not (result.broke and result.trial.tool == "alone"):
            first.setdefault(result.trial, result)
    return [
        Tried(change, *(first[trial].cases for trial in trials))
        for change in changes
        for trials in [trials_of(change)]
        if all(trial in first for trial in trials)
    ]


class Pair(NamedTuple):
    """One case in one gate, and in the long run turned the same way."""

    changed: bool
    gate: float
    gate_interval: tuple[float, float] | None
    alone: float
    alone_interval: tuple[float, float]

    @property
    def difference(self) -> float:
        return self.gate / self.alone - 1

    @property
    def close(self) -> bool:
        return abs(self.difference) <= TOLERANCE

    @property
    def agrees(self) -> bool:
        low, high = self.alone_interval
        return self.close or low <= self.gate <= high

    @property
    def holds_truth(self) -> bool:
        """The other reading of "inside the interval", which does not reward a noisy long run."""
        low, high = self.gate_interval or (self.gate, self.gate)
        return self.close or low <= self.alone <= high


def pairs(changes: Sequence[Tried]) -> Iterator[Pair]:
    for each in changes:
        for case, truth in each.alone.items():
            assert truth.ratio
            assert truth.interval
            low, high = truth.interval
            for gate, ratio, interval in (
                (each.forward, truth.ratio, (low, high)),
                (each.reversed, 1 / truth.ratio, (1 / high, 1 / low)),
            ):
                if (said := gate.get(case)) and said.ratio:
                    yield Pair(truth.verdict != "same", said.ratio, said.interval, ratio, interval)


def asv_seconds(results: Sequence[Result], suite: str, installs: bool = False) -> float | None:
    runs = [run for run in where(results, suite=suite, part="yardstick") if not run.broke]
    return fmean(run.seconds + installs * run.installing for run in runs) if runs else None


def over_asv(results: Sequence[Result], gates: Sequence[Result], installs: bool) -> float | None:
    """The time of these gates over what asv takes for the same commits.

    It is a ratio of sums and not a median, since a few dear commits decide what CI costs.
    """
    timed = [
        (gate.seconds, theirs)
        for gate in gates
        if not gate.broke and (theirs := asv_seconds(results, gate.trial.suite, installs))
    ]
    return sum(ours for ours, _ in timed) / sum(theirs for _, theirs in timed) if timed else None
