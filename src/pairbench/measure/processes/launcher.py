"""Starting fresh interpreters, each with the run's settings and a layout of its own."""

import contextlib
import os
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec
import pytest_benchmark

from pairbench.measure.engine import Workload
from pairbench.measure.processes.guardian import MARK, guarded_scratch
from pairbench.measure.processes.process import Process
from pairbench.measure.processes.scratch import Scratch
from pairbench.records.suite import Build, FoundCase, Source, Suite

# One page: the size of the environment decides where on it the stack starts.
_MOST_PADDING = 4096
# For a ready-made interpreter that has pytest alone.
_SPARE_PLUGIN = str(Path(pytest_benchmark.__file__).parents[1])


class Launcher(contextlib.ExitStack):
    """Whatever must live as long as the run does is entered into it."""

    #: A program that runs the interpreter, with its arguments.
    wrapper: tuple[str, ...] = ()

    def __init__(self, workload: Workload, scratch: Scratch) -> None:
        super().__init__()
        self.workload = workload
        self.scratch = scratch
        #: On the clock of the files' times.
        self.began = time.time()

    @classmethod
    @contextlib.contextmanager
    def open(cls, workload: Workload) -> Iterator[Self]:
        """No process and no scratch file outlives the context."""
        with guarded_scratch() as root, cls(workload, Scratch(root)) as launcher:
            yield launcher

    def start(self, build: Build, hash_seed: int, layout: int) -> Process:
        """Start an interpreter without waiting for it: its first reply says that it is ready."""
        variables = {
            **build.variables,
            # One that the caller's shell sets would give every round the same luck.
            "PYTHONHASHSEED": build.environment.env_vars.get("PYTHONHASHSEED", str(hash_seed)),
            MARK: str(self.scratch.root),
            "PAIRBENCH_SPARE_PLUGIN": _SPARE_PLUGIN,
            "PAIRBENCH_PADDING": "x" * random.Random(layout).randrange(_MOST_PADDING),
        }
        # Byte code goes to the copies of the suite, and saves compiling it in every round.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [*self.wrapper, build.executable]
        process = Process.spawn(command, variables, self.scratch.root, self.import_timeout)
        cpus = self.workload.attributes.get("cpu_affinity")
        process.send("start", seed=layout, cpus=cpus)
        return process

    def enter(
        self,
        process: Process,
        build: Build,
        suite: Suite,
        source: Source,
        copy: Path,
        cwd: Path,
        whole: bool,
    ) -> None:
        """Point a worker at one source, in a `copy` of the suite's folder."""
        view = self.scratch.view_around(copy)
        assert view is not None
        process.call(
            "enter",
            source=msgspec.to_builtins(source),
            whole=whole,
            packages=build.packages,
            folder=str(copy),
            origin=[str(view.top), str(view.home)],
            checkouts=view.checkouts(self.workload.builds),
            cwd=str(cwd),
            # One seed for the whole run, so that parameters drawn at import keep their labels.
            seed=self.workload.seed,
        )

    def own(self, build: Build) -> dict[str, Any]:
        """The arguments by which a worker tells its own files from those that the run shares."""
        folders = filter(None, [str(self.scratch.root), build.install_root, build.checkout])
        return {"since": self.began, "own": list(map(os.path.realpath, folders))}

    @property
    def import_timeout(self) -> float:
        """A short timeout for the benchmarks must not fail a heavy import: asv allows it 60 s."""
        return max(self.workload.timeout, 60.0)

    def timeout(self, case: FoundCase) -> float:
        return case.timeout or self.workload.attributes.get("timeout") or self.workload.timeout

    @property
    def attributes(self) -> dict[str, Any]:
        return {k: v for k, v in self.workload.attributes.items() if k != "cpu_affinity"}
