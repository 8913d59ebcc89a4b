"""The adapter for pytest files. A case's address is its node id.

A module is a file, or the file and one of its tests, which stands for all that need the same
long-lived fixtures. pytest is imported late, as it may import the project or be the project.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...adapter import Failed, OpenCase, summarize
from ..checkout import FileAdapter
from ..missing import with_advice

if TYPE_CHECKING:
    from .benchmarks import BenchmarkSession


class SuiteAdapter(FileAdapter):
    machinery = ("_pytest", "pluggy")

    def roots(self) -> list[str]:
        return [self.path]

    def discover(self, module: str) -> dict[str, Any]:
        items = self._session.items
        from .discovery import describe

        return describe(items, self.path, self.folder)

    def load(self, module: str, addresses: list[Any]) -> None:
        session = self._session
        with self.at_root():
            session.share(addresses)

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        with self.at_root():
            self._session.measure(address, hold)

    def skip_reason(self, error: BaseException) -> str | None:
        """`pytest.skip()` and `pytest.xfail()` may be called by the timed code itself."""
        if type(error).__name__ in ("Skipped", "XFailed", "SkipTest"):
            return with_advice(str(error), self.packages) or "skipped"
        return None

    @functools.cached_property
    def _session(self) -> BenchmarkSession:
        try:
            from .benchmarks import BenchmarkSession
        except ModuleNotFoundError as error:
            raise Failed(with_advice(summarize(error), self.packages)) from None
        with self.at_root():
            return BenchmarkSession([self.file], self.arguments, self.packages)
