"""Parameter labels that depend on neither addresses nor the hash seed."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()"}


def _label(value: Any) -> str:
    """`repr`, as asv uses, but with sets in order and no address at any depth."""
    kind = type(value)
    if kind in (set, frozenset) and value:
        members = "{" + ", ".join(sorted(map(_label, value))) + "}"
        return members if kind is set else f"frozenset({members})"
    if kind is dict:
        return "{" + ", ".join(f"{_label(k)}: {_label(v)}" for k, v in value.items()) + "}"
    if kind in _BRACKETS:
        opening, closing = _BRACKETS[kind][0], _BRACKETS[kind][1]
        comma = "," if kind is tuple and len(value) == 1 else ""
        return opening + ", ".join(map(_label, value)) + comma + closing
    return repr(value) if kind in (str, bytes) else _ADDRESS.sub("", repr(value))


def label_axis(values: list[Any]) -> list[str]:
    """One label for each value; equal ones are numbered, as in asv."""
    plain = [_label(value) for value in values]
    totals = Counter(plain)
    seen: Counter[str] = Counter()
    labels = []
    for label in plain:
        labels.append(f"{label} ({seen[label]})" if totals[label] > 1 else label)
        seen[label] += 1
    return labels


def pick(values: list[Any], label: str, position: int) -> Any:
    """The value with this label or, where a `repr` differs in every process, at this position."""
    labels = label_axis(values)
    return values[labels.index(label) if label in labels else position]
