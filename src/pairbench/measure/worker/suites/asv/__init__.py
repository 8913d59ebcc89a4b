"""The adapter for asv suites. A module's name is its dotted path below the suite's package."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from ...adapter import Adapter, Failed, OpenCase
from . import runner
from .opening import run_case


class SuiteAdapter(Adapter):
    machinery = ("asv_runner",)

    @classmethod
    def preload(cls, whole: bool) -> None:
        try:
            importlib.import_module("asv_runner")
        except ImportError:
            hint = f"`{sys.executable} -m pip install asv_runner`"
            raise Failed(f"it has no asv_runner; add that with {hint}") from None
        runner.load(whole)

    def __init__(self, folder: str, path: str, arguments: list[str]) -> None:
        super().__init__(os.path.normpath(os.path.join(folder, path)), path, arguments)
        runner.add_suite(self.folder)

    def _import_name(self, module: str) -> str:
        package = os.path.basename(self.folder)
        return package if module == runner.ROOT else f"{package}.{module}"

    def roots(self) -> list[str]:
        return [runner.ROOT]

    def discover(self, module: str) -> dict[str, Any]:
        from .discovery import discover

        return discover(module, self._import_name(module))

    def file_of(self, module: str) -> str | None:
        file = os.path.join(self.folder, *module.split(".")) + ".py"
        return file if os.path.isfile(file) and module != runner.ROOT else None

    def load(self, module: str, addresses: list[Any]) -> None:
        runner.skip_sources()
        self._module = importlib.import_module(self._import_name(module))

    def prepare(self, address: Any, folder: str) -> None:
        runner.write_cache(runner.find(self._module, address), folder)

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        run_case(runner.find(self._module, address), address, attributes, hold)

    def skip_reason(self, error: BaseException) -> str | None:
        if any(kind.__name__ == "SkipNotImplemented" for kind in type(error).__mro__):
            return str(error) or type(error).__name__
        return None
