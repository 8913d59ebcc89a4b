"""`history`: each commit against an anchor, so that the machine's drift cancels."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.errors import NothingSelected
from pairbench.records.anchored import Entry, Link
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Run, Side
from pairbench.records.settings import DEFAULT_THRESHOLD, Options
from pairbench.render.wording.units import format_count
from pairbench.workflows.comparison.commits import (
    ComparisonRequest,
    Listing,
    Measurer,
    Unbuilt,
    only,
)
from pairbench.workflows.history.backlog import Backlog, Check, Due
from pairbench.workflows.history.entries import absent, carried, described, entry_of, unchecked
from pairbench.workflows.history.recording import Recorder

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
        self, backlog: Backlog, recorder: Recorder, measurer: Measurer, progress: Progress
    ) -> None:
        self._backlog = backlog
        self._recorder = recorder
        self._chain = recorder.chain
        self._measurer = measurer
        self._progress = progress
        self._budget = backlog.options.budget or backlog.project.settings.budget
        #: Cases that are still to be measured, once for each commit.
        self._waiting = 0
        self._family = 1
        self._least_budget = _LEAST_BUDGET
        self.notes: list[str] = []
        self.elapsed = 0.0

    def due(self, listings: Sequence[Listing]) -> list[Due]:
        """All that the range lacks. The anchor goes first, to tie it to what is stored already."""
        backlog = self._backlog
        previous = {new.commit: old for old, new in pairwise(backlog.commits)}
        commits = {side.commit: side for side in filter(None, [backlog.anchor, *backlog.commits])}
        return [
            Due(commit, listing, cases, previous.get(commit.commit))
            for commit in commits.values()
            for listing in listings
            if (cases := self._recorder.lacking(listing, commit, listing.cases))
        ]

    def run(self, work: Sequence[Due]) -> bool:
        """Whether the budget sufficed. Ctrl-C passes through, once what was measured is stored."""
        self._family = self._waiting = sum(len(due.cases) for due in work)
        for number, (commit, listing, cases, previous) in enumerate(work, 1):
            if not self._has_time():
                return False
            self._progress.message(f"[{number}/{len(work)}] {commit.label} {commit.subject or ''}")
            self._recorder.tried.add(commit.commit)
            if not self._backlog.options.affected:
                self._measurer.expect(r for due in work[number:] for r in self._forecast(due))
            elif previous:
                cases = self._carry_over(listing, previous, commit, cases)
            self._measure_commit(listing, commit, cases)
        return True

    def confirm(self, work: Sequence[Check]) -> None:
        """Compare the two commits of each step directly, as far as the budget goes."""
        self._family = self._waiting = sum(len(check.cases) for check in work)
        for number, (old, new, listing, cases) in enumerate(work, 1):
            if not self._has_time():
                return
            self._progress.message(f"Confirming {new.label} against {old.label}")
            self._measurer.expect(
                self._request(c.listing, c.old, c.new, c.cases) for c in work[number:]
            )
            try:
                run = self._measurer.measure(self._request(listing, old, new, cases))
            except (Unbuilt, NothingSelected) as error:
                run = Run(kind="history", cases=[], base=old, head=new, errors=[str(error)])
            self.elapsed += run.elapsed
            self._waiting -= len(cases)
            if entries := list(self._checked(listing, run, cases)):
                env = listing.environment.name
                link = Link(env=env, commit=new, anchor=old, entries=entries, check=True)
                self._recorder.keep(listing, link, run, cases)
            if run.state == "interrupted":
                raise KeyboardInterrupt

    def _checked(self, listing: Listing, run: Run, cases: Sequence[Case]) -> Iterator[Entry]:
        """A case that only ran out of time gets no entry, so that the next call takes it up."""
        found = {case.id: case for case in run.cases}
        for case in cases:
            result, version = found.get(case.id), listing.key(case).version
            entry = entry_of(result, version, run) if result else None
            if entry and entry.shift:
                yield described(entry, case)
            elif entry or not result or result.failures or result.verdict == "new":
                self._note(
                    f"{run.head.label} could not be compared with {run.base.label}, so a step "
                    "between them stays unsure. --retry tries again."
                )
                yield unchecked(case, version, result.reason if result else None)

    def _carry_over(
        self, listing: Listing, previous: Side, commit: Side, cases: list[Case]
    ) -> list[Case]:
        """Store the previous level of the cases that `commit` cannot reach. Returns the others."""
        levels = {c.id: level for c in cases if (level := self._chain(listing, c).level(previous))}
        if not levels:
            return cases
        request = ComparisonRequest(
            kind="history",
            base=previous,
            head=commit,
            environment=listing.environment,
            options=only(self._backlog.options, levels),
        )
        try:
            run = self._measurer.untouched(request)
        except (Unbuilt, NothingSelected):
            return cases
        self.elapsed += run.elapsed
        untouched = levels.keys() & {case.id for case in run.cases}
        if spared := [case for case in cases if case.id in untouched]:
            entries = [carried(c, listing.key(c).version, levels[c.id]) for c in spared]
            link = Link(env=spared[0].env, commit=commit, anchor=previous, entries=entries)
            self._recorder.keep(listing, link, run, spared)
            self._waiting -= len(spared)
        return [case for case in cases if case.id not in untouched]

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
                        self._recorder.mark_unbuilt(listing, commit, cases, str(error))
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

    def _forecast(self, due: Due) -> Iterator[ComparisonRequest]:
        """What it needs if the anchors stay. A case that has none yet may soon get one."""
        commit, listing, cases, _ = due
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
            self._recorder.keep(listing, link, run, stored)
        return _Left(again, thin)

    def _options(self, cases: Sequence[Case], alone: bool) -> Options:
        options = self._backlog.options
        threshold = (
            options.threshold or self._backlog.project.settings.threshold or DEFAULT_THRESHOLD
        )
        options = replace(
            only(options, (case.id for case in cases)),
            affected=False,
            comparisons=math.ceil(self._family / len(cases)),
            precision=options.precision or _PRECISION * threshold,
        )
        if self._budget is not None:
            left = self._budget - self.elapsed
            share = left * len(cases) / max(self._waiting, len(cases))
            options = replace(options, budget=min(left, max(share, self._least_budget)))
        return replace(options, threshold=_START_THRESHOLD, precision=None) if alone else options

    def _has_time(self) -> bool:
        if self._is_spent():
            self._note("The budget ran out; call again to measure the rest.")
        return not self._is_spent()

    def _is_spent(self) -> bool:
        return self._budget is not None and self.elapsed >= self._budget

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
