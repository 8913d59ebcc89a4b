"""What is stored for one call's cases, and adding to it."""

from collections.abc import Sequence

from msgspec.structs import replace

from pairbench.project.cache_keys import cache_key
from pairbench.records.anchored import Link
from pairbench.records.run import Case, Run, Side
from pairbench.records.suite import Environment
from pairbench.stats.history.chain import Chain, Ledger
from pairbench.store.history import HistoryStore
from pairbench.workflows.comparison.commits import Listing
from pairbench.workflows.history.asv_export import export_commit
from pairbench.workflows.history.backlog import Backlog


class Recorder:
    """Keeps the ledger, the store and the export in step."""

    def __init__(self, backlog: Backlog, store: HistoryStore, ledger: Ledger) -> None:
        self._backlog = backlog
        self._store = store
        self._ledger = ledger
        self._config = cache_key(backlog.project.recipe)
        #: The commits that this call measured, or tried to.
        self.tried: set[str | None] = set()
        self.errors: list[str] = []

    def chain(self, listing: Listing, case: Case) -> Chain:
        return self._ledger.chain(listing.key(case))

    def lacking(self, listing: Listing, commit: Side, cases: Sequence[Case]) -> list[Case]:
        """Those of `cases` that are still to be measured at `commit`."""
        if self.is_known_unbuilt(listing.environment, commit):
            return []
        if self._backlog.retry:
            return [case for case in cases if not self.chain(listing, case).level(commit)]
        return [case for case in cases if commit.commit not in self.chain(listing, case).nodes]

    def lacks_check(self, listing: Listing, case: Case, ends: tuple[str, str]) -> bool:
        return self._backlog.retry or ends not in self.chain(listing, case).direct

    def is_known_unbuilt(self, environment: Environment, commit: Side) -> bool:
        mark = self._ledger.unbuilt(environment.name, commit)
        return mark is not None and mark.config == self._config and not self._backlog.retry

    def mark_unbuilt(
        self, listing: Listing, commit: Side, cases: Sequence[Case], error: str
    ) -> None:
        self.errors.append(error)
        self.tried.add(commit.commit)
        env = listing.environment.name
        link = Link(env=env, commit=commit, anchor=commit, error=error, config=self._config)
        run = Run(kind="history", cases=[], base=commit, head=commit, errors=[error])
        self.keep(listing, link, run, cases)

    def keep(self, listing: Listing, link: Link, run: Run, cases: Sequence[Case]) -> None:
        backlog, link = self._backlog, self._store.named(link)
        self._ledger.add(link)
        # The export comes first: after a kill between the two, the commit is measured again.
        nodes = [(c, self.chain(listing, c).nodes.get(link.commit.commit)) for c in cases]
        if not link.check:
            export_commit(backlog.project, backlog.machine, listing, link.commit, nodes)
        self._store.add(link, replace(run, machine=dict(backlog.machine)))
