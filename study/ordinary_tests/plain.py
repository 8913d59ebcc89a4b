"""Time the bodies of some tests with nothing but pytest: plain.py OUT.json NODEID...

It runs in a side's build, so it imports nothing of this repository.
"""

import functools
import json
import sys
import time
import unittest
from typing import Any

import pytest

# Seconds for each test in one process. The machine only ever adds time, so the least call counts.
_SECONDS = 0.1


class Timer:
    def __init__(self) -> None:
        #: The seconds of each call, by node id.
        self.calls: dict[str, list[float]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in session.items:
            end = time.monotonic() + _SECONDS
            while time.monotonic() < end:
                self._run(item)
            session._setupstate.teardown_exact(None)
        return True

    def _run(self, test: Any) -> None:
        """As a new item, whose fixtures and instance are new too."""
        name = getattr(test, "originalname", test.name)
        made = {"callspec": getattr(test, "callspec", None), "fixtureinfo": test._fixtureinfo}
        is_unittest = test.cls is not None and issubclass(test.cls, unittest.TestCase)
        item = type(test).from_parent(
            test.parent, name=test.name, **({} if is_unittest else made | {"originalname": name})
        )
        item.obj = self._timed(item.obj, self.calls.setdefault(test.nodeid, []))
        item.ihook.pytest_runtest_protocol(item=item, nextitem=test)

    def _timed(self, body: Any, calls: list[float]) -> Any:
        @functools.wraps(body)
        def timed(*arguments: Any, **fixtures: Any) -> None:
            began = time.perf_counter()
            body(*arguments, **fixtures)
            calls.append(time.perf_counter() - began)

        return timed


if __name__ == "__main__":
    out, *ids = sys.argv[1:]
    options = ["-qq", "--assert=plain", "--override-ini=addopts=", "-pno:cacheprovider"]
    pytest.main([*options, *ids], [timer := Timer()])
    with open(out, "w") as stream:
        json.dump({id_: [own[0], min(own)] for id_, own in timer.calls.items() if own}, stream)
