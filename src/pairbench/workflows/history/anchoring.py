"""`history`: each commit against an anchor, so that the machine's drift cancels."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.errors import NothingSelected
from pairbench.project.cache_keys import cache_key
from pairbench.records.anchored import Link
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Run, Side
from pairbench.records.settings import DEFAULT_THRESHOLD, Options
from pairbench.records.suite import Environment
from pairbench.render.wording.units import format_count
from pairbench.stats.history.chain import Chain, Ledger
from pairbench.store.history import HistoryStore
from pairbench.workflows.comparison.commits import (
    ComparisonRequest,
    Listing,
    Measurer,
    Unbuilt,
    only,
)
from pairbench.workflows.history.asv_export import export_commit
from pairbench.workflows.history.backlog import Backlog
from pairbench.workflows.history.entries import absent, described, entry_of

# In thresholds. Two neighbours' intervals then tell a step of about one threshold.
_PRECISION = 2 / 3
# How far down a series' list of anchors to go, as each try may cost a build.
_MOST_ANCHORS = 6
# A commit against itself only has to give a value, which the fewest rounds do.
_START_THRESHOLD = 0.5
# Seconds. A thinner share of --budget would buy poor intervals, so fewer commits get measured.
_LEAST_BUDGET = 30.0


class _Left(NamedTuple):
    """The cases that a comparison gave no entry."""

    need_another_anchor: list[Case]
    need_more_time: list[Case]


class Historian:
    """Measures what the store lacks, and adds to it after every comparison."""

    def __init__(
        self,
        backlog: Backlog,
        store: HistoryStore,
        ledger: Ledger,
        measurer: Measurer,
        progress: Progress,
    ) -> None:
        self._backlog = backlog
        self._store = store
        self._ledger = ledger
        self._measurer = measurer
        self._progress = progress
        self._config = cache_key(backlog.project.recipe)
        self._budget = backlog.options.budget or backlog.project.settings.budget
        #: Cases that are still to be measured, once for each commit.
        self._waiting = 0
        self._family = 1
        self._least_budget = _LEAST_BUDGET
        #: The commits that this call measured, or tried to.
        self.touched: set[str | None] = set()
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.elapsed = 0.0

    def run(self, listings: Sequence[Listing]) -> None:
        """Ctrl-C passes through, once what was measured is stored."""
        backlog = self._backlog
        # The anchor goes first, to tie it to what is stored already.
        commits = {side.commit: side for side in filter(None, [backlog.anchor, *backlog.commits])}
        work = [
            (c, listing, self._lacking(listing, c))
            for c in commits.values()
            for listing in listings
        ]
        work = [item for item in work if item[-1]]
        self._family = self._waiting = sum(len(cases) for *_, cases in work)
        for number, (commit, listing, cases) in enumerate(work, 1):
            if self._is_spent():
                self.notes.append("The budget ran out; call again to measure the rest.")
                return
            self._progress.message(f"[{number}/{len(work)}] {commit.label} {commit.subject or ''}")
            self.touched.add(commit.commit)
            self._measurer.expect(r for item in work[number:] for r in self._forecast(*item))
            self._measure_commit(listing, commit, cases)

    def mark_unbuilt(
        self, listing: Listing, commit: Side, cases: Sequence[Case], error: str
    ) -> None:
        self.errors.append(error)
        self.touched.add(commit.commit)
        env = listing.environment.name
        link = Link(env=env, commit=commit, anchor=commit, error=error, config=self._config)
        run = Run(kind="history", cases=[], base=commit, head=commit, errors=[error])
        self._keep(listing, link, run, cases)

    def is_known_unbuilt(self, environment: Environment, commit: Side) -> bool:
        mark = self._ledger.unbuilt(environment.name, commit)
        return mark is not None and mark.config == self._config and not self._backlog.retry

    def _lacking(self, listing: Listing, commit: Side) -> list[Case]:
        if self.is_known_unbuilt(listing.environment, commit):
            return []
        if self._backlog.retry:
            return [c for c in listing.cases if not self._chain(listing, c).level(commit)]
        return [c for c in listing.cases if commit.commit not in self._chain(listing, c).nodes]

    def _chain(self, listing: Listing, case: Case) -> Chain:
        return self._ledger.chain(listing.key(case))

    def _measure_commit(self, listing: Listing, commit: Side, cases: Sequence[Case]) -> None:
        tried: dict[str, set[str | None]] = defaultdict(set)
        while cases:
            again: list[Case] = []
            for anchor, group in self._by_anchor(listing, commit, cases, tried).items():
                try:
                    again += self._compare(listing, anchor, commit, group)
                except Unbuilt as error:
                    if error.commit.commit == commit.commit:
                        self._waiting -= len(cases)
                        self.mark_unbuilt(listing, commit, cases, str(error))
                        return
                    self._note(f"The anchor {anchor.label} no longer builds, and was replaced.")
                    again += group
            cases = again

    def _by_anchor(
        self,
        listing: Listing,
        commit: Side,
        cases: Sequence[Case],
        tried: dict[str, set[str | None]],
    ) -> dict[Side, list[Case]]:
        groups: dict[Side, list[Case]] = defaultdict(list)
        for case in cases:
            anchors = islice(
                self._chain(listing, case).anchors(self._backlog.anchor), _MOST_ANCHORS
            )
            anchor = next((a for a in anchors if a.commit not in tried[case.id]), commit)
            tried[case.id].add(anchor.commit)
            # A commit may be stored under several labels.
            groups[replace(anchor, label=str(anchor.commit)[:8])].append(case)
        return groups

    def _forecast(
        self, commit: Side, listing: Listing, cases: Sequence[Case]
    ) -> Iterator[ComparisonRequest]:
        """What `commit` needs if the anchors stay. A case that has none yet may soon get one."""
        for anchor, group in self._by_anchor(listing, commit, cases, defaultdict(set)).items():
            if anchor.commit != commit.commit:
                yield self._request(listing, anchor, commit, group)

    def _request(
        self, listing: Listing, anchor: Side, commit: Side, cases: list[Case]
    ) -> ComparisonRequest:
        return ComparisonRequest(
            kind="history",
            base=anchor,
            head=commit,
            environment=listing.environment,
            options=self._options(cases, alone=anchor.commit == commit.commit),
        )

    def _compare(
        self, listing: Listing, anchor: Side, commit: Side, cases: list[Case]
    ) -> list[Case]:
        """Measure and store, and return the cases that the anchor could not run."""
        if self._is_spent():
            return []
        if anchor.commit != commit.commit:
            count = format_count(len(cases), "case")
            self._progress.message(f"Measuring {count} against {anchor.label}")
        try:
            run = self._measurer.measure(self._request(listing, anchor, commit, cases))
        except NothingSelected:
            run = Run(kind="history", cases=[], base=anchor, head=commit)
        self.elapsed += run.elapsed
        again, thin = self._take(listing, run, cases)
        if run.state == "interrupted":
            raise KeyboardInterrupt
        self._waiting -= len(cases) - len(again) - len(thin)
        if thin and self._budget and run.budget and run.elapsed >= run.budget:
            self._least_budget = 2 * run.budget
            again += self._compare(listing, anchor, commit, thin)
        return again

    def _take(self, listing: Listing, run: Run, cases: list[Case]) -> _Left:
        alone = run.base.commit == run.head.commit
        found = {case.id: case for case in run.cases}
        entries, stored, again, thin = [], [], [], []
        for case in cases:
            # A module that does not load stands in for its cases, under its own name.
            within = listing.found[case.id].within if case.id in listing.found else ()
            result = next((found[name] for name in (case.id, *within) if name in found), None)
            version = listing.key(case).version
            entry = entry_of(result, version, run) if result else absent(case, version)
            if entry:
                entries.append(described(entry, case))
                stored.append(case)
            elif result and not alone and (result.failures or result.verdict == "new"):
                again.append(case)
            else:
                thin.append(case)
            if entry and alone and entry.drifts and self._chain(listing, case).latest:
                self._note(
                    f"No earlier commit could be measured against {run.head.label}, so some "
                    "series go on from their last level, and a change at that commit is not seen."
                )
        if entries:
            env = listing.environment.name
            link = Link(env=env, commit=run.head, anchor=run.base, entries=entries)
            self._keep(listing, link, replace(run, machine=dict(self._backlog.machine)), stored)
        return _Left(again, thin)

    def _keep(self, listing: Listing, link: Link, run: Run, cases: Sequence[Case]) -> None:
        backlog, link = self._backlog, self._store.named(link)
        self._ledger.add(link)
        # The export comes first: after a kill between the two, the commit is measured again.
        nodes = [(c, self._chain(listing, c).nodes.get(link.commit.commit)) for c in cases]
        export_commit(backlog.project, backlog.machine, listing, link.commit, nodes)
        self._store.add(link, run)

    def _options(self, cases: Sequence[Case], alone: bool) -> Options:
        options = self._backlog.options
        threshold = (
            options.threshold or self._backlog.project.settings.threshold or DEFAULT_THRESHOLD
        )
        options = replace(
            only(options, (case.id for case in cases)),
            comparisons=math.ceil(self._family / len(cases)),
            precision=options.precision or _PRECISION * threshold,
        )
        if self._budget is not None:
            left = self._budget - self.elapsed
            share = left * len(cases) / max(self._waiting, len(cases))
            options = replace(options, budget=min(left, max(share, self._least_budget)))
        return replace(options, threshold=_START_THRESHOLD, precision=None) if alone else options

    def _is_spent(self) -> bool:
        return self._budget is not None and self.elapsed >= self._budget

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
