"""The adapter for `--import`: the time to import a module in a fresh interpreter."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

from ..adapter import Elsewhere, Failed, OpenCase, Timed
from ..process.children import in_new_python
from .missing import with_advice
from .named import NamedCases

# A wheel may hold these beside the package that its users import.
_NOT_PUBLIC = re.compile(r"_.*|tests?|docs?|examples?|benchmarks?|scripts|setup|conftest")
NO_SUCH_MODULE = "check the name after --import"
_MARK = "pairbench: the import begins"


class SuiteAdapter(NamedCases):
    """Without arguments it takes the project's own packages."""

    prefix = "import::"

    def roots(self) -> list[str]:
        path = [*sys.path, *self._uninstalled]
        public = (name for name in self.packages if not _NOT_PUBLIC.fullmatch(name))
        found = [name for name in public if PathFinder.find_spec(name.partition(".")[0], path)]
        return [self.prefix + name for name in self.arguments or sorted(found)]

    def discover(self, module: str) -> dict[str, Any]:
        """A package may make up a module, as `os` does `os.path`, so only an import can say no."""
        name, path = module.removeprefix(self.prefix), [*sys.path, *self._uninstalled]
        for part in name.split("."):
            if (spec := PathFinder.find_spec(part, path)) is None:
                break
            # Iterating over a namespace package's path would look its parent up in sys.modules.
            path = (
                getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations)
                or []
            )
        try:
            if spec is None:
                self._measure(name, "seconds")
        except Failed as error:
            if NO_SUCH_MODULE in str(error):
                raise
        return super().discover(module)

    def code(self, address: str) -> str:
        return f"import {address}"

    @property
    def _uninstalled(self) -> list[str]:
        """Where a module that no build installs may lie. The build's own comes first."""
        return [self.folder, os.path.join(self.folder, "src")]

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        measure = functools.partial(self._measure, address)

        def profile() -> dict[str, Any]:
            from ..profiling.children import of_imports

            log = measure("seconds", f"; print({_MARK!r}, file=sys.stderr)", "-Ximporttime")[1]
            return of_imports(log.rpartition(_MARK)[2])

        hold(
            Timed(
                call=lambda: measure("seconds"),
                time_calls=lambda _: measure("seconds")[0],
                number=1,
                warmup_time=0,
                elsewhere=Elsewhere(lambda: int(measure("bytes")[0]), profile),
            )
        )

    def _measure(self, name: str, what: Any, more: str = "", *options: str) -> tuple[float, str]:
        setup = f"import sys; sys.path += {self._uninstalled!r}{more}"
        try:
            return in_new_python(what, setup, self.code(name), options)
        except Failed as error:
            raise Failed(self._with_advice(str(error), name), error.detail) from None

    def _with_advice(self, reason: str, module: str) -> str:
        missing = re.search(r"No module named '([\w.]+)'", reason)
        if missing and f"{module}.".startswith(f"{missing[1]}."):
            own = f", which for this project begins with {' or '.join(sorted(self.packages))}"
            return f"{reason}; {NO_SUCH_MODULE}{own if self.packages else ''}"
        return with_advice(reason, self.packages)
