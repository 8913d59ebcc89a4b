"""What the adapters for imports and commands share: each argument of the source is one case."""

from __future__ import annotations

import hashlib
from typing import Any

from ..adapter import Adapter


class NamedCases(Adapter):
    """A case's address is its argument, and its module is its id."""

    #: An id begins with it.
    prefix: str

    def roots(self) -> list[str]:
        return [self.prefix + each for each in self.arguments]

    def discover(self, module: str) -> dict[str, Any]:
        address = module.removeprefix(self.prefix)
        version = hashlib.sha256(ascii(module).encode()).hexdigest()
        shared = {"name": module, "version": version, "type": "time", "unit": "seconds"}
        entry = {**shared, "code": self.code(address), "params": [], "param_names": []}
        case = {**shared, "id": module, "module": module, "within": [module], "address": address}
        return {"cases": [case], "benchmarks": {module: entry}}

    def code(self, address: str) -> str:
        return address

    def load(self, module: str, addresses: list[Any]) -> None:
        """Nothing of the project runs in the worker itself."""
