"""The tools that a suite runs under, which are installed whether or not the project lists them."""

import re
from pathlib import Path

from pairbench.project.config.suite_kinds import content_of
from pairbench.records.suite import Suite

#: asv adds pympler for `mem_` benchmarks.
_RUNNERS = {
    **dict.fromkeys(("pytest", "tests"), ("pytest",)),
    "pyperf": ("pyperf",),
    "asv": ("asv_runner", "pympler"),
}
#: The words by which a suite or its settings show that they are written for a plugin.
_PLUGINS = {
    "pytest-benchmark": rb"pytest.benchmark|--benchmark-|benchmark\.stats",
    "pytest-codspeed": rb"codspeed|\bmax_rounds *=",
    "pytest-xdist": rb"import xdist|from xdist|pytest_xdist_|\b(worker_id|testrun_uid)\b",
}
_BESIDE = ("conftest.py", "pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")


def tools_of(suite: Suite) -> tuple[str, ...]:
    tools = {tool for source in suite.sources for tool in _RUNNERS.get(source.adapter, ())}
    if tests := [Path(path) for each in suite.sources if each.uses_pytest for path in each.paths]:
        beside = {folder / name for test in tests for folder in test.parents for name in _BESIDE}
        text = b"\n".join(content_of(suite.folder / file) for file in (*tests, *beside))
        tools |= {plugin for plugin, words in _PLUGINS.items() if re.search(words, text)}
        if "pytest-codspeed" not in tools and any(s.adapter == "pytest" for s in suite.sources):
            tools.add("pytest-benchmark")
    return tuple(sorted(tools))
