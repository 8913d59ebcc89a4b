"""The long run that checks a `worse`: fresh processes of plain pytest, one at a time."""

import contextlib
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from pairbench import Case
from pairbench.project.config.loading import load_project
from study.git import git
from study.trials.figures import ratio_alone
from study.trials.installed import Installed

_PLAIN = Path(__file__).with_name("plain.py")
# Only the clock ends it: so many seconds for a commit, and so many more for each of its tests.
_SECONDS, _FOR_EACH = 30, 6


def long_run(
    clone: Path, tests: str, sides: tuple[str, str], cases: Sequence[Case]
) -> dict[str, tuple[float, float]]:
    """The 99% interval of each test's ratio, where it ran in every process."""
    with contextlib.chdir(clone):
        project = load_project(tests=[tests])
    found = {}
    for copy in {case.suite_copy for case in cases}:
        own = [case for case in cases if case.suite_copy == copy]
        with tempfile.TemporaryDirectory() as folder:
            # Only the tests, so that an import finds nothing but the side's build.
            holder = git(clone, "rev-parse", sides[copy == "head"]).strip()
            git(clone, f"--work-tree={folder}", "restore", f"--source={holder}", "--", tests)
            base, head = _processes(Installed(project, Path(folder)), sides, own)
        for case in (c for c in own if all(c.id in each for each in (*base, *head))):
            # The gate timed the first call of each process, or else warm calls.
            which = 0 if case.protocol and case.protocol.exact else 1
            times = ([each[case.id][which] for each in side] for side in (base, head))
            found[case.id] = ratio_alone(*times)[1]
    return found


def _processes(
    installed: Installed, sides: tuple[str, str], cases: Sequence[Case]
) -> list[list[dict[str, list[float]]]]:
    out, end = installed.folder / "out.json", time.monotonic() + _SECONDS + _FOR_EACH * len(cases)
    found: list[list[dict[str, list[float]]]] = [[], []]
    while time.monotonic() < end:
        for side in (0, 1, 1, 0):  # So that a steady drift cancels.
            installed.python(sides[side], _PLAIN, out, *(case.id for case in cases))
            found[side].append(json.loads(out.read_text()))
    return found
