"""Parameter labels that depend on neither addresses, the hash seed, nor where a side lives."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_MODULE_FILE = re.compile(r"(<module '[\w.]+') from '[^']*'>")
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()"}
#: Folders that differ between the sides, and what a label says instead.
_places: dict[str, str] = {}


def name_places(copy: str, original: str) -> None:
    """A parameter may be a data file beside the suite, or in the installed project."""
    _places.update({path: "site-packages" for path in sys.path if path.endswith("/site-packages")})
    _places[copy] = original


def in_copy(text: str) -> str:
    """With each path into the user's checkout led into this side's copy of it."""
    for copy, original in _places.items():
        if os.path.isabs(original):
            whole = rf"(?<![\w./-]){re.escape(original)}(?![\w.-])"
            text = re.sub(whole, copy.replace("\\", "\\\\"), text)
    return text


class Shown(str):
    """Text that `label_axis` takes for a `repr`."""

    __repr__ = str.__str__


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
    # A lone surrogate could not be written to any output.
    text = repr(value).encode(errors="backslashreplace").decode()
    if "/" in text:
        text = _MODULE_FILE.sub(r"\1>", text)
        for place, name in _places.items():
            text = text.replace(place, name)
    return text if kind in (str, bytes) else _ADDRESS.sub("", text)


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
