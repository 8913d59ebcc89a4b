"""Finding the benchmarks that a build can see."""

from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from pairbench.errors import UserError
from pairbench.measure.engine import SideName
from pairbench.measure.processes.launcher import Launcher
from pairbench.measure.processes.process import Process, Troubled
from pairbench.records.suite import Benchmark, Build, Suite, Trouble


def discover(launcher: Launcher, build: Build, side: SideName) -> Suite:
    """Import all modules in one interpreter; one that fails there is tried again in a fresh one."""
    root = launcher.scratch.suite(side).name
    waiting = deque([root])
    benchmarks: dict[str, Benchmark] = {}
    broken: dict[str, Trouble] = {}
    while waiting:
        with _interpreter(launcher, build, side) as process:
            fresh = True
            while waiting:
                module = waiting.popleft()
                try:
                    found = _list_module(launcher, process, module)
                except Troubled as error:
                    if fresh:
                        broken[module.removeprefix(root).removeprefix(".")] = error.trouble
                    else:
                        waiting.appendleft(module)
                    break
                fresh = False
                listed = msgspec.convert(found["benchmarks"], list[Benchmark])
                benchmarks.update((benchmark.name, benchmark) for benchmark in listed)
                broken.update(msgspec.convert(found["broken"], dict[str, Trouble]))
                waiting.extendleft(reversed(found["modules"]))
            if process.alive:
                _check_own_code(process, build, side, root)
    restore = launcher.scratch.restore_paths
    return Suite(
        benchmarks=tuple(benchmarks.values()),
        broken={
            name: Trouble(reason=restore(trouble.reason), detail=restore(trouble.detail))
            for name, trouble in broken.items()
        },
    )


def _interpreter(launcher: Launcher, build: Build, side: SideName) -> Process:
    try:
        process = launcher.start(build, hash_seed=0, layout=0, whole_runner=True)
        process.receive()
    except Troubled as error:
        raise UserError(
            f"the {side} side's Python cannot run benchmarks: {error}. It must be 3.9 or later and "
            f"have asv_runner: `{build.executable} -m pip install asv_runner`"
        ) from error
    launcher.enter(process, launcher.scratch.suite(side), launcher.scratch.new_folder())
    return process


def _list_module(launcher: Launcher, process: Process, module: str) -> Any:
    process.allow(launcher.import_timeout)
    return process.call("discover", module=module, seed=launcher.workload.seed)


def _check_own_code(process: Process, build: Build, side: SideName, root: str) -> None:
    """Two sides that import the same files would always be `same`."""
    if build.install_root is None:
        return
    packages = [package for package in build.packages if package != root]
    for package, file in process.call("locate", packages=packages).items():
        if not Path(file).resolve().is_relative_to(Path(build.install_root).resolve()):
            raise UserError(
                f"the {side} side imports {package} from {Path(file).resolve()}, not from its own "
                "build, so the sides would run the same code. Take that folder out of "
                "ASV_PYTHONPATH, or out of the suite's changes to sys.path"
            )
