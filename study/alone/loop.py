"""One case on one side, by a plain loop that shares nothing with pairbench: `loop.py CASE`.

Prints the class's description and the mean seconds of a warm call.
"""

import ast
import importlib
import json
import sys
from time import perf_counter
from typing import Any


def mean_call(benchmark: Any, arguments: list[Any], calls: int) -> float:
    total = 0.0
    for _ in range(calls):
        if hasattr(benchmark, "setup"):
            benchmark.setup(*arguments)
        start = perf_counter()
        benchmark.time_it(*arguments)
        total += perf_counter() - start
        if hasattr(benchmark, "teardown"):
            benchmark.teardown(*arguments)
    return total / calls


def main() -> None:
    name, _, parameter = sys.argv[1].partition("(")
    module, class_name, _ = name.split(".")
    benchmark = getattr(importlib.import_module(f"suite.{module}"), class_name)()
    arguments = [ast.literal_eval(parameter[:-1])] if parameter else []
    calls = benchmark.calls(*arguments) if arguments else benchmark.calls
    if hasattr(benchmark, "setup_cache") and (cached := benchmark.setup_cache()) is not None:
        arguments.insert(0, cached)
    mean_call(benchmark, arguments, calls)
    print(json.dumps([benchmark.__doc__, mean_call(benchmark, arguments, calls)]))


if __name__ == "__main__":
    main()
