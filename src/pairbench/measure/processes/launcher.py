"""Starting fresh interpreters, each with the run's settings and a layout of its own."""

import random
from pathlib import Path
from typing import Any

from pairbench.measure.engine import Workload
from pairbench.measure.processes.guardian import MARK
from pairbench.measure.processes.process import Process
from pairbench.measure.processes.scratch import Scratch
from pairbench.records.suite import Benchmark, Build

# One page: the size of the environment decides where on it the stack starts.
_MOST_PADDING = 4096


class Launcher:
    #: A program that runs the interpreter, with its arguments.
    wrapper: tuple[str, ...] = ()

    def __init__(self, workload: Workload, scratch: Scratch) -> None:
        self.workload = workload
        self.scratch = scratch

    def start(self, build: Build, hash_seed: int, layout: int, whole_runner: bool) -> Process:
        """Start an interpreter without waiting for it: its first reply says that it is ready."""
        variables = {
            "PYTHONHASHSEED": str(hash_seed),
            **build.variables,
            MARK: str(self.scratch.root),
            "PAIRBENCH_PADDING": "x" * random.Random(layout).randrange(_MOST_PADDING),
        }
        # Byte code goes to the copies of the suite, and saves compiling it in every round.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [*self.wrapper, build.executable]
        process = Process.spawn(command, variables, self.scratch.root, self.import_timeout)
        cpus = self.workload.attributes.get("cpu_affinity")
        process.send("start", seed=layout, whole_runner=whole_runner, cpus=cpus)
        return process

    def enter(self, process: Process, suite: Path, cwd: Path) -> None:
        origin = [str(folder) for folder in self.scratch.origin(suite)]
        # One seed for the whole run, so that parameters drawn at import keep their labels.
        process.call(
            "enter", suite=str(suite), origin=origin, cwd=str(cwd), seed=self.workload.seed
        )

    @property
    def import_timeout(self) -> float:
        """A short timeout for the benchmarks must not fail a heavy import: asv allows it 60 s."""
        return max(self.workload.timeout, 60.0)

    def timeout(self, benchmark: Benchmark) -> float:
        return benchmark.timeout or self.workload.attributes.get("timeout") or self.workload.timeout

    @property
    def attributes(self) -> dict[str, Any]:
        return {k: v for k, v in self.workload.attributes.items() if k != "cpu_affinity"}


def address(benchmark: Benchmark) -> dict[str, Any]:
    """How a worker finds a benchmark."""
    return {field: getattr(benchmark, field) for field in ("name", "module", "path", "kind")}
