"""Time cases in one build, by a loop that shares nothing with pairbench.

`plain.py TOOL OUT PACE ID...` runs in the measured Python, and writes the seconds of a warm call of
each case to OUT, as JSON. PACE is the socket of pace.py. A case that fails is left out. It knows
only as much of each tool as the listed suites use.
"""

import gc
import importlib
import itertools
import json
import os
import random
import runpy
import socket
import sys
import timeit
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

Call = Callable[[], object]
# The machine's speed holds for about as long as a sample. A case gets few of them, since more
# processes narrow the interval further than more samples.
_SAMPLE_SECONDS, _CASE_SECONDS = 0.002, 0.04
_pace = socket.socket(socket.AF_UNIX)


def _slowness() -> float:
    _pace.sendall(b"?")
    return float(_pace.recv(64))


def _at_usual_pace(timer: timeit.Timer, number: int) -> float:
    """Without this, a shared machine's swings leave a ratio uncertain by 18% after two minutes."""
    times, before, end = list[float](), _slowness(), timeit.default_timer() + _CASE_SECONDS
    while not times or timeit.default_timer() < end:
        taken, full = list[float](), timeit.default_timer() + _SAMPLE_SECONDS
        while not taken or timeit.default_timer() < full:
            taken.append(timer.timeit(number))
        after = _slowness()
        times.append(median(taken) / number * 2 / (before + after))
        before = after
    return median(times)


def seconds_a_call(call: Call, collects: bool) -> float:
    """Finding the number of calls for a sample is the warm-up."""
    timer = timeit.Timer(call, gc.enable if collects else "pass", timeit.default_timer)
    timer.timeit(1)
    number = 1
    while timer.timeit(number) < _SAMPLE_SECONDS:
        number *= 2
    return _at_usual_pace(timer, number)


def seconds_after_setup(call: Call, setup: Call) -> float:
    """asv_runner 0.3 sets up before every call, and times each alone. The first is the warm-up."""
    timer = timeit.Timer(call, setup, timeit.default_timer)
    timer.timeit(1)
    return _at_usual_pace(timer, 1)


class Timings(dict[str, float]):
    def take(self, case: str, time: Callable[[], float]) -> None:
        """In a fork, so that one case does not fill the caches of the next."""
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                os.write(writing, repr(time()).encode())
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as stream:
            if text := stream.read():
                self[case] = float(text)
        os.waitpid(child, 0)


def _time_asv(module: Any, case: str) -> float:
    name, _, shown = case.partition("(")
    _, *classes, function = name.split(".")
    owner = getattr(module, classes[0])() if classes else module
    method = getattr(owner, function)
    axes = list(getattr(method, "params", getattr(owner, "params", [])))
    if axes and not isinstance(axes[0], list | tuple):
        axes = [axes]
    [values] = (v for v in itertools.product(*axes) if ", ".join(map(repr, v)) == shown[:-1])
    call = partial(method, *values) if values else method
    if hasattr(owner, "setup"):
        return seconds_after_setup(call, partial(owner.setup, *values))
    return seconds_a_call(call, collects=False)


def _timer(call: Call, collects: bool) -> Callable[[], float]:
    return partial(seconds_a_call, call, collects)


def _asv(cases: list[str], found: Timings) -> None:
    [suite] = (folder for folder in Path().iterdir() if folder.is_dir())
    for case in cases:
        module = importlib.import_module(f"{suite.name}.{case.partition('.')[0]}")
        found.take(case, partial(_time_asv, module, case))


def _pyperf(cases: list[str], found: Timings) -> None:
    import pyperf

    def bench_func(script: str, name: str, function: Any, *arguments: Any) -> None:
        if (case := f"{script}::{name}") in cases:
            found.take(case, _timer(partial(function, *arguments), collects=True))

    for script in dict.fromkeys(case.partition("::")[0] for case in cases):
        pyperf.Runner = partial(SimpleNamespace, bench_func=partial(bench_func, script))
        runpy.run_path(script, run_name="__main__")


def _pytest(cases: list[str], found: Timings, collects: bool) -> None:
    import pytest

    class Plugin:
        def pytest_configure(self, config: Any) -> None:
            """A conftest may have hooks of the plugins that this one replaces."""
            config.pluginmanager.check_pending = lambda: None

        @pytest.fixture
        def benchmark(self, request: Any) -> Callable[..., object]:
            def time(function: Any, /, *arguments: Any, **keywords: Any) -> object:
                call = partial(function, *arguments, **keywords)
                found.take(request.node.nodeid, _timer(call, collects))
                pytest.skip("timed")

            return time

        def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
            """CodSpeed times the whole of a test that has only its marker."""
            if "benchmark" in pyfuncitem.fixturenames:
                return None
            found.take(pyfuncitem.nodeid, _timer(pyfuncitem.obj, collects=False))
            return True

    own = ["-pno:benchmark", "-pno:codspeed", "-pno:cacheprovider", "-pno:warnings", "-oaddopts="]
    pytest.main([*own, *cases], plugins=[Plugin()])


def main() -> None:
    tool, out, pace, *cases = sys.argv[1:]
    _pace.connect(pace)
    # Or every process of a build would share the luck of one layout in memory.
    _padding = [bytes(random.randrange(512)) for _ in range(random.randrange(2000))]
    sys.path[0] = os.getcwd()  # And not the study's folder, whose modules could hide a suite's.
    found = Timings()
    if tool.startswith("pytest"):
        # Whether the garbage collector runs is each plugin's own default.
        _pytest(cases, found, collects=tool == "pytest-benchmark")
    else:
        {"asv": _asv, "pyperf": _pyperf}[tool](cases, found)
    Path(out).write_text(json.dumps(found))


if __name__ == "__main__":
    main()
