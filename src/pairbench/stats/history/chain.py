"""Levels from comparisons: each commit hangs on an anchor, which may hang on an earlier one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from pairbench.records.anchored import Entry, Level, Link, SeriesKey, Shift
from pairbench.records.run import Side

# Fewer than a float has, so that a count comes back whole from its way through a logarithm.
_DIGITS = 13


def carry(anchor: Level, shift: Shift) -> Level:
    """The level of a commit that is `shift` from its anchor.

    The reaches of t intervals are added in quadrature, each with its own degrees of freedom. The
    sum then holds at least as often as its parts do (Banerjee, 1960), however few the rounds.
    """
    if shift.by_difference:
        inherited = anchor.absolute + abs(anchor.value) * math.expm1(anchor.relative)
        value = _rounded(anchor.value + shift.center)
        return Level(value=value, absolute=math.hypot(inherited, shift.reach))
    ratio = math.exp(shift.center)
    return Level(
        value=_rounded(anchor.value * ratio),
        relative=math.hypot(anchor.relative, shift.reach),
        absolute=anchor.absolute * ratio,
    )


def interval(level: Level, share: float = 1.0) -> tuple[float, float]:
    """The 99% interval, or one that has `share` of its reach."""
    low, high = sorted(level.value * math.exp(way * share * level.relative) for way in (-1, 1))
    return low - share * level.absolute, high + share * level.absolute


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


@dataclass(frozen=True, slots=True)
class Node:
    """One series at one commit."""

    entry: Entry
    link: Link
    #: None where the case failed or was skipped.
    level: Level | None


@dataclass
class Chain:
    """One series, by commit, in the order in which the commits were measured."""

    nodes: dict[str | None, Node] = field(default_factory=dict)
    #: The last that was measured and got a level.
    latest: Node | None = None
    #: By base and head, each comparison that was measured. None where a check was tried in vain.
    direct: dict[tuple[str | None, str | None], Shift | None] = field(default_factory=dict)

    def level(self, commit: Side) -> Level | None:
        node = self.nodes.get(commit.commit)
        return node.level if node else None

    def anchors(self, preferred: Side | None) -> Iterator[Side]:
        """The commits to measure against, best first: few links keep the intervals narrow."""
        if preferred and self.level(preferred):
            yield preferred
        if self.latest:
            yield self.latest.link.anchor
        yield from (node.link.commit for node in reversed(self.nodes.values()) if node.level)

    def add(self, link: Link, entry: Entry) -> None:
        """A level never moves, as others may hang on it."""
        if link.check or (entry.shift and not entry.untouched):
            self.direct[link.anchor.commit, link.commit.commit] = entry.shift
        if link.check or self.level(link.commit):
            return
        node = Node(entry, link, self._place(link, entry))
        self.nodes.pop(link.commit.commit, None)
        self.nodes[link.commit.commit] = node
        if node.level and not entry.untouched:
            self.latest = node

    def _place(self, link: Link, entry: Entry) -> Level | None:
        if entry.value is None:
            return None
        if entry.shift and (anchor := self.level(link.anchor)):
            return carry(anchor, entry.shift)
        if entry.drifts and self.latest:
            # Nothing ties it to the rest. Its own value would show the machine's drift as a step.
            return self.latest.level
        return Level(value=entry.value)


class Ledger:
    """All that the links of one machine say."""

    def __init__(self) -> None:
        self._chains: dict[SeriesKey, Chain] = {}
        self._unbuilt: dict[tuple[str, str | None], Link] = {}
        self.commits: set[str] = set()

    def add(self, link: Link) -> None:
        """Links must come in the order in which they were measured."""
        self.commits.add(link.commit.commit or "")
        if link.error is None and not link.check:
            self._unbuilt.pop((link.env, link.commit.commit), None)
        elif link.error is not None:
            self._unbuilt[link.env, link.commit.commit] = link
        for entry in link.entries:
            self.chain(SeriesKey(link.env, entry.id, entry.version)).add(link, entry)

    def chain(self, key: SeriesKey) -> Chain:
        if key not in self._chains:
            self._chains[key] = Chain()
        return self._chains[key]

    def unbuilt(self, env: str, commit: Side) -> Link | None:
        """The mark of a commit whose last build failed."""
        return self._unbuilt.get((env, commit.commit))
