"""The timelines in the history's own store."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pairbench.records.anchored import Entry, SeriesKey, Shift
from pairbench.records.changes import Commit
from pairbench.records.history import History, MethodMark, Series, Timeline, paired_name
from pairbench.stats.history.chain import Ledger, Node, interval
from pairbench.store.asv.archive import Description, described_cases
from pairbench.store.history import HistoryStore


class PairedResults:
    """All that `pairbench history` has stored for one machine."""

    def __init__(self, folder: Path, machine: str) -> None:
        self._folder, self._machine = folder, machine
        self._store = HistoryStore(folder, machine)
        self._links = list(self._store.links())
        sides = (link.commit for link in self._links)
        self.commits = [Commit(hash=side.commit or "", date=side.date) for side in sides]

    def add_to(self, history: History) -> None:
        """`history` already has the commits."""
        ledger = Ledger()
        # By environment, case and commit. Of two versions of a benchmark, the later one counts.
        nodes: dict[str, dict[str, dict[str, Node]]] = defaultdict(lambda: defaultdict(dict))
        hashes = defaultdict(set)
        for link in self._links:
            ledger.add(link)
            if link.check:
                continue
            commit = link.commit.commit or ""
            hashes[link.env].add(commit)
            for entry in link.entries:
                chain = ledger.chain(SeriesKey(link.env, entry.id, entry.version))
                nodes[link.env][entry.id][commit] = chain.nodes[commit]

        measured = (self._store.run_of(link) for link in self._links[::-1] if link.entries)
        if run := next(measured, None):
            history.machines.setdefault(self._machine, run.machine)
            history.benchmarks = run.benchmarks | history.benchmarks
        for env, cases in nodes.items():
            order = {c.hash: i for i, c in enumerate(history.commits) if c.hash in hashes[env]}
            series = (self._series(own, list(order), ledger) for own in cases.values())
            timeline = Timeline(
                machine=self._machine,
                env=paired_name(env),
                paired=True,
                commits=np.array(list(order.values()), dtype=np.intp),
                params=[{}] * len(order),
                series=sorted(series, key=lambda each: each.name),
            )
            history.timelines.append(timeline)

    def _series(self, own: dict[str, Node], commits: list[str], ledger: Ledger) -> Series:
        nodes = [own.get(commit) for commit in commits]
        entries = {at: node.entry for at, node in enumerate(nodes) if node}
        levels = {at: node.level for at, node in enumerate(nodes) if node and node.level}
        values, low, high = np.full((3, len(nodes)), np.nan)
        for at, level in levels.items():
            values[at], (low[at], high[at]) = level.value, interval(level)
        versions = [(at, entries[at].version) for at in levels if entries[at].version]
        return Series(
            **self._describe(entries[max(entries)])._asdict(),
            values=values,
            low=low,
            high=high,
            failed=np.array([bool(node and node.entry.state == "failed") for node in nodes]),
            marks=[
                MethodMark(position=at, cause="version", old=str(old), new=str(new))
                for (_, old), (at, new) in pairwise(versions)
                if old != new
            ],
            # A commit that was measured later may have come between a value and its source.
            carried=[
                at
                for before, at in pairwise(levels)
                if entries[at].untouched and levels[at].value == levels[before].value
            ],
            direct=_direct(own, commits, ledger),
        )

    def _describe(self, entry: Entry) -> Description:
        own = Description(entry.id, entry.name or entry.id, entry.params, entry.unit, entry.type)
        return own if entry.name else self._in_asvs_index.get(entry.id, own)

    @cached_property
    def _in_asvs_index(self) -> dict[str, Description]:
        return described_cases(self._folder)


def _direct(
    own: dict[str, Node], commits: list[str], ledger: Ledger
) -> dict[tuple[int, int], Shift]:
    """The comparisons of one case, by the positions of their two commits, the older first."""
    positions: dict[str | None, int] = {commit: at for at, commit in enumerate(commits)}
    found = {}
    for key in {
        SeriesKey(node.link.env, node.entry.id, node.entry.version) for node in own.values()
    }:
        for (base, head), shift in ledger.chain(key).direct.items():
            if (
                shift
                and base in positions
                and head in own
                and own[head].entry.version == key.version
            ):
                old, new = sorted((positions[base], positions[head]))
                backwards = positions[base] == new
                found[old, new] = replace(shift, center=-shift.center) if backwards else shift
    return found
