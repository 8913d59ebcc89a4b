"""Two Python callables against each other, as a suite of one case."""

import functools
import inspect
import io
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pairbench.errors import PairbenchError, UserError
from pairbench.measure.engine import SIDES, Engine
from pairbench.project.builds.interpreters import ready_made
from pairbench.project.machine import describe_machine
from pairbench.records.progress import Silent
from pairbench.records.run import Run, Side
from pairbench.records.settings import Options, Settings
from pairbench.records.suite import Source, Suite
from pairbench.workflows.comparison.comparison import compare
from pairbench.workflows.comparison.plan import BuiltSides, Plan

_LAZY = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)


class Call(NamedTuple):
    """What one side does."""

    function: Callable[..., object]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def compare_calls(
    engine: Engine, base: Call, head: Call, fresh: bool, settings: Settings, options: Options
) -> Run:
    """Measure in this interpreter's environment. A side that fails raises PairbenchError.

    Each call gets its own copy of the arguments if `fresh`, or if either side changes them.
    """
    if not fresh and not all(map(_has_no_arguments, (base, head))):
        [tried] = _compare(engine, base, head, "try", settings, Options(quick=True)).cases
        fresh = bool(tried.base or tried.head)
    run = _compare(engine, base, head, "fresh" if fresh else "shared", settings, options)
    if fresh:
        run.cases[0].notes.append("each call got a new copy of its arguments")
    return run


def _has_no_arguments(call: Call) -> bool:
    """A partial, a method and a callable object bring their own."""
    return inspect.isfunction(call.function) and not call.args and not call.kwargs


def _compare(
    engine: Engine, base: Call, head: Call, mode: str, settings: Settings, options: Options
) -> Run:
    interpreter = ready_made("same")
    with tempfile.TemporaryDirectory(prefix="pairbench-") as folder:
        for side, call in zip(SIDES, (base, head), strict=True):
            Path(folder, "calls").mkdir(exist_ok=True)
            Path(folder, "calls", side).write_bytes(_pack(side, call))
        base_suite, suite = (
            Suite(folder=Path(folder, "calls"), sources=(Source("callables", side, (mode,)),))
            for side in SIDES
        )
        plan = Plan(
            kind="callables",
            base=Side(label=_name(base.function)),
            head=Side(label=_name(head.function)),
            builds=[BuiltSides(interpreter, interpreter)],
            suite=suite,
            base_suite=base_suite,
            settings=settings,
            options=options,
            machine=describe_machine(),
        )
        run = compare(engine, plan, Silent())
    _raise_unless_measured(run)
    return run


def _raise_unless_measured(run: Run) -> None:
    """Otherwise `assert case.verdict != "worse"` would pass for a callable that never ran."""
    if run.state == "interrupted":
        raise KeyboardInterrupt
    for case in run.cases:
        for side, code in zip(SIDES, (run.base, run.head), strict=True):
            if side in case.failures or side in case.skipped:
                cause = case.failures.get(side, case.reason)
                raise PairbenchError(f"{side} ({code.label}) failed in its process:\n{cause}")


def _pack(side: str, call: Call) -> bytes:
    if not callable(call.function):
        raise UserError(
            f"{side} is a {type(call.function).__name__}, which cannot be called; "
            "pass the function itself, and its arguments as args="
        )
    what = f"{side} ({_name(call.function)})"
    if any(test(call.function) for test in _LAZY):
        raise UserError(
            f"calling {what} only makes a generator or coroutine; "
            "compare a function that runs it to its end"
        )
    _pickled(call.function, what)
    return pickle.dumps(([*map(os.path.abspath, sys.path)], _pickled(tuple(call), "an argument")))


class _Pickler(pickle.Pickler):
    """Refuses what pickle would name in `__main__`, which is another module in a new process."""

    def reducer_override(self, value: Any) -> Any:
        if inspect.isfunction(value) or inspect.isclass(value):
            if value.__name__ == "<lambda>":
                raise pickle.PicklingError("a lambda has no name to import")
            if "<locals>" in value.__qualname__:
                raise pickle.PicklingError(f"{value.__name__} is defined inside a function")
        if getattr(value, "__module__", None) in ("__main__", "__mp_main__"):
            name = getattr(value, "__qualname__", type(value).__qualname__)
            raise pickle.PicklingError(f"{name} is defined in a script or notebook (__main__)")
        return NotImplemented


def _pickled(value: object, what: str) -> bytes:
    stream = io.BytesIO()
    try:
        _Pickler(stream).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise UserError(
            f"{what} cannot reach a fresh process: {error}. Define functions and classes at the "
            "top of a module that you import, and pass only values that pickle takes"
        ) from error
    return stream.getvalue()


def _name(function: Callable[..., object]) -> str:
    if isinstance(function, functools.partial):
        return _name(function.func)
    name = getattr(function, "__qualname__", type(function).__qualname__)
    module = getattr(function, "__module__", None)
    return f"{module}.{name}" if module else name
