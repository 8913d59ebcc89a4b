"""The adapter for pyperf scripts. A case's address is the name that the script gives it.

As in pyperf's own workers, the script runs for each case, and the other benchmarks are passed over.
"""

from __future__ import annotations

import contextlib
import hashlib
import shlex
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from ...adapter import Failed, OpenCase, Skipped, summarize
from ..checkout import FileAdapter
from ..missing import with_advice
from .runner import Offer, take_over_runner
from .script import Script


class SuiteAdapter(FileAdapter):
    machinery = ("pyperf",)
    # Discovery runs the script to its end.
    loads_after_discovery = False

    def roots(self) -> list[str]:
        return [" ".join([self.path, *map(shlex.quote, self.arguments)])]

    def discover(self, module: str) -> dict[str, Any]:
        offers: dict[str, Offer] = {}

        def note(offer: Offer) -> None:
            if offers.setdefault(offer.name, offer) is not offer:
                raise ValueError(f"two benchmarks are called {offer.name!r}")

        self.load(module, [])
        self._finish(note)
        if not offers:
            raise Skipped("the script ended without a benchmark")
        cases, benchmarks = [], {}
        for offer in offers.values():
            name, code = f"{self.path}::{offer.name}", offer.code()
            # The script's main part makes the input, so all of the script counts.
            version = hashlib.sha256(repr([self._script.digest, self.arguments]).encode())
            shared = {
                "name": name,
                "version": version.hexdigest(),
                "type": "time" if offer.unit == "seconds" else "track",
                "unit": offer.unit,
            }
            benchmarks[name] = {**shared, "code": code, "params": [], "param_names": []}
            cases.append(
                {
                    **shared,
                    "id": name,
                    "module": module,
                    "within": [module],
                    "unprofilable": offer.unprofilable,
                    "address": offer.name,
                }
            )
        return {"cases": cases, "benchmarks": benchmarks}

    def load(self, module: str, addresses: list[Any]) -> None:
        with self._running():
            self._script = Script(self.file, self.arguments)
            self._runner = take_over_runner()
            self._script.run_definitions()

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        waiting = {address}

        def measure(offer: Offer) -> None:
            if offer.name in waiting:
                waiting.clear()
                asks = self._runner.asked or self._script.names_worker_flag
                if asks and not offer.runner.args.worker:
                    self._become_worker(offer.runner)
                    self.run(address, attributes, hold)
                    return
                with offer.opened() as case:
                    hold(case)

        self._finish(measure)
        if waiting:
            raise Failed("the script did not run it again: its name must be the same every time")

    def _become_worker(self, runner: Any) -> None:
        """Start the script again, as pyperf does here, amid what its first run has made."""
        given, own = runner.args, list(self.arguments)
        if runner._add_cmdline_args:
            runner._add_cmdline_args(own := [], given)
        # A worker must be told its loops, or to find them.
        loops = f"--loops={given.loops}" if given.loops else "--calibrate-loops"
        counts = [f"--warmups={1 if given.warmups is None else given.warmups}", loops]
        runner._created.clear()
        self._runner.is_worker = True
        self._script = Script(self.file, [*own, "--worker", f"--values={given.values}", *counts])
        self._script.run_definitions()

    def _finish(self, listener: Callable[[Offer], None]) -> None:
        self._runner.listener = listener
        with self._running():
            self._script.run_rest()

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self.at_root():
                yield
        except SystemExit as exit_:
            if exit_.code:
                raise Failed(f"the script exited with {exit_.code!r}") from None
        except ModuleNotFoundError as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if self._is_users(f)]
            detail = "".join(traceback.format_list(frames)) + summarize(error)
            raise Failed(with_advice(summarize(error), self.packages), detail) from None

    def _is_users(self, frame: traceback.FrameSummary) -> bool:
        return frame.filename.startswith(self.folder)
