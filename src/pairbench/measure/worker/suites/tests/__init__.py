"""The adapter for `--tests`. A case's address is its node id and its file.

All tests are one module, so that pytest starts once for thousands of them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...adapter import Failed, OpenCase, summarize
from .. import pytest as benchmarks
from ..checkout import FileAdapter
from ..missing import with_advice

if TYPE_CHECKING:
    from .session import OrdinarySession


class SuiteAdapter(FileAdapter):
    machinery = benchmarks.SuiteAdapter.machinery
    skip_reason = benchmarks.SuiteAdapter.skip_reason
    session: OrdinarySession

    def roots(self) -> list[str]:
        return [f"tests::{self.path}"]

    def discover(self, module: str) -> dict[str, Any]:
        self._collect()
        from .discovery import describe

        found = describe(self.session.items, module, self.folder)
        return {**found, "left_out": self.session.left_out}

    def load(self, module: str, addresses: list[Any]) -> None:
        if addresses and not hasattr(self, "session"):
            files = sorted({os.path.join(self.folder, file) for _, file in addresses})
            self._collect(files, [nodeid for nodeid, _ in addresses])
        if addresses:
            with self.at_root():
                self.session.share([nodeid for nodeid, _ in addresses])

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        from .timing import hold_in_forks, hold_repeating

        with self.at_root():
            (hold_in_forks if self.exact else hold_repeating)(self.session, address[0], hold)

    def _collect(self, only: Sequence[str] = (), nodeids: Sequence[str] = ()) -> None:
        try:
            from .session import OrdinarySession
        except ModuleNotFoundError as error:
            raise Failed(with_advice(summarize(error), self.packages)) from None
        # For the whole project, its own `testpaths` say where the tests are.
        paths = [] if self.path == "." else [self.file]
        # Rewriting the asserts takes most of the time to collect, and adds to a test's own.
        arguments = [*self.arguments, "--assert=plain"]
        with self.at_root():
            self.session = OrdinarySession(nodeids, paths, arguments, self.packages, only)
