"""What the adapters for pytest and pyperf share: both run one file from a view of the checkout."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..adapter import Adapter
from .own_code import pin_packages


class FileAdapter(Adapter):
    def __init__(self, folder: str, path: str, arguments: list[str]) -> None:
        super().__init__(folder, path, arguments)
        self.file = os.path.normpath(os.path.join(folder, path))
        pin_packages(folder)

    @contextlib.contextmanager
    def at_root(self) -> Iterator[None]:
        """These suites are run from the project's root, and open files relative to it."""
        before = os.getcwd()
        os.chdir(self.folder)
        try:
            yield
        finally:
            os.chdir(before)
