"""The adapter for `compare_callables`: one case, which is a pickled call."""

from __future__ import annotations

import contextlib
import pickle
import sys
from collections.abc import Callable
from typing import Any

from ..adapter import Adapter, OpenCase, Timed, Valued

NAME = "time_call"


class SuiteAdapter(Adapter):
    """The source's path is this side's file, so each side imports only its own callable.

    Its argument is "shared" or "fresh" for the call's arguments, or "try" to see if they change.
    """

    def roots(self) -> list[str]:
        return [NAME]

    def discover(self, module: str) -> dict[str, Any]:
        self.load(module, [])
        return {"cases": [{"id": NAME, "name": NAME, "module": module, "within": [module]}]}

    def load(self, module: str, addresses: list[Any]) -> None:
        with open(f"{self.folder}/{self.path}", "rb") as stream:
            sys.path[:], self._pickled = pickle.load(stream)
        pickle.loads(self._pickled)  # For the imports.

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        function, args, kwargs = pickle.loads(self._pickled)

        def reset() -> None:
            nonlocal function, args, kwargs
            function, args, kwargs = pickle.loads(self._pickled)

        def changes() -> bool:
            before = pickle.dumps((function, args, kwargs))
            function(*args, **kwargs)
            with contextlib.suppress(Exception):  # What it has put there cannot be pickled.
                return pickle.dumps((function, args, kwargs)) != before
            return True

        case = Timed(lambda: function(*args, **kwargs), state=lambda: [function, args, kwargs])
        if self.arguments == ["fresh"]:
            case = case._replace(reset=reset, calls_per_reset=1)
        hold(Valued(changes) if self.arguments == ["try"] else case)
