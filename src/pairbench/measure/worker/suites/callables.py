"""The adapter for `compare_callables`: one case, which is a pickled call."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from typing import Any

from ..adapter import Adapter, OpenCase, Timed

NAME = "time_call"


class SuiteAdapter(Adapter):
    """The source's path is this side's file, so each side imports only its own callable."""

    def roots(self) -> list[str]:
        return [NAME]

    def discover(self, module: str) -> dict[str, Any]:
        self.load(module, [])
        return {"cases": [{"id": NAME, "name": NAME, "module": module, "within": [module]}]}

    def load(self, module: str, addresses: list[Any]) -> None:
        with open(f"{self.folder}/{self.path}", "rb") as stream:
            sys.path[:], function, self._arguments, self._fresh = pickle.load(stream)
        self._function = pickle.loads(function)

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        function = self._function
        args, kwargs = pickle.loads(self._arguments)

        def reset() -> None:
            nonlocal args, kwargs
            args, kwargs = pickle.loads(self._arguments)

        case = Timed(lambda: function(*args, **kwargs), state=lambda: [args, kwargs])
        hold(case._replace(reset=reset, calls_per_reset=1) if self._fresh else case)
