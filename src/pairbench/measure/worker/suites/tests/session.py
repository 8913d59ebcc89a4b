"""pytest's session for ordinary tests."""

from __future__ import annotations

import gc
import inspect
from collections.abc import Sequence
from typing import Any

import pytest

from ...adapter import Failed
from ..pytest.fixture import FIXTURES, marker_options
from ..pytest.session import Session


class OrdinarySession(Session):
    """A file that cannot be collected is left out, as long as another can."""

    def __init__(self, nodeids: Sequence[str], *arguments: Any) -> None:
        """With `nodeids`, no other test is made, which would take most of a round's start."""
        tests = (each.partition("::")[2].partition("[")[0] for each in nodeids)
        self._names = {name for test in tests for name in test.split("::")}
        self._uncollected: dict[str, Exception] = {}
        gc.disable()  # Thousands of tests are made, and none is garbage.
        try:
            super().__init__(*arguments)
        finally:
            gc.enable()
        failures = {k: each for k, each in self._uncollected.items() if isinstance(each, Failed)}
        if failures and not self.items:
            raise next(iter(failures.values()))
        self.left_out = {name: str(failure) for name, failure in failures.items()}

    def _is_case(self, item: Any) -> bool:
        """Hypothesis draws its examples from the project's constants, and so by side."""
        if not isinstance(item, pytest.Function) or marker_options(item) is not None:
            return False
        is_drawn = getattr(item.obj, "is_hypothesis_test", False)
        return not is_drawn and set(FIXTURES).isdisjoint(item.fixturenames)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> list[Any] | None:
        is_other = self._names and name not in self._names
        return [] if is_other and (collector.funcnamefilter(name) or inspect.isclass(obj)) else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._hear(report)
        if self._troubles:
            self._uncollected[report.nodeid] = self._troubles.pop()
