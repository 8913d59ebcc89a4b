"""The adapter for pytest files. A case's address is its node id.

A module is a file, or the file and one of its tests, which stands for all that need the same
long-lived fixtures. pytest is imported late, as it may import the project or be the project.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...adapter import Failed, OpenCase, summarize
from ..checkout import FileAdapter
from ..missing import with_advice

if TYPE_CHECKING:
    from .session import FileSession

# The standard library's share of pytest's start-up, which then is paid once for all files.
_PRELOADED = (
    "argparse",
    "dataclasses",
    "decimal",
    "difflib",
    "importlib.metadata",
    "logging",
    "pathlib",
    "pdb",
    "platform",
    "tempfile",
    "unittest",
    "uuid",
    "xml.etree.ElementTree",
)


class SuiteAdapter(FileAdapter):
    machinery = ("_pytest", "pluggy")

    @classmethod
    def preload(cls, whole: bool) -> None:
        for name in _PRELOADED:
            importlib.import_module(name)

    def roots(self) -> list[str]:
        return [self.path]

    def discover(self, module: str) -> dict[str, Any]:
        items = self._collect().items
        from .discovery import describe

        return describe(items, self.path, self.folder)

    def load(self, module: str, addresses: list[Any]) -> None:
        self._session = self._collect()
        with self.at_root():
            self._session.share(addresses)

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        with self.at_root():
            self._session.run(address, hold)

    def skip_reason(self, error: BaseException) -> str | None:
        """`pytest.skip()` and `pytest.xfail()` may be called by the timed code itself."""
        if type(error).__name__ in ("Skipped", "XFailed", "SkipTest"):
            return with_advice(str(error), self.packages) or "skipped"
        return None

    def _collect(self) -> FileSession:
        # Before anything else changes, so that the engine may import pytest once for both sides.
        try:
            from .session import FileSession
        except ModuleNotFoundError as error:
            raise Failed(with_advice(summarize(error), self.packages)) from None
        with self.at_root():
            return FileSession(self.file, self.arguments, self.packages)
