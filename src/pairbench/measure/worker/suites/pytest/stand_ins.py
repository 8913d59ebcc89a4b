"""Stand-ins for the plugins that would time, trace or move a test.

A project's ini file and conftest files name their options, markers, hooks and fixtures, and must
load whether or not the plugins are installed. pytest does not load a plugin whose name is taken.
"""

from __future__ import annotations

import faulthandler
import importlib.util
import sys
import uuid
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import pytest

from .fixture import BenchmarkFixture

#: The options as a conftest file must find them, since it may skip benchmarks by what it reads.
MEASURING = {
    "benchmark_disable": False,
    "benchmark_enable": True,
    "benchmark_only": True,
    "benchmark_skip": False,
    "codspeed": True,
    "no_cov": True,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
}
#: From pytest-benchmark 5.3, pytest-codspeed 5.1, pytest-cov 7.1 and pytest-xdist 3.9: the options
#: that take no value, one, and perhaps one.
_OPTIONS = {
    "benchmark": (
        "disable-gc skip disable enable only autosave save-data verbose quiet",
        "min-time max-time min-rounds precision confidence timer calibration-precision "
        "warmup-iterations save json compare-fail cprofile cprofile-loops cprofile-top storage "
        "sort group-by columns name time-unit",
        "warmup compare cprofile-dump netrc histogram csv",
    ),
    "codspeed": ("", "mode warmup-time max-time max-rounds", ""),
    "cov": ("append branch reset", "report config fail-under precision context", ""),
}
_XDIST_OPTIONS = ("--maxprocesses", "--max-worker-restart", "--dist", "--tx", "--maxschedchunk")
#: What a suite imports for its annotations, or to see whether the plugin is there.
_MODULES = {"pytest_benchmark": ("fixture", "plugin"), "pytest_codspeed": ("plugin",)}
_HOOKS = ("pytest_benchmark_", "pytest_xdist_", "pytest_configure_node", "pytest_testnode")


def plugins() -> list[object]:
    for package, modules in _MODULES.items():
        if importlib.util.find_spec(package) is None:
            _make_package(package, modules)
    # These only hold the names, so that a `-p no:benchmark` in `addopts` takes nothing away.
    names = [ModuleType(name) for name in ("benchmark", "codspeed", "pytest_cov", "xdist")]
    return [*names, _Benchmarking(), _Coverage(), _FaultHandler(), _Xdist()]


def _make_package(package: str, modules: tuple[str, ...]) -> None:
    for name in (package, *(f"{package}.{module}" for module in modules)):
        made = importlib.util.module_from_spec(ModuleSpec(name, None, is_package=name == package))
        vars(made)["BenchmarkFixture"] = BenchmarkFixture
        sys.modules[name] = made
        if name != package:
            setattr(sys.modules[package], name.partition(".")[2], made)


class _Benchmarking:
    def pytest_addoption(self, parser: pytest.Parser, pluginmanager: Any) -> None:
        # A conftest file or `-p` may ask for them by their modules' names.
        for package in ("pytest_benchmark", "pytest_codspeed", "pytest_cov", "xdist"):
            pluginmanager.set_blocked(f"{package}.plugin")
        pluginmanager.set_blocked("xdist.looponfail")
        for prefix, (flags, valued, optional) in _OPTIONS.items():
            for name in flags.split():
                parser.addoption(f"--{prefix}-{name}", action="store_true")
            for name in valued.split():
                parser.addoption(f"--{prefix}-{name}", nargs="+" if "compare" in name else None)
            for name in optional.split():
                parser.addoption(f"--{prefix}-{name}", nargs="?", const=True)
        parser.addoption("--codspeed", action="store_true")

    def pytest_plugin_registered(self, plugin: object, manager: Any) -> None:
        """pytest refuses a conftest file's hook that no plugin declares, unless it is optional."""
        for caller in manager.get_hookcallers(plugin) or ():
            if caller.name.startswith(_HOOKS):
                for implementation in caller.get_hookimpls():
                    implementation.optionalhook = True


class _Coverage:
    def pytest_addoption(self, parser: pytest.Parser) -> None:
        parser.addoption("--cov", nargs="?", action="append", default=[], dest="cov_source")
        parser.addoption("--no-cov", action="store_true")
        parser.addoption("--no-cov-on-fail", action="store_true")

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "no_cover: run without coverage")

    @pytest.fixture
    def no_cover(self) -> None:
        return None

    @pytest.fixture
    def cov(self) -> None:
        return None


class _FaultHandler:
    """pytest's own keeps a copy of stderr, through which each fork would write to its parent's."""

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        for name in ("faulthandler_timeout", "faulthandler_exit_on_timeout"):
            parser.addini(name, "has no effect")
        faulthandler.enable()


class _Xdist:
    def pytest_addoption(self, parser: pytest.Parser) -> None:
        # Only the private method takes a short option in lower case; xdist uses it too.
        parser.getgroup("xdist")._addoption("-n", "--numprocesses")
        for name in _XDIST_OPTIONS:
            parser.addoption(name)
        for name in ("--loadscope-reorder", "--no-loadscope-reorder"):
            parser.addoption(name, action="store_true")

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "xdist_group: tests that share a worker")

    @pytest.fixture(scope="session")
    def worker_id(self) -> str:
        return "master"

    @pytest.fixture(scope="session")
    def testrun_uid(self) -> str:
        return uuid.uuid4().hex
