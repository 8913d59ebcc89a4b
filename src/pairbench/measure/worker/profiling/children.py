"""Profiles of work in new interpreters, as the `functions` and `edges` of a Profile."""

from __future__ import annotations

import marshal
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..process import folders
from ..sampling.clocks import Clock
from .names import describe, import_path

_IMPORT_TIME = re.compile(r"^import time: +(\d+) \| +(\d+) \| ( *)(\S+)$", re.MULTILINE)
_SITE_HOOK = """\
import atexit, cProfile, os
profile = cProfile.Profile()
atexit.register(lambda: profile.dump_stats(f"{os.path.dirname(__file__)}/{os.getpid()}.stats"))
profile.enable()
"""
_REST = "(other programs, and starting Python)"


def of_imports(log: str) -> dict[str, Any]:
    """From what `-X importtime` prints: microseconds, with each module after its own imports."""
    functions: list[tuple[str]] = []
    edges = []
    above: list[int] = []
    for own, total, indent, module in reversed(_IMPORT_TIME.findall(log)):
        del above[len(indent) // 2 :]
        edges.append(
            [above[-1] if above else -1, len(functions), 1, int(own) / 1e6, int(total) / 1e6]
        )
        above.append(len(functions))
        functions.append((f"import {module}",))
    return {"functions": functions, "edges": edges}


def of_command(run: Callable[[dict[str, str]], Any]) -> dict[str, Any]:
    """`run` takes further variables, by which each Python that it starts profiles itself."""
    positions: dict[Any, int] = {(_REST,): 0}
    sums: dict[tuple[int, int], list[float]] = defaultdict(lambda: [0, 0.0, 0.0])

    def position(file: str, line: int, name: str) -> int:
        function = describe(name) if file == "~" else (name, import_path(file), line)
        return positions.setdefault(function, len(positions))

    with tempfile.TemporaryDirectory(dir=folders.working) as folder:
        Path(folder, "sitecustomize.py").write_text(_SITE_HOOK)
        began = Clock.wall()
        run({"PYTHONPATH": os.pathsep.join(filter(None, [folder, os.getenv("PYTHONPATH")]))})
        rest = Clock.wall() - began
        for file in Path(folder).glob("*.stats"):
            # As pstats reads them.
            for key, (_, calls, own, total, callers) in marshal.loads(file.read_bytes()).items():
                rest -= own
                by_caller = {position(*caller): figures for caller, figures in callers.items()}
                for caller, (n, _, *times) in (by_caller or {-1: (calls, 0, own, total)}).items():
                    edge = sums[caller, position(*key)]
                    edge[:] = (a + b for a, b in zip(edge, (n, *times)))
    sums[-1, 0] = [1, max(0.0, rest), max(0.0, rest)]
    return {"functions": list(positions), "edges": [[*ends, *each] for ends, each in sums.items()]}
