"""Fixtures that outlive a test are set up before the forks, so that their cases pay for them once.

A case sees only fixtures that it needs itself, whichever other cases are in the run.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from _pytest.outcomes import TEST_OUTCOME
from _pytest.skipping import evaluate_skip_marks

# Cases with fixtures of their own get a process of their own from this number on. It costs a
# start of pytest, about 0.3 s, which a fixture of 0.1 s then repays.
_FEWEST_TO_SHARE = 4

#: A fixture's name, the class that it lives in, and which of its parameters is used.
_Need = tuple[str, str, int]


def leaders(items: Sequence[Any]) -> dict[str, str]:
    """For each test that shares more than the whole file does, the first of those like it."""
    common = set(_common(items))
    alike = defaultdict(list)
    for item in filter(_runs, items):
        alike[frozenset(_needs(item))].append(item.nodeid)
    return {
        nodeid: min(nodeids)
        for needs, nodeids in alike.items()
        if needs != common and len(nodeids) >= _FEWEST_TO_SHARE
        for nodeid in nodeids
    }


def set_up(items: Sequence[Any]) -> list[Any]:
    """Set up the fixtures that all these tests need, and return their definitions."""
    needs = _common(items)
    if not needs or len(items) == 1:
        return []
    item = next(filter(_runs, items))
    state = item.session._setupstate
    # pytest keeps a fixture's failure or skip, and raises it again for each test.
    with contextlib.suppress(*TEST_OUTCOME):
        state.setup(item.parent)
        # pytest serves fixtures only to a test that is running; `setup` would make all of them.
        state.stack[item] = ([], None)
        for name, *_ in needs:
            item._request.getfixturevalue(name)
    state.stack.pop(item, None)
    alive = list(item._request._fixture_defs.values())
    item._initrequest()
    return alive


def hand_over(item: Any, shared: Sequence[Any], forked: bool) -> None:
    """A fork tears down only what it sets up. The rest is its parent's, for the next case."""
    state = item.session._setupstate
    if forked:
        for finalizers, _ in state.stack.values():
            finalizers.clear()
        for definition in shared:
            getattr(definition, "_finalizers", []).clear()
    state.teardown_exact(item)


def _runs(item: Any) -> bool:
    try:
        return evaluate_skip_marks(item) is None
    except TEST_OUTCOME:
        return False


def _common(items: Sequence[Any]) -> list[_Need]:
    each = [_needs(item) for item in items if _runs(item)]
    return [need for need in each[0] if all(need in other for other in each)] if each else []


def _needs(item: Any) -> list[_Need]:
    """In the order in which pytest would set them up."""
    info = getattr(item, "_fixtureinfo", None)
    if info is None:
        return []
    callspec = getattr(item, "callspec", None)
    indices = callspec.indices if callspec else {}
    needs = []
    for name in info.names_closure:
        definitions = info.name2fixturedefs.get(name)
        if not definitions or not _outlives(definitions[-1].scope, item):
            continue
        definition = definitions[-1]
        if name in indices and callspec and callspec._arg2scope[name].value == "function":
            break
        if getattr(definition, "unittest", False):  # Before pytest 8.2 it needs a running test.
            break
        # A class may override a fixture of the module.
        owner = item.parent.nodeid if definition.scope == "class" else definition.baseid
        needs.append((name, owner, indices.get(name, -1)))
    return needs


def _outlives(scope: str, item: Any) -> bool:
    """Outside a class, a fixture of class scope lives as long as the test."""
    return scope != "function" and (scope != "class" or item.cls is not None)
