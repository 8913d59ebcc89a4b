"""The open sides of one case in one round, of which only those that are asked may run."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from pairbench.measure.engine import Job, SideName
from pairbench.measure.processes.process import Process, SidesTroubled, ask_all
from pairbench.measure.rounds.hosts import Hosts
from pairbench.measure.rounds.pacing import Limits, Sample
from pairbench.records.run import Cost

FLOODED = "it writes more than 1 MB of output in a round, which is part of what is measured"

#: Puts a request to one side's worker.
Ask = Callable[..., Any]
#: Has the sides that are set up, after their samples, and the calls in a sample. For `explain`.
Probe = Callable[[Job, dict[SideName, Ask], int], None]


@contextlib.contextmanager
def charging(cost: Cost, account: str) -> Iterator[None]:
    start = time.monotonic()
    try:
        yield
    finally:
        setattr(cost, account, getattr(cost, account) + time.monotonic() - start)


class Stage:
    """Its methods raise SidesTroubled."""

    def __init__(self, job: Job, seed: int, cost: Cost, notes: set[str]) -> None:
        self.job, self.seed, self.cost, self.notes = job, seed, cost, notes
        self.limits: dict[SideName, Limits] = {}
        self._processes: dict[SideName, Process] = {}

    @property
    def sides(self) -> list[SideName]:
        return list(self._processes)

    @contextlib.contextmanager
    def opened(
        self,
        hosts: Hosts,
        sides: Sequence[SideName],
        watched: bool = False,
        patience: float | None = None,
    ) -> Iterator[None]:
        """Set the sides up at once, and tear them down afterwards."""
        with contextlib.ExitStack() as stack:
            with charging(self.cost, "start"):
                started = hosts.start(self.job, sides, stack)
            self._processes = {side: started[side][0] for side in sides}
            self.wait_at_most(patience)
            if watched:
                self.ask_all("sharing.watch", "start")
                self.ask_all("imports.watch", "start")
            limits = self.ask_all("open", "setup", lambda s: {**started[s][1], "seed": self.seed})
            self.limits = msgspec.convert(limits, dict[SideName, Limits])
            self.notes.update(note for each in self.limits.values() for note in each.notes)
            try:
                yield
            except SidesTroubled:
                # A teardown may free what the next try needs.
                for side in sides:
                    with contextlib.suppress(SidesTroubled):
                        self.ask(side, "close", "setup")
                raise
            self.ask_all("close", "setup")
            if any(process.output.flooded for process in self._processes.values()):
                self.notes.add(FLOODED)
            with charging(self.cost, "start"):
                Process.close_all(self._processes.values())

    def wait_at_most(self, seconds: float | None) -> None:
        """For steps that the suite's own tool would not take, and that could therefore hang."""
        for process in self._processes.values():
            process.patience = seconds

    def ask(self, side: SideName, request: str, account: str, **arguments: Any) -> Any:
        return self._ask({side: self._processes[side]}, request, account, lambda _: arguments)[side]

    def ask_all(
        self, request: str, account: str, arguments: Callable[[SideName], Any] = lambda _: {}
    ) -> dict[SideName, Any]:
        return self._ask(self._processes, request, account, arguments)

    def _ask(
        self,
        processes: Mapping[SideName, Process],
        request: str,
        account: str,
        arguments: Callable[[SideName], Any],
    ) -> dict[SideName, Any]:
        with charging(self.cost, account):
            if len(self._processes) == 1:
                return ask_all(processes, request, arguments)
            try:
                return ask_all(processes, request, arguments)
            finally:
                for process in processes.values():
                    process.pause()

    def charge_hooks(self, samples: Sequence[Sample], account: str) -> None:
        """Move the time of the setups that ran within samples to where it belongs."""
        hooks = min(sum(sample.hooks for sample in samples), getattr(self.cost, account))
        self.cost.setup += hooks
        setattr(self.cost, account, getattr(self.cost, account) - hooks)

    def probe(self, probe: Probe | None, number: int) -> None:
        def asker(side: SideName) -> Ask:
            return lambda request, **arguments: self.ask(side, request, "samples", **arguments)

        if probe is not None:
            self.wait_at_most(None)
            probe(self.job, {side: asker(side) for side in self.sides}, number)
