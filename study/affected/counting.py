"""Counts the byte codes that one call of each asv case executes. It runs in the measured Python.

It shares no code with pairbench's tracing, which it is there to check.
"""

import gc
import json
import os
import random
import signal
import sys
from types import FrameType
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.discovery import get_benchmark_from_name

#: An edit can make a loop endless.
_SECONDS = 10


def count(benchmark: Any, positions: list[int], most: int) -> tuple[int, list[tuple[str, int]]]:
    """Of the second call, with the functions that it ran. Beyond `most`, the process ends."""
    total, functions = 0, set()

    def on_opcode(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal total
        total += 1
        if total > most:
            os._exit(0)
        return on_opcode

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        functions.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))
        frame.f_trace_lines, frame.f_trace_opcodes = False, True
        return on_opcode

    values = zip(benchmark._params, positions, strict=True)
    benchmark._current_params = tuple(axis[position] for axis, position in values)
    gc.disable()
    for tracer in (None, on_call):
        random.seed(0)
        benchmark.do_setup()
        sys.settrace(tracer)
        benchmark.func(*benchmark._current_params)
        sys.settrace(None)
        benchmark.do_teardown()
    return total, sorted(functions)


def main() -> None:
    """Reads the suite and its cases; writes the modules, then a line for each case that works."""
    folder, cases, most = json.load(sys.stdin)
    results = os.dup(1)
    os.dup2(2, 1)
    signal.alarm(_SECONDS)
    update_sys_path(folder)
    found = {name: get_benchmark_from_name(folder, name) for name, _ in cases.values()}
    signal.alarm(0)
    files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    os.write(results, json.dumps(list(filter(None, files))).encode() + b"\n")
    for case, (name, positions) in cases.items():
        if (child := os.fork()) == 0:
            try:
                signal.alarm(_SECONDS)
                os.write(
                    results,
                    json.dumps([case, *count(found[name], positions, most)]).encode() + b"\n",
                )
            finally:
                os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    main()
