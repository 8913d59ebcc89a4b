"""A run as one tidy table: a DataFrame, or CSV."""

import csv
import re
from operator import attrgetter

import pandas as pd

from pairbench.records.run import Case, Run
from pairbench.records.text import encodable
from pairbench.render.wording.text import visible

_TEXT = ("id", "name", "env", "type", "unit", "verdict")
_NUMBERS = ("ratio", "base", "head", "difference", "threshold")
_PAIRS = {
    "interval": ("ratio_low", "ratio_high"),
    "difference_interval": ("difference_low", "difference_high"),
    "own": ("own_base", "own_head"),
}
_COLUMNS = (
    *_TEXT,
    *("ratio", "ratio_low", "ratio_high", "base", "head"),
    *("difference", "difference_low", "difference_high", "own_base", "own_head"),
    *("threshold", "rounds", "blocking", "advisory", "reason", "notes"),
)
#: What a spreadsheet would evaluate. A plain negative number is left a number.
_FORMULA = re.compile(r"\s*(?!-\d+(?:\.\d+)?(?:e[+-]?\d+)?$)[=+\-@]")


def case_table(run: Run) -> pd.DataFrame:
    """A row for each case, and a `param_NAME` column of labels for each parameter."""
    params = dict.fromkeys(f"param_{name}" for case in run.cases for name in case.params)
    # With pyarrow installed, pandas keeps text as UTF-8.
    rows, columns = encodable(list(map(_row, run.cases))), encodable([*_COLUMNS, *params])
    table = pd.DataFrame(rows, columns=columns)
    numbers = [*_NUMBERS, *(column for pair in _PAIRS.values() for column in pair)]
    return table.astype({**dict.fromkeys(numbers, float), "rounds": int, "blocking": bool})


def render_csv(run: Run) -> bytes:
    """The table as UTF-8, in which no text is a formula."""
    table = case_table(run).map(_inert).rename(columns=visible)
    text: str = table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    # Without a byte-order mark Excel misreads anything but ASCII.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _row(case: Case) -> dict[str, object]:
    plain = (*_TEXT, *_NUMBERS, "blocking", "advisory", "reason")
    row = dict(zip(plain, attrgetter(*plain)(case), strict=True))
    for field, columns in _PAIRS.items():
        row.update(zip(columns, getattr(case, field) or (None, None), strict=True))
    row.update(rounds=len(case.rounds), notes="; ".join(case.notes) or None)
    return row | {f"param_{name}": label for name, label in case.params.items()}


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = visible(cell)
    return f"'{text}" if _FORMULA.match(text) else text
