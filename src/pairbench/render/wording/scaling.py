"""A benchmark's cases, laid out along each of its parameters."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pairbench.records.run import Case


class Line(NamedTuple):
    """Cases that differ in one parameter only: one for each of its values, or None."""

    #: The other parameters, as in "variant=after, dtype=int8".
    label: str
    cases: list[Case | None]


class Scaling(NamedTuple):
    name: str
    env: str
    parameter: str
    labels: list[str]
    #: Where each label lies on an axis, rising.
    places: list[float]
    #: Whether the values are sizes, so that a line between them means something.
    numeric: bool
    lines: list[Line]


def scalings(cases: Iterable[Case], axis: str | None = None) -> list[Scaling]:
    """One for each parameter that varies, other than `axis`. A benchmark's best size is first."""
    benchmarks: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in cases:
        benchmarks[case.name, case.env].append(case)
    return [
        scaling
        for group in benchmarks.values()
        for scaling in sorted(_along_each(group, axis), key=_likeness_to_size, reverse=True)
    ]


def bare_label(label: str) -> str:
    """asv's label without the quotes of a string."""
    return label[1:-1] if len(label) > 2 and label[0] == label[-1] == "'" else label


def _likeness_to_size(scaling: Scaling) -> tuple[bool, int]:
    return scaling.numeric, len(scaling.labels)


def _along_each(cases: list[Case], axis: str | None) -> Iterator[Scaling]:
    for parameter in dict.fromkeys(name for case in cases for name in case.params):
        having = [case for case in cases if parameter in case.params]
        if parameter != axis and len({case.params[parameter] for case in having}) > 1:
            yield _along(having, parameter)


def _along(cases: list[Case], parameter: str) -> Scaling:
    labels = list(dict.fromkeys(case.params[parameter] for case in cases))
    sizes = _sizes(labels)
    if sizes:
        labels.sort(key=sizes.__getitem__)
    rows: dict[str, dict[str, Case]] = defaultdict(dict)
    for case in cases:
        others = (f"{k}={bare_label(v)}" for k, v in case.params.items() if k != parameter)
        rows[", ".join(others)][case.params[parameter]] = case
    return Scaling(
        name=cases[0].name,
        env=cases[0].env,
        parameter=parameter,
        labels=list(map(bare_label, labels)),
        places=_places([sizes[label] for label in labels] if sizes else None, len(labels)),
        numeric=bool(sizes),
        lines=[Line(name, list(map(row.get, labels))) for name, row in rows.items()],
    )


def _sizes(labels: list[str]) -> dict[str, float]:
    """Empty unless each label is a number of its own."""
    try:
        sizes = {label: float(label) for label in labels}
    except ValueError:
        return {}
    distinct = len(set(sizes.values())) == len(sizes)
    return sizes if distinct and all(map(math.isfinite, sizes.values())) else {}


def _places(sizes: list[float] | None, count: int) -> list[float]:
    """Logarithmic where that is possible, and otherwise evenly spaced."""
    if sizes and sizes[0] > 0:
        return [math.log(size) for size in sizes]
    return [float(position) for position in range(count)]
