"""The public Python API. Users import its names from `pairbench`."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pairbench.errors import PairbenchError, UserError
from pairbench.project.config.settings import parse_duration, parse_percent
from pairbench.records.run import Case, Run
from pairbench.records.settings import DEFAULT_THRESHOLD, Options, Settings
from pairbench.store import runs

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Case",
    "PairbenchError",
    "Run",
    "UserError",
    "compare_callables",
    "load_run",
    "to_dataframe",
]


def load_run(path: str | os.PathLike[str]) -> Run:
    """Read a run file, as `--json` writes it.

    Raises UserError for a file that is missing, cut off, foreign or of a newer format.
    """
    return runs.load_run(Path(path))


def to_dataframe(run: Run) -> "pd.DataFrame":
    """A row for each case, with the columns of `pairbench export --to csv`."""
    from pairbench.render.exports.table import case_table

    if not isinstance(run, Run):
        raise UserError(f"to_dataframe takes a Run, not {type(run).__name__}; use load_run first")
    return case_table(run)


def compare_callables(
    base: Callable[..., object],
    head: Callable[..., object],
    *,
    args: tuple[Any, ...] = (),
    kwargs: Mapping[str, Any] | None = None,
    fresh_args: bool = False,
    threshold: float | str = DEFAULT_THRESHOLD,
    budget: float | str | None = None,
    timeout: float | str = 60.0,
    seed: int | None = None,
) -> Run:
    """Time `head(*args, **kwargs)` against `base(*args, **kwargs)`, in pairs of fresh processes.

    The run has one case. Both callables must be importable, and the arguments picklable.

    Args:
        fresh_args: Give every call a new copy of the arguments, even where none changes them.
        threshold: The smallest change that matters, as 0.03 or "3%".
        budget: When to settle for `unsure`, in seconds or as "2m". By default it fits the calls.
        timeout: For one side in one round, in seconds or as "2m".
        seed: For the order, the hash seeds and the global random generators.

    Raises:
        UserError: An argument is wrong, or cannot reach another process.
        PairbenchError: A callable raised, crashed or ran out of time.
    """
    from pairbench.measure.process_engine import ProcessEngine
    from pairbench.workflows.callables import Call, compare_calls

    if not isinstance(args, tuple):
        raise UserError(f"args is a {type(args).__name__}; give a tuple, as in args=(value,)")
    options = Options(
        threshold=_fraction(threshold),
        budget=None if budget is None else parse_duration(budget),
        # NumPy takes seeds of 32 bits.
        seed=None if seed is None else seed % 2**31,
    )
    calls = [Call(function, args, dict(kwargs or {})) for function in (base, head)]
    settings = Settings(timeout=parse_duration(timeout))
    return compare_calls(ProcessEngine(), calls[0], calls[1], fresh_args, settings, options)


def _fraction(threshold: float | str) -> float:
    if not isinstance(threshold, str) and 1 <= threshold < math.inf:
        raise UserError(
            f'threshold={threshold} is ambiguous; write "{threshold:g}%" or "{threshold * 100:g}%"'
        )
    fraction = parse_percent(threshold) if isinstance(threshold, str) else float(threshold)
    if not 0 < fraction < math.inf:
        raise UserError(f'threshold={threshold!r} must be above 0, as in 0.03 or "3%"')
    return fraction
