"""The run file."""

import math
from pathlib import Path

from msgspec.structs import replace

from pairbench.records.run import FORMAT, Case, Round, Run
from pairbench.store.documents import read_document, write_document


def save_run(run: Run, path: Path) -> None:
    """Write strict JSON, replacing `path` in one step."""
    storable = replace(run, cases=[_storable(case) for case in run.cases])
    write_document(storable, path)


def load_run(path: Path) -> Run:
    """Raises UserError, naming the file and the cause, for anything but a whole run file."""
    return read_document(path, Run, "run file", FORMAT)


def _storable(case: Case) -> Case:
    """JSON has no NaN or infinity. Alone they become null, which a list of numbers cannot hold."""
    return replace(
        case,
        interval=_if_finite(case.interval),
        difference_interval=_if_finite(case.difference_interval),
        own=_if_finite(case.own),
        rounds=[round_ for round_ in case.rounds if _is_finite(round_)],
    )


def _if_finite(pair: tuple[float, float] | None) -> tuple[float, float] | None:
    return pair if pair and all(map(math.isfinite, pair)) else None


def _is_finite(round_: Round) -> bool:
    return all(map(math.isfinite, (*round_.base, *round_.head, *(round_.own or ()))))
